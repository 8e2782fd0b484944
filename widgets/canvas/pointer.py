"""What a press of the mouse means, by what is under it."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QGuiApplication

from layerloom.core.drawing.pieces import Anchor
from layerloom.core.drawing.sizes import Point, Rect, bounds, box_at
from layerloom.core.graph.fixes import Fix
from layerloom.widgets.canvas.draw_wire import DrawWire
from layerloom.widgets.canvas.gestures import Gesture, Move, RubberBand
from layerloom.widgets.canvas.operations import Operations
from layerloom.widgets.canvas.painting import DETAILED_ZOOM
from layerloom.widgets.canvas.prompts import Prompts
from layerloom.widgets.canvas.scene_view import SceneView

_SNAP_REACH = 8  # pixels


class Click(Gesture):
    """A press on a button. Dragging off it does nothing."""

    def __init__(self, action: Callable[[], object]) -> None:
        self._action: Callable[[], object] | None = action

    def move(self, point: QPointF) -> None:
        self._action = None

    def finish(self) -> None:
        if self._action:
            self._action()

    def cancel(self) -> None:
        """Nothing has happened yet."""


class Pointer:
    def __init__(self, view: SceneView, operations: Operations, prompts: Prompts) -> None:
        self._view, self._scene, self._operations, self._prompts = view, view.drawing, operations, prompts
        self.snapping = True

    def press(self, point: QPointF, *, adding: bool) -> Gesture | None:
        scene, sheet = self._scene, self._scene.sheet
        selection, marks = scene.document.selection, scene.marks
        if fix := self._fix_at(point):
            return Click(lambda: self._operations.mend(fix))
        if self._view.zoom >= DETAILED_ZOOM:
            if key := sheet.chevron_at(point):
                return Click(lambda: self._operations.toggle_blocks([sheet.outline.blocks[key]]))
            if port := sheet.port_at(point):
                return DrawWire(scene, port, lambda anchor: self._prompts.add("", anchor))
        if part := self._part_at(point):
            rect, layers, notes = part
            if not adding:
                return Move(scene, rect, layers, notes, point, self._snap_reach)
            is_selected = set(layers) <= set(selection)
            toggled = [each for each in selection if each not in layers] if is_selected else [*selection, *layers]
            scene.select(toggled, marks.wires, marks.notes.symmetric_difference(notes))
        elif line := sheet.line_at(point):
            wires = frozenset(line.link.wires)
            scene.select(*((selection, marks.wires ^ wires, marks.notes) if adding else ((), wires)))
        else:
            return RubberBand(scene, point, adding=adding)
        return None

    def double_click(self, point: QPointF) -> None:
        """Opens or collapses a block, renames a layer, edits a note, or adds a layer there."""
        sheet = self._scene.sheet
        key, part = sheet.box_at(point) or sheet.frame_at(point), self._part_at(point)
        if key in sheet.outline.blocks:
            self._operations.toggle_blocks([sheet.outline.blocks[key]])
        elif part and (key or part[2]):
            self._scene.select(part[1], (), part[2])
            self._prompts.rename()
        elif not part and not sheet.port_at(point):
            line, corner = sheet.line_at(point), centred_on(point)
            self._prompts.add("", Anchor.on(line.link.wires, corner) if line else Anchor(corner=corner))

    def select_for_menu(self, point: QPointF) -> None:
        """What is under the pointer, unless it is among what is selected already."""
        scene, marks = self._scene, self._scene.marks
        if part := self._part_at(point):
            if not (set(part[1]) <= set(scene.document.selection) and marks.notes.issuperset(part[2])):
                scene.select(part[1], (), part[2])
        else:
            line = scene.sheet.line_at(point)
            scene.select((), line.link.wires if line else ())

    def cursor_at(self, point: QPointF) -> Qt.CursorShape:
        if self._view.zoom < DETAILED_ZOOM:
            return Qt.CursorShape.ArrowCursor
        if self._fix_at(point) or self._scene.sheet.chevron_at(point):
            return Qt.CursorShape.PointingHandCursor
        return Qt.CursorShape.CrossCursor if self._scene.sheet.port_at(point) else Qt.CursorShape.ArrowCursor

    def _part_at(self, point: QPointF) -> tuple[Rect, Sequence[str], Sequence[int]] | None:
        """The box, open block or note that is there: its place, and its layers or its number."""
        sheet, at = self._scene.sheet, (point.x(), point.y())
        box = sheet.box_at(point)
        if box is None and not sheet.line_at(point):
            box = next((key for key, remark in reversed(self._view.remarks().items()) if remark.rect.holds(at)), None)
        if box:
            return sheet.rects[box], sheet.outline.members[box], ()
        if (note := sheet.note_at(point)) is not None:
            return sheet.notes[note], (), (note,)
        if key := sheet.frame_at(point):
            layers = sheet.outline.layers_in(key)
            return bounds(sheet.rects[layer] for layer in layers), layers, ()
        return None

    def _fix_at(self, point: QPointF) -> Fix | None:
        if not self._scene.finder.fixes:
            return None
        buttons = [button for remark in self._view.remarks().values() for button in remark.buttons]
        pairs = zip(self._scene.finder.fixes, buttons, strict=False)
        return next((fix for fix, (_, rect) in pairs if rect.holds((point.x(), point.y()))), None)

    def _snap_reach(self) -> float | None:
        is_free = bool(QGuiApplication.keyboardModifiers() & Qt.KeyboardModifier.AltModifier)
        return _SNAP_REACH / self._view.zoom if self.snapping and not is_free else None


def centred_on(point: QPointF, ports: int = 1) -> Point:
    """The corner of a layer's box that has its middle there. Many ports make it taller."""
    x, y = box_at((0.0, 0.0), ports).centre
    return float(round(point.x() - x)), float(round(point.y() - y))
