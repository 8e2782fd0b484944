"""The canvas, which turns the mouse and the keys into gestures."""

from PySide6.QtCore import QPoint, QPointF, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QCursor,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
)

from layerloom.core.drawing.phrases import Wish
from layerloom.core.drawing.pieces import Anchor
from layerloom.core.drawing.shelf import Shelf
from layerloom.core.drawing.sizes import Point, box_at
from layerloom.core.graph.parts import Wire
from layerloom.widgets.canvas.gestures import Pan, wires_under
from layerloom.widgets.canvas.keyboard import spoken, take_key
from layerloom.widgets.canvas.operations import Operations
from layerloom.widgets.canvas.painting import DETAILED_ZOOM
from layerloom.widgets.canvas.pointer import Click, Pointer, centred_on
from layerloom.widgets.canvas.prompts import Prompts
from layerloom.widgets.canvas.scene_view import SceneView
from layerloom.widgets.editable import Editable
from layerloom.widgets.palette import dragged_kind

_CLICK_SLACK = 4
_ADDING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier


class Canvas(SceneView):
    """`menu_wanted` carries a point on the screen. `settings_wanted` is Enter on a layer."""

    menu_wanted = Signal(QPoint)
    settings_wanted = Signal()

    def __init__(self, document: Editable) -> None:
        super().__init__(document)
        self.shelf = Shelf()
        self.operations = Operations(self)
        self.prompts = Prompts(self, self.operations, self.shelf, self.reveal)
        self.pointer = Pointer(self, self.operations, self.prompts)
        self.menu_at: QPointF | None = None
        self._button = Qt.MouseButton.NoButton
        self._pressed_at: QPoint | None = None  # None once the press has become a drag
        self._space_held = False
        self._was_button = False  # so that a double click on one doesn't also hit what then lies there
        self.setAcceptDrops(True)
        self.setMouseTracking(True)
        self.setAccessibleName("Canvas")
        self._describe()
        document.replaced.connect(self._start_afresh)
        document.project_changed.connect(self._follow_project)
        document.analysis_changed.connect(self.drawing.refresh)
        document.selection_changed.connect(self.drawing.refresh)
        document.selection_changed.connect(self._describe)

    @property
    def has_selection(self) -> bool:
        return bool(self.document.selection or self.drawing.marks.wires or self.drawing.marks.notes)

    def pointer_position(self) -> Point | None:
        """The corner for something new: where the open menu was asked for, or at the pointer if it is here."""
        if self.menu_at is not None:
            return centred_on(self.menu_at)
        at = self.viewport().mapFromGlobal(QCursor.pos())
        return centred_on(self.mapToScene(at)) if self.viewport().underMouse() else None

    def forget_menu(self) -> None:
        self.menu_at = None

    def add_layer(self, kind: str, centre: QPointF | None = None) -> None:
        """`kind` is a key of the catalogue. It goes into any wire at `centre`; with none, after the selection."""
        anchor, entry = None, self.prompts.entries[kind]
        if centre is not None:
            wires = wires_under(self.drawing.sheet, box_at(centred_on(centre)))
            piece = entry.piece(None)
            first, last = piece.drawing.graph.nodes[0], piece.drawing.graph.nodes[-1]
            corner = centred_on(centre, max(len(first.inputs), len(first.outputs)))
            passes_on = piece.inlets and last.outputs
            anchor = Anchor.on(wires, corner) if wires and passes_on else Anchor(corner=corner)
        self.untouched = False
        self.operations.attempt(lambda: self.operations.apply(self.prompts.adder(anchor).add(Wish(entry))))

    def reveal(self, layer: str) -> None:
        """Selects a layer and brings it into view, with its problems. A collapsed block that holds it is opened."""
        self.operations.open_around([layer])
        self.drawing.select([layer])
        self._show_selection_legibly()

    def reveal_wire(self, wire: Wire) -> None:
        """Selects a wire, and the layer that it feeds if that has a problem, and brings them into view."""
        if wire not in self.drawing.sheet.line_of:
            self.operations.open_around([wire.target])
        box = self.drawing.sheet.outline.box_of[wire.target]
        members = self.drawing.sheet.outline.members[box]
        self.drawing.select(members if box in self.drawing.marks.problems else (), [wire])
        self._show_selection_legibly()

    def delete_selection(self) -> None:
        self.cancel_gesture()
        self.operations.delete()

    def cancel_gesture(self) -> None:
        gesture, self.gesture = self.gesture, None
        if gesture is not None:
            gesture.cancel()
        self.drawing.refuse("")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.gesture is not None:
            return
        self.setFocus()
        self.untouched = self._was_button = False
        self.drawing.refuse("")
        self._button, self._pressed_at = event.button(), event.position().toPoint()
        point, on_screen = self.mapToScene(self._pressed_at), event.globalPosition().toPoint()
        if event.button() == Qt.MouseButton.RightButton:
            self.gesture = Pan(self, point, lambda: self._ask_for_menu(point, on_screen))
        elif event.button() != Qt.MouseButton.LeftButton or self._space_held:
            self.gesture = Pan(self, point)
        else:
            self.gesture = self.pointer.press(point, adding=bool(event.modifiers() & _ADDING))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        point = self.mapToScene(event.position().toPoint())
        if event.button() != Qt.MouseButton.LeftButton or event.modifiers() or self._space_held:
            self.mousePressEvent(event)
        elif self.gesture is None and not self._was_button:
            self.pointer.double_click(point)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = event.position().toPoint()
        point = self.mapToScene(position)
        if self.gesture is None:
            if not self._space_held:
                self.viewport().setCursor(self.pointer.cursor_at(point))
        elif self._pressed_at is None or (position - self._pressed_at).manhattanLength() > _CLICK_SLACK:
            self._pressed_at = None
            if isinstance(self.gesture, Pan):
                self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
            elif not self.viewport().rect().contains(position):
                self.scroll_towards(position)
            self.gesture.move(point)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.gesture is not None and event.button() == self._button:
            self.mouseMoveEvent(event)
            gesture, self.gesture = self.gesture, None
            self._was_button = isinstance(gesture, Click)
            self.operations.attempt(gesture.finish)
            self.viewport().update()
            self.mouseMoveEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        # The right button also pans, so its menu waits until it is let go.
        if event.reason() == QContextMenuEvent.Reason.Keyboard:
            area = self.operations.selected_area() or self.room()
            self.menu_wanted.emit(self.viewport().mapToGlobal(self.mapFromScene(QPointF(*area.centre))))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if key == Qt.Key.Key_Escape:
            if self.gesture is None and self.drawing.refusal is None:
                self.drawing.select()
            self.cancel_gesture()
        elif self.gesture is not None or self.focusWidget() not in (None, self):
            event.ignore()
        elif key == Qt.Key.Key_Space:
            self._space_held = True
            self.viewport().setCursor(Qt.CursorShape.OpenHandCursor)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._enter()
        else:
            event.setAccepted(take_key(event, self.operations, self.prompts))

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._space_held = False
            self.viewport().unsetCursor()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._space_held = False
        self.cancel_gesture()
        super().focusOutEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        self.dragMoveEvent(event)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        event.setAccepted(dragged_kind(event.mimeData()) in self.prompts.entries)
        box = box_at(centred_on(self.mapToScene(event.position().toPoint())))
        self._aim(wires_under(self.drawing.sheet, box) if event.isAccepted() else ())

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._aim(())

    def dropEvent(self, event: QDropEvent) -> None:
        self._aim(())
        if (kind := dragged_kind(event.mimeData())) in self.prompts.entries:
            event.acceptProposedAction()
            self.setFocus()
            self.add_layer(kind, self.mapToScene(event.position().toPoint()))

    def _aim(self, wires: tuple[Wire, ...]) -> None:
        self.drawing.marks.aimed_wires = wires
        self.viewport().update()

    def _enter(self) -> None:
        """Goes into what is selected."""
        boxes, blocks = self.drawing.selected_boxes, self.drawing.sheet.outline.blocks
        if len(boxes) == 1 and boxes[0] in blocks:
            self.reveal(blocks[boxes[0]].layers[0])
        elif boxes:
            self.settings_wanted.emit()
        elif self.drawing.marks.notes:
            self.prompts.rename()

    def _ask_for_menu(self, point: QPointF, on_screen: QPoint) -> None:
        self.pointer.select_for_menu(point)
        self.menu_wanted.emit(on_screen)

    def _show_selection_legibly(self) -> None:
        area = self.operations.selected_area()
        if area and self.zoom < DETAILED_ZOOM:
            self.zoom_by(1 / self.zoom, self.viewport().rect().center())
            self.centerOn(*area.centre)
        self.operations.show_selection()

    def _shows_a_box(self) -> bool:
        return any(map(self.room().meets, self.drawing.sheet.rects.values()))

    def _return_to_drawing(self) -> None:
        """An empty canvas would look as if the whole network were lost."""
        if self.drawing.selected_boxes:
            self.operations.show_selection()
        else:
            self.zoom_to_fit()

    def _describe(self) -> None:
        self.setAccessibleDescription(spoken(self.drawing))

    def _start_afresh(self) -> None:
        self._follow_project()
        self.prompts.dismiss()
        self.drawing.select()
        self.zoom_to_fit()

    def _follow_project(self) -> None:
        # An undo in the middle of a gesture may take away the layer that it holds.
        before, showed_something = self.drawing.project, self._shows_a_box()
        showed_all = self.shows_all()
        self.drawing.refresh()
        if showed_all and len(self.drawing.project.graph.nodes) > len(before.graph.nodes) and not self.shows_all():
            self.show_all_if_legible()
        if showed_something and self.drawing.sheet.rects and not self._shows_a_box():
            self._return_to_drawing()
        self.cancel_gesture()
        now = self.drawing.project
        # Data that has finished loading is no reason to lose a note that is being typed.
        same = now.graph is before.graph and (now.blocks, now.notes) == (before.blocks, before.notes)
        self.prompts.dismiss(keep_field=same)
