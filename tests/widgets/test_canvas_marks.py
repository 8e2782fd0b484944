from dataclasses import replace

from PySide6.QtCore import QBuffer, QPoint
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication

from layerloom.core.drawing.sizes import LAYER_WIDTH, Rect, box_at
from layerloom.core.project import Note
from layerloom.widgets.canvas import scene_view
from layerloom.widgets.canvas.diagram import Diagram
from layerloom.widgets.canvas.remarks import full_remark
from layerloom.widgets.canvas.shells import picture_rect


def filled(colour):
    picture = QImage(6, 6, QImage.Format.Format_RGB32)
    picture.fill(QColor(colour))
    return picture


def on_screen_now(hand):
    """What has been painted, where `grab` would paint everything again."""
    QApplication.processEvents()
    return hand.canvas.screen().grabWindow(hand.canvas.winId()).toImage()


def test_new_pictures_repaint_only_themselves_and_leave_what_a_full_repaint_would(hand, monkeypatch):
    hand.scene.show_pictures({hand.id("conv1"): filled("blue"), hand.id("relu1"): filled("blue")})
    on_screen_now(hand)
    with monkeypatch.context() as patch:
        patch.setattr(scene_view, "paint_sheet", None)
        hand.scene.show_pictures({hand.id(name): filled("red") for name in ("conv1", "relu1", "dense1")})
        partly = on_screen_now(hand)
    slot = picture_rect(hand.scene.layers[hand.id("conv1")]).center()
    assert partly.pixelColor(hand.canvas.mapFromScene(slot)) == QColor("red")
    hand.viewport.update()
    assert on_screen_now(hand) == partly


def test_visible_layers_are_those_in_view_and_big_enough_and_a_block_counts_as_its_last(hand):
    hand.canvas.drawing.select([hand.id("conv1"), hand.id("relu1")])
    hand.canvas.operations.group("both")
    assert hand.canvas.visible_layers() == [hand.id(name) for name in ("input", "relu1", "dense1", "output")]
    hand.scroll(hand.body("input"), 9)
    assert hand.id("output") not in hand.canvas.visible_layers()
    hand.scroll(hand.body("input"), -14)
    assert hand.canvas.visible_layers() == []


def test_tinted_wires_are_thicker_for_larger_gradients(hand):
    def thickness(target):
        painted, at = hand.canvas.grab().toImage(), hand.wire_into(target)
        return sum(painted.pixelColor(at + QPoint(0, y)) != painted.pixelColor(at + QPoint(0, 7)) for y in range(-4, 5))

    plain = hand.canvas.grab().toImage()
    hand.scene.tint_wires({hand.id("input"): 0.0, hand.id("conv1"): 1.0, hand.id("relu1"): float("nan")})
    assert thickness("relu1") >= thickness("conv1") + 3
    hand.scene.tint_wires(None)
    assert hand.canvas.grab().toImage() == plain


def test_a_diagram_keeps_its_text_as_text(document):
    project = replace(
        document.project, graph=document.project.graph.rename("conv1", "a<b"), notes=(Note("Why & how", (0, 90)),)
    )
    diagram, file, drawing = Diagram(project), QBuffer(), QSvgGenerator()
    drawing.setOutputDevice(file)
    with QPainter(drawing) as painter:
        diagram.paint(painter)
    text = bytes(file.data().data()).decode()
    assert all(f">{words}</text>" in text for words in ("a&lt;b", "4×6×6", "Why &amp; how")) and "<image" not in text
    assert (
        diagram.size.width() > document.project.positions[document.analysis.outputs[0].id][0] + LAYER_WIDTH
        and diagram.size.height() > 120
    )


def test_a_brief_remark_never_covers_a_layer(hand, document):
    graph = document.project.graph
    document.edit(replace(document.project, graph=graph.disconnect(*graph.wires_into("conv1"))), "cut")
    assert hand.id("conv1") in hand.canvas.remarks()
    x, y = document.project.positions[hand.id("conv1")]
    positions = {**document.project.positions, hand.id("relu1"): (x + 20, y + 70)}
    document.edit(replace(document.project, positions=positions), "move")
    assert hand.id("conv1") not in hand.canvas.remarks()


def test_a_remark_too_tall_for_above_or_below_goes_beside_its_layer(qapp):
    room = Rect(0, 0, 880, 310)
    for box in (box_at((30, 130)), box_at((700, 130))):
        rect = full_remark("Many words. " * 24, True, box, ["One fix", "Another", "A third"], room).rect
        assert room.holds(rect.corner) and room.holds((rect.right, rect.bottom)) and not rect.meets(box)
