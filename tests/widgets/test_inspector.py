from dataclasses import replace
from typing import get_args

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from layerloom.core import Conv2d, Input, analyse, chain
from layerloom.core.layers.registry import layer_kinds
from layerloom.core.settings import Kind
from layerloom.widgets.canvas import edits
from layerloom.widgets.inspector.editors import EDITORS
from layerloom.widgets.inspector.inspector import Inspector
from layerloom.widgets.inspector.layer_page import _describe
from support.editor import LEFT, type_into


@pytest.fixture
def inspector(document, on_screen):
    return on_screen(Inspector(document))


@pytest.fixture
def page(inspector, document, qtbot):
    document.select([document.project.graph.node("conv1").id])
    qtbot.waitUntil(inspector.layer_page.isVisible)
    return inspector.layer_page


def conv(document):
    return document.project.graph.nodes[1]


def test_every_kind_of_setting_has_an_editor():
    assert set(EDITORS) == set(get_args(Kind))


@pytest.mark.parametrize("layer", layer_kinds().values())
def test_every_layer_gets_a_page_that_fits(inspector, document, layer, qapp):
    document.edit(edits.add_layer(document.project, layer(), (0, 200)), "add")
    document.select([document.project.graph.nodes[-1].id])
    qapp.processEvents()
    assert list(inspector.layer_page.form.editors) == [field.name for field in layer.fields()]
    assert inspector.widget().minimumSizeHint().width() <= inspector.viewport().width()


@pytest.mark.parametrize(
    ("name", "typed", "value", "shown"),
    [("channels", " 7", 7, "7"), ("kernel", "3x5", (3, 5), "3×5"), ("padding", "Same", "same", "same")],
)
def test_a_typed_setting_is_one_undo_step(page, document, name, typed, value, shown):
    editor = page.form.editors[name]
    before = editor.text()
    type_into(editor, typed)
    assert (getattr(conv(document).layer, name), editor.text()) == (value, shown)
    document.undo()
    assert (editor.text(), document.undo_label) == (before, None)


def test_switches_and_choices(page, document):
    bias = page.form.editors["bias"]
    QTest.mouseClick(bias, LEFT, pos=QPoint(6, bias.height() // 2))
    QTest.keyClick(page.form.editors["weight_init"], Qt.Key.Key_H)
    assert (conv(document).layer.bias, conv(document).layer.weight_init) == (False, "he")


def test_shapes_parameters_and_problems_follow_edits(page):
    assert page.facts.text().splitlines()[:3] == ["Takes 1×8×8", "Gives 4×6×6", "40 parameters"]
    type_into(page.form.editors["kernel"], "9")
    [(message, severity)] = page.problems.shown
    assert ("1×9×9" in message, severity) == (True, "error")


def test_a_wrong_value_is_refused_where_it_was_typed(page, document):
    editor, refusal = page.form.editors["channels"], page.form.refusals["channels"]
    type_into(editor, "<b>lots</b>")
    assert refusal.isVisible()
    assert refusal.text() == "Channels must be a whole number from 1 to 65,536, not “<b>lots</b>”."
    assert (editor.text(), document.undo_label) == ("<b>lots</b>", None)
    QTest.keyClick(editor, Qt.Key.Key_Escape)
    assert (editor.text(), refusal.isVisible()) == ("4", False)


def test_leaving_a_field_enters_it(page, document):
    type_into(page.form.editors["channels"], "9", then=Qt.Key.Key_Tab)
    assert conv(document).layer.channels == 9


def test_typing_for_one_layer_never_reaches_the_next(page, document):
    type_into(page.name, "half-typed", then=None)
    document.select([document.project.graph.node("relu1").id])
    assert document.project.graph.nodes[2].name == "relu1"


def test_renaming(page, document, inspector):
    type_into(page.name, "dense1")
    assert page.naming.refusals["name"].text() == "There is already a layer named “dense1”."
    type_into(page.name, " <i>edges</i> ")
    assert conv(document).name == "<i>edges</i>"
    type_into(page.form.editors["kernel"], "9")
    quoting = [label for label in inspector.findChildren(QLabel) if "<i>" in label.text()]
    assert {label.textFormat() for label in quoting} == {Qt.TextFormat.PlainText}


def test_the_page_goes_with_its_layer(page, inspector, document):
    document.edit(replace(document.project, graph=document.project.graph.remove("conv1")), "delete")
    assert inspector.layer_page is None
    assert inspector.project_page.isVisible()


def test_training_settings_hide_what_does_not_apply(inspector, document):
    editors = inspector.training.editors
    assert not editors["momentum"].isVisible()
    QTest.keyClick(editors["optimizer"], Qt.Key.Key_M)
    assert editors["momentum"].isVisible()
    type_into(editors["momentum"], "0,5")
    assert (document.project.training.optimizer, document.project.training.momentum) == ("momentum", 0.5)


def test_connections_that_a_table_leaves_out_are_not_counted_as_fixed():
    graph = chain(Input((2, 4, 4)), Conv2d(2, 3, table=("10", "11")))
    assert "\n29 parameters\n" in _describe(analyse(graph).facts[graph.node("conv1").id])
