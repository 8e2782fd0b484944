from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, QPointF, QRect, QSize, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtTest import QTest

from layerloom.core.drawing.outline import PortRef
from layerloom.core.drawing.placement import placed
from layerloom.core.graph.graph import Graph
from layerloom.core.layers.detection_losses import YoloLoss
from layerloom.core.project import Project
from layerloom.core.templates import fit_anchors, template_data
from layerloom.widgets.canvas.boxes import paint_box
from layerloom.widgets.canvas.marks import Marks
from layerloom.widgets.canvas.port_tips import output_captions
from layerloom.widgets.canvas.sheet import Sheet
from layerloom.widgets.inspector.inspector import Inspector
from layerloom.widgets.theme import LIGHT
from support.detectors import proposal_graph


@pytest.fixture
def detector(document):
    document.edit(placed(Project(proposal_graph())), "draw")
    return document


def anchors_panel(document, on_screen, qtbot):
    inspector = on_screen(Inspector(document))
    document.select([document.project.graph.node("anchors").id])
    qtbot.waitUntil(lambda: inspector.layer_page is not None and inspector.layer_page.isVisible())
    return inspector.layer_page.anchors


def test_the_button_fits_the_anchors_as_one_undo_step(detector, on_screen, qtbot):
    detector.dataset, before = template_data("yolo-tiny"), detector.project.graph
    panel = anchors_panel(detector, on_screen, qtbot)
    said, drawn = panel.verdict.text(), panel.chart.grab().toImage()
    QTest.mouseClick(panel.button, Qt.MouseButton.LeftButton)
    assert detector.project.graph == fit_anchors(before, detector.dataset) != before
    qtbot.waitUntil(lambda: panel.verdict.text() != said)
    assert int(panel.verdict.text()[-4:-2]) > 70 > int(said[-4:-2])
    assert panel.chart.grab().toImage() != drawn
    QTest.mouseClick(panel.button, Qt.MouseButton.LeftButton)
    assert panel.verdict.text().startswith("They are fitted already. Width×height: ")
    detector.undo()
    assert detector.project.graph == before


def test_without_boxes_the_button_says_what_it_needs(detector, on_screen, qtbot):
    panel = anchors_panel(detector, on_screen, qtbot)
    assert not panel.button.isEnabled()
    assert panel.verdict.text().startswith("Width×height: 5×5, 8×11, 16×14. Choose data with boxes")


@pytest.mark.parametrize(
    ("number", "is_output", "words"),
    [
        (0, True, ["Output “proposals” of proposals: 144×5", "Numbers"]),
        (2, True, ["Output “count” of proposals: 1", "unsigned whole number"]),
        (2, False, ["Input “anchors” of proposals: 3×4"]),
    ],
)
def test_a_port_tells_its_name_shape_and_type(hand, detector, number, is_output, words):
    port = PortRef(detector.project.graph.node("proposals").id, number, is_output)
    tip = hand.canvas.tip_at(QPointF(*hand.scene.sheet.port_position(port)))
    assert all(word in tip for word in words)


def test_inputs_that_each_have_a_job_are_named_inside_the_box_where_no_wire_crosses_them(qapp):
    written = []

    class Scribe(QPainter):
        def drawText(self, at, text):  # noqa: N802
            written.append((text, at.x()))

    project = placed(Project(Graph().add(YoloLoss(scales=2))))
    image = QImage(200, 120, QImage.Format.Format_RGB32)
    with Scribe(image) as painter:
        paint_box(painter, Sheet(project), project.graph.nodes[0].id, Marks(), LIGHT, {}, on_screen=False)
    names = {text: x for text, x in written if text[:4] in ("grid", "anch")}
    assert len(names) == 4 and min(names.values()) > 0


def test_outputs_show_their_shapes_and_types_once_the_inputs_are_wired(hand, detector, on_screen, qtbot):
    graph = detector.project.graph
    key = graph.node("proposals").id

    def labels():
        return output_captions(hand.scene.sheet, detector.analysis, key)

    def beside_the_count():
        return hand.canvas.viewport().grab(QRect(hand.output("proposals", 2) + QPoint(34, 3), QSize(30, 9))).toImage()

    assert set(labels()) <= {1, 2}
    graph = graph.remove(graph.wires_out_of(key)[0].target)
    detector.edit(replace(detector.project, graph=graph), "delete")
    hand.canvas.reveal(key)
    assert labels() == {0: "proposals: 144×5 float", 1: "scores: 144 float", 2: "count: 1 uint32"}
    inspector, drawn = on_screen(Inspector(detector)), beside_the_count()
    detector.select([key])
    qtbot.waitUntil(lambda: inspector.layer_page is not None and inspector.layer_page.isVisible())
    assert "proposals: 144×5 float\n    scores: 144 float\n    count: 1 uint32" in inspector.layer_page.facts.text()
    detector.edit(replace(detector.project, graph=graph.disconnect(graph.wires_into(key)[1])), "disconnect")
    assert labels() == {}
    assert beside_the_count() != drawn
