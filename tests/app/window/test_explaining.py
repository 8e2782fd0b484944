import csv
from dataclasses import replace

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from layerloom.core import Dropout
from layerloom.core.drawing.edits import delete
from layerloom.widgets.explaining.summary_model import COLUMNS
from support.editor import LEFT


def spoil(user):
    """An error on conv2, and advice on a layer that leads nowhere."""
    graph = user.document.project.graph
    graph = graph.replace_layer("conv2", graph.node("conv2").layer.replace(kernel=15)).add(Dropout(), "relu1")
    user.document.edit(replace(user.document.project, graph=graph), "spoil")


def names(user):
    return [user.document.project.graph.node(key).name for key in user.document.selection]


def test_the_list_keeps_errors_and_advice_apart_goes_to_each_and_mends_it(user, qtbot):
    panel = user.window.explaining.problems
    spoil(user)
    assert panel.errors.rows == [], "behind another tab it does nothing"
    user.window.reveal("problems")
    qtbot.waitUntil(lambda: len(panel.errors.rows) == len(panel.advice.rows) == 1)
    (error,), (advice,) = panel.errors.rows, panel.advice.rows
    QTest.mouseClick(advice, LEFT, pos=QPoint(40, 8))
    assert names(user) == ["dropout1"] and "leads to no output" in user.window.verdict.message.text()
    qtbot.waitUntil(error.offer.isVisible)
    QTest.mouseClick(error.offer.more, LEFT)
    QTest.mouseClick(
        error.offer.menu, LEFT, pos=error.offer.menu.actionGeometry(error.offer.menu.actions()[0]).center()
    )
    assert user.document.project.graph.node("conv2").layer.kernel == 14
    assert user.document.undo_label == "shrink the filter to 14×14"
    user.document.undo()
    assert user.document.undo_label == "spoil"


def test_a_network_is_mended_by_keyboard(user):
    spoil(user)
    user.press("F4")
    assert "conv2" in user.window.verdict.message.text()
    user.press("F4")
    assert names(user) == ["dropout1"]
    user.press("Shift+F4")
    user.press("Ctrl+.")
    assert user.document.undo_label == "pad “conv2” so that its filter fits"
    assert user.document.analysis.errors == ()


def test_a_layer_that_a_fix_adds_gets_a_place_and_is_shown(user):
    graph = user.document.project.graph
    relu = graph.node("relu3")
    user.document.edit(delete(user.document.project, [relu.id]), "delete")
    user.press("Ctrl+.")
    (added,) = user.document.selection
    assert user.document.project.graph.node(added).layer == relu.layer
    assert added in user.document.project.positions and user.document.analysis.problems == ()


def test_a_fix_inside_a_collapsed_block_is_one_undo_step(user):
    user.window.files.new_from_template("resnet8")
    user.wait_for_data()
    document = user.document
    document.edit(delete(document.project, [document.project.graph.node("layer2.0.downsample.0").id]), "delete")
    assert any(block.collapsed for block in document.project.blocks)
    user.press("Ctrl+.")
    assert document.analysis.problems == ()
    assert document.undo_label.startswith("match the shape with a 1×1 convolution of stride 2")
    document.undo()
    assert document.undo_label == "delete"


def test_the_keyboard_goes_to_the_first_setting_and_back(user):
    user.hand.click(user.hand.body("conv1"))
    user.press("Alt+Return")
    QTest.keyClicks(QApplication.focusWidget(), "7\r")
    assert user.document.project.graph.node("conv1").layer.channels == 7
    QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Escape)
    assert user.window.canvas.hasFocus()


def test_the_summary_sorts_by_number_selects_and_is_taken_away(user, qtbot, tmp_path):
    explaining, document = user.window.explaining, user.document
    summary, header = explaining.summary, explaining.summary.table.header()
    document.edit(replace(document.project, graph=document.project.graph.rename("dense1", "=1+1")), "rename")
    assert "61,706 parameters" in explaining.totals.text()
    user.click(explaining.totals)
    qtbot.waitUntil(lambda: any(row.receptive_field for _, row in summary.model.rows))
    column = [each.title for each in COLUMNS].index("Parameters")
    for _ in range(2):
        QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionViewportPosition(column) + 20, 8))
    assert [summary.model.index(row, column).data() for row in range(5)] == ["48,120", "10,164", "2,416", "850", "156"]
    QTest.mouseClick(summary.table.viewport(), LEFT, pos=summary.table.visualRect(summary.model.index(2, 1)).center())
    assert names(user) == ["conv2"]
    user.click(summary.save_button, tmp_path / "summary.csv")
    rows = list(csv.reader((tmp_path / "summary.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert rows[1][1] == "'=1+1"
    assert rows[3] == ["5", "conv2", "Convolution 2-D", "16×10×10", "2416", "240000", "16064", "14×14"]
    user.click(summary.copy_button)
    assert [line.split("\t") for line in QApplication.clipboard().text().splitlines()] == rows
