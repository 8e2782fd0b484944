"""Working the canvas and the inspector through real events."""

import gc

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from layerloom.widgets.canvas.layer_item import PortRef

LEFT = Qt.MouseButton.LeftButton
PLAIN = Qt.KeyboardModifier.NoModifier


class Hand:
    """A mouse on a canvas. Layers go by name, and points are in the viewport."""

    def __init__(self, canvas):
        self.canvas, self.viewport, self.scene = canvas, canvas.viewport(), canvas.drawing
        self.document = self.scene.document

    def id(self, name):
        return self.document.project.graph.node(name).id

    def body(self, name):
        return self.canvas.mapFromScene(self.scene.layers[self.id(name)].scene_box().center())

    def input(self, name, number=0):
        return self.canvas.mapFromScene(self.scene.port_position(PortRef(self.id(name), number, False)))

    def output(self, name, number=0):
        return self.canvas.mapFromScene(self.scene.port_position(PortRef(self.id(name), number, True)))

    def wire_item(self, target):
        return self.scene.wires[self.document.project.graph.wires_into(target)[0]]

    def wire_into(self, target):
        return self.canvas.mapFromScene(self.wire_item(target).path.pointAtPercent(0.5))

    def wires(self):
        graph = self.document.project.graph
        return {(graph.node(wire.source).name, graph.node(wire.target).name, wire.target_port) for wire in graph.wires}

    def selected(self):
        return {self.document.project.graph.node(layer).name for layer in self.document.selection}

    def click(self, point, modifier=PLAIN):
        QTest.mouseClick(self.viewport, LEFT, modifier, point)

    def hold(self, start, end, button=LEFT):
        QTest.mousePress(self.viewport, button, PLAIN, start)
        QTest.mouseMove(self.viewport, (start + end) / 2)
        QTest.mouseMove(self.viewport, end)

    def release(self, point, button=LEFT):
        QTest.mouseRelease(self.viewport, button, PLAIN, point)

    def drag(self, start, end, button=LEFT):
        self.hold(start, end, button)
        self.release(end, button)

    def scroll(self, point, notches):
        at = QPointF(point)
        turn = QPoint(0, 120 * notches)
        event = QWheelEvent(at, at, QPoint(), turn, Qt.MouseButton.NoButton, PLAIN, Qt.ScrollPhase.NoScrollPhase, False)
        QApplication.sendEvent(self.viewport, event)

    def drop(self, data, point):
        for kind in (QDragEnterEvent, QDragMoveEvent, QDropEvent):
            QApplication.sendEvent(self.viewport, kind(QPointF(point), Qt.DropAction.CopyAction, data, LEFT, PLAIN))


def type_into(editor, text, then=Qt.Key.Key_Return):
    editor.setFocus()
    editor.selectAll()
    QTest.keyClicks(editor, text)
    if then:
        QTest.keyClick(editor, then)


def show(qtbot, widget, width, height):
    widget.resize(width, height)
    with qtbot.waitActive(widget):
        widget.show()
        widget.activateWindow()
    return widget


def dispose(widget):
    """Deletes it now and on this thread, where a later collection might do so on a worker."""
    widget.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
