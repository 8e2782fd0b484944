from dataclasses import replace
from typing import get_args

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QWidget

from layerloom.core import Conv1d, Conv2d, Input, analyse, chain
from layerloom.core.drawing import edits
from layerloom.core.layers.registry import layer_kinds
from layerloom.core.settings import Kind
from layerloom.widgets.inspector.editors import EDITORS
from layerloom.widgets.inspector.inspector import Inspector
from layerloom.widgets.inspector.layer_page import describe
from layerloom.widgets.inspector.page import controls_in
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


def test_every_layer_gets_a_page_that_fits(inspector, document, qapp):
    for kind, layer in layer_kinds().items():
        document.edit(edits.add_layer(document.project, layer(), (0, 200)), "add")
        document.select([document.project.graph.nodes[-1].id])
        qapp.processEvents()
        assert list(inspector.layer_page.form.editors) == [field.name for field in layer.fields()], kind
        assert inspector.widget().minimumSizeHint().width() <= inspector.viewport().width(), kind
        document.undo()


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


def test_nor_does_it_reach_the_next_of_its_kind(page, inspector, document):
    document.edit(edits.add_layer(document.project, Conv2d(4), (0, 200)), "add")
    type_into(page.form.editors["stride"], "0")
    type_into(page.form.editors["channels"], "77", then=None)
    document.select([document.project.graph.node("conv2").id])
    form = inspector.layer_page.form
    assert (form.editors["channels"].text(), form.refusals["stride"].isVisible()) == ("4", False)
    assert (inspector.layer_page.name.text(), document.undo_label) == ("conv2", "add")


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
    assert "\n29 parameters\n" in describe(analyse(graph).facts[graph.node("conv1").id])


def test_a_layer_shows_its_costs_and_its_help(page, qtbot):
    qtbot.waitUntil(lambda: "Sees" in page.facts.text())
    assert page.facts.text().splitlines()[-3:] == [
        "1,296 operations a sample",
        "736 B for its weights and output",
        "Sees 3×3 of the input (receptive field)",
    ]
    shown = [label.text() for label in page.findChildren(QLabel) if label.isVisible()]
    assert {Conv2d.when_to_use, *Conv2d.formula.splitlines()} <= set(shown)


def test_a_problem_comes_with_its_fix(page, document, qtbot):
    type_into(page.form.editors["kernel"], "9")
    (offer,) = page.problems.offers
    qtbot.waitUntil(offer.isVisible)
    QTest.mouseClick(offer.button, LEFT)
    assert (conv(document).layer.padding, page.problems.isVisible()) == ("same", False)


def test_a_folded_section_says_what_is_unusual_in_it_and_stays_as_it_was_left(page, inspector, document):
    heading = page.form.headings["Weights"]
    assert not page.form.editors["trainable"].isVisible()
    document.edit(edits.toggle_frozen(document.project, document.selection), "freeze")
    assert heading.gist == "trainable off"
    QTest.mouseClick(heading, LEFT)
    document.select([document.project.graph.node("dense1").id])
    assert inspector.layer_page.form.editors["trainable"].isVisible()


def test_tab_goes_down_the_page_and_escape_leaves(page, inspector, qtbot):
    inspector.focus_settings()
    visited = []
    for _ in range(8):
        visited.append(QApplication.focusWidget().accessibleName())
        QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Tab)
    assert visited[:7] == ["Channels", "Kernel", "Stride", "Padding", "Bias", "Dilation", "Groups"]
    type_into(page.form.editors["channels"], "77", then=None)
    with qtbot.assertNotEmitted(inspector.left):
        QTest.keyClick(page.form.editors["channels"], Qt.Key.Key_Escape)
    with qtbot.waitSignal(inspector.left):
        QTest.keyClick(page.form.editors["channels"], Qt.Key.Key_Escape)


def test_every_control_has_a_name(page, inspector):
    for control in controls_in(inspector.widget().layout()):
        assert control.accessibleName() or control.text(), control


def test_out_of_sight_it_does_nothing_until_it_is_shown(inspector, document):
    inspector.hide()
    widgets = len(inspector.findChildren(QWidget))
    document.select([conv(document).id])
    assert len(inspector.findChildren(QWidget)) == widgets
    inspector.show()
    assert inspector.layer_page.name.text() == "conv1"


@pytest.fixture
def several(inspector, document):
    """conv1, relu1, and a 1-D convolution with other channels and no bias."""
    document.edit(edits.add_layer(document.project, Conv1d(9, bias=False), (0, 200)), "add")
    document.select([document.project.graph.node(name).id for name in ("conv1", "relu1", "conv2")])
    return inspector.several_page


def both(document, name):
    return [getattr(document.project.graph.node(layer).layer, name) for layer in ("conv1", "conv2")]


def test_several_layers_show_what_they_share_and_change_in_one_step(several, document):
    editors = several.form.editors
    assert (editors["kernel"].text(), editors["channels"].text()) == ("3", "")
    assert editors["channels"].placeholderText() == editors["bias"].text() == "mixed"
    type_into(editors["channels"], "12")
    assert (both(document, "channels"), document.undo_label) == ([12, 12], "change channels of 2 layers")
    document.undo()
    assert (both(document, "channels"), editors["channels"].text()) == ([4, 9], "")
    for expected in (True, False, True):
        QTest.keyClick(editors["bias"], Qt.Key.Key_Space)
        assert both(document, "bias") == [expected] * 2


def test_passing_through_a_mixed_field_changes_nothing(several, document):
    type_into(several.form.editors["channels"], "", then=Qt.Key.Key_Tab)
    assert (document.undo_label, several.form.refusals["channels"].text()) == ("add", "")


def test_a_value_that_one_layer_refuses_changes_none(several, document):
    type_into(several.form.editors["kernel"], "3x5")
    assert several.form.refusals["kernel"].text().startswith("“conv2” can't take that, so no layer was changed. Kernel")
    assert both(document, "kernel") == [3, 3]


def test_several_layers_can_be_narrowed_to_one_kind(several, document):
    QTest.keyClick(several.kinds, Qt.Key.Key_Down)
    type_into(several.form.editors["kernel"], "3x5")
    assert both(document, "kernel") == [(3, 5), 3]
