import json
import threading
from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QApplication, QDialogButtonBox

from layerloom.app.window.importing import feature
from layerloom.app.window.importing.dialogs import RefusalsDialog, ShapeDialog
from layerloom.core import Model, from_template
from layerloom.core.data.schema import Scaling
from support.datasets import save_npz
from support.onnx_models import Sketch, classifier
from support.own_data import drop, settle

PATIENCE = 60_000


def shown(user, kind):
    user.qtbot.waitUntil(lambda: isinstance(user.window.importing.dialog, kind), timeout=PATIENCE)
    return user.window.importing.dialog


def test_an_imported_model_takes_data_unscaled_until_preprocessing_is_added(user, tmp_path):
    document, actions = user.document, user.window.menus.actions
    assert not actions["preprocess_unit"].isEnabled()
    user.press("Ctrl+I", classifier(tmp_path / "net.onnx"), "OK")
    assert user.read[-1].startswith("Imported “net.onnx”: 6 layers, with 50 parameters.")
    assert "Data > Add preprocessing" in user.read[-1]
    assert document.name == "net"
    assert len(document.project.positions) == 6
    assert document.given.keys() == document.weights.keys() != set()
    graph, x = document.project.graph, np.random.default_rng(0).integers(256, size=(20, 1, 8, 8), dtype=np.uint8)
    drop(user, save_npz(tmp_path / "d.npz", x=x, y=np.arange(20) % 2))
    assert (document.project.graph, document.dataset.schema.inputs[0].scaling) == (graph, Scaling())
    assert not document.analysis.errors
    expected = document.model().predict(x / np.float32(255))
    assert not actions["preprocess_imagenet"].isEnabled()
    user.choose(actions["preprocess_unit"])
    np.testing.assert_allclose(document.model().predict(x), expected, atol=1e-4)
    document.undo()
    user.choose(actions["preprocess_fitted"])
    settle(user)
    assert document.dataset.schema.inputs[0].scaling == Scaling((1 / 255,))
    document.undo()
    settle(user)
    assert document.dataset.schema.inputs[0].scaling == Scaling()


def test_an_imported_regressor_gets_its_loss_with_its_data(user, tmp_path):
    user.press("Ctrl+I", classifier(tmp_path / "net.onnx"), "OK")
    random = np.random.default_rng(0)
    drop(user, save_npz(tmp_path / "d.npz", x=random.random((20, 1, 8, 8), "f4"), y=random.normal(50, 9, (20, 2))))
    assert user.document.analysis.outputs[0].layer.loss == "mse"
    assert not user.document.analysis.errors
    user.document.undo()
    assert user.document.analysis.outputs[0].layer.loss == "cross-entropy"


def test_refusals_are_listed_and_the_project_stays(user, tmp_path):
    s, before = Sketch([3]), user.document.project
    path = s.save(tmp_path / "m.onnx", s.Cos(s.Sin(s.Sin("x", name="<b>one"), name="two"), name="three"))
    user.window.importing.taker_of([tmp_path / "m.onnx.data", path])()
    dialog = shown(user, RefusalsDialog)
    assert [[dialog.table.item(row, column).text() for column in range(3)] for row in range(2)] == [
        ["Sin", "“<b>one”, “two”", "No layer does this."],
        ["Cos", "“three”", "No layer does this."],
    ]
    user.click(dialog.copy_button)
    assert "Cos (“three”)" in QApplication.clipboard().text()
    dialog.reject()
    (tmp_path / "bad.onnx").write_text("no model")
    user.press("Ctrl+I", tmp_path / "bad.onnx", "OK")
    assert "damaged, cut short or not an ONNX model" in user.read[-1]
    assert user.document.project is before


def test_open_lengths_are_asked_for_and_unsaved_work_is_not_lost(user, tmp_path):
    document = user.document
    document.edit(replace(document.project, training=document.project.training.replace(epochs=3)), "edit")
    for answers, name in ((["Cancel"], "lenet5"), (["Don't save", "OK"], "open")):
        user.window.importing.start(classifier(tmp_path / "open.onnx", (3, "h", "w")))
        dialog = shown(user, ShapeDialog)
        accept = dialog.buttons.button(QDialogButtonBox.StandardButton.Ok)
        dialog.fields["x"].setText("1x9x9")
        assert not accept.isEnabled()
        dialog.fields["x"].setText("3 9 7")
        user.click(accept, *answers)
        user.qtbot.waitUntil(lambda name=name: document.name == name)
    assert document.project.graph.node("x").layer.shape == (3, 9, 7)


def test_a_dropped_graph_is_imported_but_annotations_are_left_for_the_data(user, tmp_path):
    importing, graph = user.window.importing, from_template("mlp").graph
    (tmp_path / "coco.json").write_text(json.dumps({"categories": [{"name": "graph"}], "annotations": []}))
    assert importing.taker_of([tmp_path / "coco.json"]) is None
    Model(replace(user.document.project, graph=graph, positions={})).export(tmp_path / "g.json")
    user.answers.append("OK")
    importing.taker_of([tmp_path / "g.json"])()
    user.finish_answering()
    assert user.document.project.graph == graph


def test_a_slow_import_can_be_cancelled(user, tmp_path, monkeypatch):
    released, before = threading.Event(), user.document.project
    monkeypatch.setattr(feature, "read_import", lambda *arguments: released.wait(60))
    user.window.importing.start(tmp_path / "big.onnx")
    user.click(user.window.importing.dialog.buttons.button(QDialogButtonBox.StandardButton.Cancel))
    released.set()
    user.qtbot.wait(100)
    assert (user.window.importing.dialog, user.document.project) == (None, before)
