import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from layerloom.core.drawing.sizes import COLUMN_PITCH
from layerloom.core.layers.registry import layer_kinds
from layerloom.widgets.canvas.viewport import LARGEST_ZOOM
from layerloom.widgets.palette import layer_mime_data
from support.drawings import overlaps

SHIFT = Qt.KeyboardModifier.ShiftModifier
DOWN = QPoint(30, 120)


@pytest.mark.parametrize("kind", layer_kinds())
def test_a_dropped_layer_lands_under_the_pointer_selected(hand, document, kind):
    hand.drop(layer_mime_data(kind), QPoint(300, 450))
    node = document.project.graph.nodes[-1]
    assert (node.layer.kind, document.selection) == (kind, (node.id,))
    assert (hand.body(node.name) - QPoint(300, 450)).manhattanLength() <= 2
    painted = hand.canvas.grab().toImage()
    assert painted.pixelColor(360, 470) != painted.pixelColor(360, 590)
    document.undo()
    assert node.id not in hand.scene.layers
    assert document.undo_label is None


def test_other_drops_are_ignored(hand, document):
    text = QMimeData()
    text.setText("dense")
    hand.drop(text, QPoint(300, 450))
    hand.drop(layer_mime_data("no-such-layer"), QPoint(300, 450))
    assert document.undo_label is None


def test_layers_added_without_a_place_are_visible_and_cover_nothing(hand):
    for _ in range(12):
        hand.canvas.add_layer("relu")
        assert hand.viewport.rect().contains(hand.body(hand.selected().pop()))
    boxes = list(hand.scene.layers.values())
    assert not any(one.meets(other) for number, one in enumerate(boxes) for other in boxes[:number])


def test_clicks_select(hand, document):
    hand.click(hand.body("conv1"))
    hand.click(hand.body("relu1"), SHIFT)
    hand.click(hand.body("dense1"), SHIFT)
    hand.click(hand.body("conv1"), SHIFT)
    assert hand.selected() == {"relu1", "dense1"}
    hand.click(hand.body("dense1"))
    assert hand.selected() == {"dense1"}
    hand.click(QPoint(5, 5))
    assert hand.selected() == set()
    assert not document.modified


def test_the_rubber_band_selects_and_the_selection_moves_as_one_step(hand, document):
    hand.canvas.pointer.snapping = False
    before = {name: hand.body(name) for name in ("input", "conv1", "relu1")}
    hand.drag(before["conv1"] - QPoint(0, 100), before["relu1"])
    assert hand.selected() == {"conv1", "relu1"}
    hand.drag(before["conv1"], before["conv1"] + DOWN)
    assert hand.body("input") == before["input"]
    assert (hand.body("relu1") - before["relu1"] - DOWN).manhattanLength() <= 2
    assert hand.canvas.mapFromScene(hand.line_into("conv1").path.currentPosition()) == hand.input("conv1")
    document.undo()
    assert {name: hand.body(name) for name in before} == before
    assert document.undo_label is None


def test_escape_cancels_a_move_and_a_rubber_band(hand, document):
    start = hand.body("conv1")
    hand.hold(start, start + DOWN)
    assert hand.body("conv1") != start
    QTest.keyClick(hand.canvas, Qt.Key.Key_Escape)
    hand.release(start + DOWN)
    assert hand.body("conv1") == start
    hand.hold(QPoint(2, 2), QPoint(990, 590))
    assert len(hand.selected()) == 5
    QTest.keyClick(hand.canvas, Qt.Key.Key_Escape)
    hand.release(QPoint(990, 590))
    assert hand.selected() == {"conv1"}
    assert document.undo_label is None


def test_an_undo_that_removes_the_held_layer_ends_the_gesture(hand, document):
    hand.canvas.add_layer("tanh", QPointF(440, 200))
    start = hand.body("tanh1")
    hand.hold(start, start + DOWN)
    document.undo()
    hand.release(start)
    assert (document.undo_label, document.redo_label) == (None, "add Tanh")


def test_layers_and_wires_are_deleted_in_one_step(hand, document):
    before = document.project
    hand.click(hand.body("conv1"))
    hand.click(hand.wire_into("output"), SHIFT)
    hand.canvas.delete_selection()
    assert hand.wires() == {("input", "relu1", 0), ("relu1", "dense1", 0)}
    assert set(hand.scene.layers) == set(document.project.positions)
    document.undo()
    assert document.project == before


@pytest.mark.parametrize("button", [Qt.MouseButton.MiddleButton, Qt.MouseButton.RightButton, Qt.MouseButton.LeftButton])
def test_panning(hand, document, button):
    start = hand.body("conv1")
    if button == Qt.MouseButton.LeftButton:
        QTest.keyPress(hand.canvas, Qt.Key.Key_Space)
    hand.drag(start, start + DOWN, button)
    assert hand.body("conv1") == start + DOWN
    assert not document.modified


def test_the_wheel_zooms_about_the_pointer_and_fit_shows_everything(hand):
    point, zoom = hand.body("dense1"), hand.canvas.zoom
    hand.scroll(point, 2)
    assert hand.canvas.zoom > zoom
    assert (hand.body("dense1") - point).manhattanLength() <= 2
    hand.scroll(point, 50)
    assert hand.canvas.zoom == LARGEST_ZOOM
    hand.canvas.zoom_to_fit()
    assert hand.canvas.visible_area().contains(hand.scene.drawn_area())


def test_a_drag_snaps_to_another_layers_row_or_else_to_the_grid(hand, document):
    hand.drag(hand.body("conv1"), hand.body("conv1") + QPoint(17, 5))
    assert document.project.positions[hand.id("conv1")] == (COLUMN_PITCH + 12, 0)
    hand.drag(hand.body("conv1"), hand.body("conv1") + QPoint(0, 131))
    assert document.project.positions[hand.id("conv1")][1] % 12 == 0


def test_a_layer_from_the_palette_goes_into_the_wire_that_it_is_dropped_on(hand, document):
    before = document.project
    hand.drop(layer_mime_data("tanh"), hand.wire_into("relu1"))
    assert {("conv1", "tanh1", 0), ("tanh1", "relu1", 0)} < hand.wires() and len(hand.wires()) == 5
    assert not overlaps(document.project)
    document.undo()
    assert document.project == before


def test_a_loose_layer_goes_into_a_wire_but_a_wired_one_only_moves(hand, document):
    wires = hand.wires()
    hand.drag(hand.body("input"), hand.wire_into("output"))
    assert hand.wires() == wires
    document.undo()
    hand.canvas.add_layer("tanh", QPointF(440, 200))
    before = document.project
    hand.hold(hand.body("tanh1"), hand.wire_into("dense1"))
    assert hand.wire_state("dense1") == "selected"
    hand.release(hand.wire_into("dense1"))
    assert hand.wires() == wires - {("relu1", "dense1", 0)} | {("relu1", "tanh1", 0), ("tanh1", "dense1", 0)}
    assert not overlaps(document.project)
    document.undo()
    assert document.project == before


def test_a_double_click_renames_in_place_and_a_taken_name_is_refused(hand, document):
    hand.double_click(hand.body("conv1"))
    hand.type("relu1")
    assert "already a layer named “relu1”" in hand.canvas.prompts.field.footer.text()
    hand.press("Escape")
    assert document.undo_label is None and hand.canvas.hasFocus()
    hand.double_click(hand.body("conv1"))
    hand.type("edges", then=None)
    hand.click(QPoint(5, 5))
    assert hand.names()[1] == "edges"


def test_the_minimap_shows_while_a_layer_is_out_of_view_and_moves_the_view(hand):
    minimap = hand.canvas.minimap
    assert not minimap.isVisible()
    hand.scroll(hand.body("input"), 6)
    assert minimap.isVisible() and not hand.viewport.rect().contains(hand.body("output"))
    QTest.mouseClick(minimap, Qt.MouseButton.LeftButton, pos=QPoint(minimap.width() - 15, minimap.height() // 2))
    assert hand.viewport.rect().contains(hand.body("output"))
