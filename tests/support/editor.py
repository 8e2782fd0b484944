"""Working the canvas and the inspector through real events."""

import gc
import itertools

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent, QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from layerloom.core.drawing.outline import PortRef
from layerloom.widgets.canvas.wires import label_of, state_of

LEFT = Qt.MouseButton.LeftButton
PLAIN = Qt.KeyboardModifier.NoModifier

_collections = itertools.count()


class Hand:
    """A mouse and a keyboard on a canvas. Layers go by name, and points are in the viewport."""

    def __init__(self, canvas):
        self.canvas, self.viewport, self.scene = canvas, canvas.viewport(), canvas.drawing
        self.document = self.scene.document

    def id(self, name):
        return self.document.project.graph.node(name).id

    def box(self, name):
        """The id of the box that shows a layer or a block."""
        outline = self.scene.sheet.outline
        blocks = {block.name: key for key, block in outline.blocks.items()}
        return blocks.get(name) or outline.box_of[self.id(name)]

    def at(self, point):
        return self.canvas.mapFromScene(QPointF(*point))

    def body(self, name):
        return self.at(self.scene.sheet.rects[self.box(name)].centre)

    def input(self, name, number=0):
        return self.at(self.scene.sheet.port_position(PortRef(self.box(name), number, False)))

    def output(self, name, number=0):
        return self.at(self.scene.sheet.port_position(PortRef(self.box(name), number, True)))

    def line_into(self, target):
        return self.scene.sheet.line_of[self.document.project.graph.wires_into(target)[0]]

    def wire_into(self, target):
        return self.canvas.mapFromScene(self.line_into(target).path.pointAtPercent(0.5))

    def wire_state(self, target):
        return state_of(self.scene.sheet, self.line_into(target), self.scene.marks)

    def wire_label(self, target):
        return label_of(self.line_into(target), self.document.analysis)

    def remark(self, name):
        return self.canvas.remarks()[self.box(name)]

    def names(self):
        return [node.name for node in self.document.project.graph.nodes]

    def layer(self, name):
        return self.document.project.graph.node(name).layer

    def wires(self):
        graph = self.document.project.graph
        return {(graph.node(wire.source).name, graph.node(wire.target).name, wire.target_port) for wire in graph.wires}

    def selected(self):
        return {self.document.project.graph.node(layer).name for layer in self.document.selection}

    def click(self, point, modifier=PLAIN):
        QTest.mouseClick(self.viewport, LEFT, modifier, point)

    def double_click(self, point):
        self.click(point)
        QTest.mouseDClick(self.viewport, LEFT, PLAIN, point)

    def press(self, *keys):
        for each in keys:
            combination = QKeySequence(each)[0]
            QTest.keyClick(QApplication.focusWidget(), combination.key(), combination.keyboardModifiers())

    def type(self, text, then="Return"):
        """Each letter goes to whatever has the focus by then."""
        for letter in text:
            QTest.keyClicks(QApplication.focusWidget(), letter)
        self.press(*filter(None, [then]))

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
    collect_garbage()


def collect_garbage():
    """With the peers loaded a full collection takes most of a second, so mostly it leaves out what has lasted."""
    is_full = next(_collections) % 40 == 0
    if is_full:
        gc.unfreeze()
    gc.collect()
    if is_full:
        gc.freeze()
