from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from layerloom.app.window.document import Document
from layerloom.core.data.schema import InputSchema
from layerloom.core.model import Model
from layerloom.core.templates import from_template


@pytest.fixture
def document(qapp):
    return Document(Model(from_template("mlp")))


def remove(document, name):
    document.edit(replace(document.project, graph=document.project.graph.remove(name)), f"delete {name}")


def test_undo_and_redo_walk_the_history_and_an_edit_ends_it(document):
    start = document.project
    remove(document, "relu1")
    remove(document, "relu2")
    end = document.project
    for _ in range(3):
        document.undo()
    assert (document.project, document.modified) == (start, False)
    for _ in range(3):
        document.redo()
    assert (document.project, document.modified) == (end, True)
    document.undo()
    remove(document, "dense1")
    assert (document.undo_label, document.redo_label) == ("delete dense1", None)


def test_undoing_a_delete_brings_the_weights_back(document):
    layer = document.project.graph.node("dense3").id
    document.set_weights({layer: {"bias": np.ones(10, np.float32)}})
    document.select([layer])
    remove(document, "dense3")
    assert (document.model().weights, document.selection) == ({}, ())
    document.undo()
    assert document.model().weights[layer]["bias"].sum() == 10


def test_undo_never_parts_weights_from_their_schema(document):
    schema = replace(document.project.schema, inputs=(InputSchema("other", (1, 28, 28)),))
    remove(document, "relu1")
    document.set_weights({}, schema)
    document.undo()
    assert document.project.schema == schema


def test_trained_weights_are_unsaved_work(document):
    document.set_weights({document.project.graph.node("dense3").id: {"bias": np.ones(10, np.float32)}})
    assert document.modified
    document.mark_saved(Path("shoes.layerloom"))
    assert (document.modified, document.name) == (False, "shoes")


def test_a_move_analyses_nothing(document, qtbot):
    analysis = document.analysis
    with qtbot.assertNotEmitted(document.graph_changed), qtbot.waitSignal(document.project_changed):
        document.edit(replace(document.project, positions={analysis.order[0].id: (5.0, 5.0)}), "move")
    assert document.analysis is analysis
