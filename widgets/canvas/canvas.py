"""The canvas, which turns the mouse and the keys into gestures."""

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QResizeEvent,
)

from layerloom.core.layers.registry import layer_kinds
from layerloom.widgets.canvas import edits
from layerloom.widgets.canvas.draw_wire import DrawWire
from layerloom.widgets.canvas.geometry import COLUMN_PITCH, canvas_font, layer_box
from layerloom.widgets.canvas.gestures import Gesture, MoveLayers, Pan, RubberBand
from layerloom.widgets.canvas.placement import free_spot, placed, rearranged
from layerloom.widgets.canvas.scene import CanvasScene
from layerloom.widgets.canvas.viewport import Viewport
from layerloom.widgets.editable import Editable
from layerloom.widgets.palette import dragged_kind
from layerloom.widgets.theme import current_theme

EMPTY_HINT = (
    "Drag layers here from the list on the left: an Input, a Dense and an Output make a start.\n"
    "Then draw wires between their dots, and press Train.\n\n"
    "For a finished network, choose File ▸ New from template."
)
_CLICK_SLACK = 4
_ADDING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier


class Canvas(Viewport):
    def __init__(self, document: Editable) -> None:
        super().__init__()
        self._document = document
        self.drawing = CanvasScene(document, self)
        self._gesture: Gesture | None = None
        self._button = Qt.MouseButton.NoButton
        self._pressed_at: QPoint | None = None  # None once the press has become a drag
        self._space_held = False
        self.setScene(self.drawing)
        self.setAcceptDrops(True)
        self.setMouseTracking(True)
        self.setAccessibleName("Canvas")
        document.replaced.connect(self._start_afresh)
        document.project_changed.connect(self._follow_project)
        document.analysis_changed.connect(self._follow_look)
        document.selection_changed.connect(self._follow_look)

    @property
    def has_selection(self) -> bool:
        return bool(self._document.selection or self.drawing.selected_wires)

    def add_layer(self, kind: str, centre: QPointF | None = None) -> None:
        """With no `centre`, it goes in the first free place after the selected layer, or after the newest."""
        layer, project = layer_kinds()[kind](), placed(self._document.project)
        if centre is None:
            visible = self.visible_area().adjusted(30, 30, -30, 0)
            last = [*(node.id for node in project.graph.nodes), *self._document.selection][-1:]
            wanted = QPointF(*project.positions[last[0]]) + QPointF(COLUMN_PITCH, 0) if last else visible.topLeft()
            corner = free_spot(project, layer, wanted, visible.adjusted(-20, 0, 30, 0))
        else:
            corner = centre - layer_box(layer).center()
        self.untouched = False
        added = edits.add_layer(project, layer, (float(round(corner.x())), float(round(corner.y()))))
        self._document.edit(added, f"add {layer.title}")
        self.drawing.select([added.graph.nodes[-1].id])
        if centre is None:
            self.reveal(added.graph.nodes[-1].id)

    def reveal(self, layer: str) -> None:
        """Selects a layer and scrolls it into view, with its problems."""
        self.drawing.select([layer])
        if layer in self.drawing.notes:
            self.ensureVisible(self.drawing.notes[layer], 4, 4)
        self.ensureVisible(self.drawing.layers[layer], 0, 0)

    def delete_selection(self) -> None:
        self._cancel()
        if self.has_selection:
            document = self._document
            document.edit(edits.delete(document.project, document.selection, self.drawing.selected_wires), "delete")
            self.drawing.select()

    def toggle_frozen(self) -> None:
        self._document.edit(edits.toggle_frozen(self._document.project, self._document.selection), "freeze or unfreeze")

    def select_all(self) -> None:
        self.drawing.select(self.drawing.layers)

    def tidy(self) -> None:
        self._document.edit(rearranged(self._document.project), "tidy up")
        self.zoom_to_fit()

    def zoom_to_fit(self) -> None:
        self.fit(self.drawing.drawn_area())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._gesture is None:
            self.untouched = False
            self.drawing.refusal.show_text("")
            self._button, self._pressed_at = event.button(), event.position().toPoint()
            self._gesture = self._begin(event, self.mapToScene(self._pressed_at))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = event.position().toPoint()
        point = self.mapToScene(position)
        if self._gesture is None:
            self._show_cursor(point)
        elif self._pressed_at is None or (position - self._pressed_at).manhattanLength() > _CLICK_SLACK:
            self._pressed_at = None
            self._gesture.move(point)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._gesture is not None and event.button() == self._button:
            self.mouseMoveEvent(event)
            gesture, self._gesture = self._gesture, None
            gesture.finish()
            self._show_cursor(self.mapToScene(event.position().toPoint()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            if self._gesture is None:
                self.drawing.select()
            self._cancel()
        elif event.key() == Qt.Key.Key_Space:
            self._space_held = True
            self.viewport().setCursor(Qt.CursorShape.OpenHandCursor)
        else:
            super().keyPressEvent(event)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._space_held = False
            self.viewport().unsetCursor()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._space_held = False
        self._cancel()
        super().focusOutEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        self.dragMoveEvent(event)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        event.setAccepted(dragged_kind(event.mimeData()) is not None)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        # The base class would tell the scene, which never heard of the drag.
        event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        if kind := dragged_kind(event.mimeData()):
            event.acceptProposedAction()
            self.setFocus()
            self.add_layer(kind, self.mapToScene(event.position().toPoint()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.untouched:
            self.zoom_to_fit()

    def viewportEvent(self, event: QEvent) -> bool:
        # A tooltip would cover the wire's verdict.
        return (event.type() == QEvent.Type.ToolTip and self._gesture is not None) or super().viewportEvent(event)

    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        if not self.drawing.layers:
            painter.resetTransform()
            painter.setFont(canvas_font(14))
            painter.setPen(QColor(current_theme().muted))
            room = self.viewport().rect().adjusted(24, 0, -24, 0)
            painter.drawText(room, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, EMPTY_HINT)

    def _begin(self, event: QMouseEvent, point: QPointF) -> Gesture | None:
        scene, adding = self.drawing, bool(event.modifiers() & _ADDING)
        selection = self._document.selection
        if event.button() != Qt.MouseButton.LeftButton or self._space_held:
            self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
            return Pan(self, point)
        if port := scene.port_at(point):
            return DrawWire(scene, port)
        if layer := scene.layer_at(point):
            if not adding:
                return MoveLayers(scene, layer, point)
            toggled = [other for other in selection if other != layer] if layer in selection else [*selection, layer]
            scene.select(toggled, scene.selected_wires)
        elif wire := scene.wire_at(point):
            scene.select(selection if adding else (), scene.selected_wires ^ {wire} if adding else {wire})
        else:
            return RubberBand(scene, point, adding=adding)
        return None

    def _show_cursor(self, point: QPointF) -> None:
        if not self._space_held:
            on_port = self.drawing.port_at(point) is not None
            self.viewport().setCursor(Qt.CursorShape.CrossCursor if on_port else Qt.CursorShape.ArrowCursor)

    def _cancel(self) -> None:
        gesture, self._gesture = self._gesture, None
        if gesture is not None:
            gesture.cancel()
        self.drawing.refusal.show_text("")

    def _start_afresh(self) -> None:
        self._follow_project()
        self.zoom_to_fit()

    def _follow_project(self) -> None:
        # An undo in the middle of a gesture may take away the layer that it holds.
        self._cancel()
        self._follow_look()

    def _follow_look(self) -> None:
        self.drawing.refresh()
        self.viewport().update()
