"""What a press of the mouse starts. A gesture ends in at most one edit, and leaves no trace if cancelled."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen
from PySide6.QtWidgets import QGraphicsView

from layerloom.core.drawing import edits
from layerloom.core.drawing.arranging import Snap, snapped
from layerloom.core.drawing.sizes import EXTENT, Rect, bounds
from layerloom.core.errors import GraphError
from layerloom.core.graph.parts import Wire
from layerloom.widgets.canvas.geometry import colour, faint, rect_of
from layerloom.widgets.canvas.scene import CanvasScene
from layerloom.widgets.canvas.sheet import Sheet
from layerloom.widgets.theme import Theme


class Gesture(ABC):
    """Points are in the scene. `move` is first called once the pointer has gone further than a click would."""

    @abstractmethod
    def move(self, point: QPointF) -> None: ...

    @abstractmethod
    def finish(self) -> None: ...

    @abstractmethod
    def cancel(self) -> None: ...

    def paint(self, painter: QPainter, theme: Theme) -> None:  # noqa: B027
        """Whatever it shows over the drawing."""


class Pan(Gesture):
    """A click that goes nowhere calls `on_click`."""

    def __init__(self, view: QGraphicsView, point: QPointF, on_click: Callable[[], object] | None = None) -> None:
        self._view, self._held, self._on_click = view, point, on_click
        self._scroll = (view.horizontalScrollBar().value(), view.verticalScrollBar().value())

    def move(self, point: QPointF) -> None:
        self._on_click = None
        shift = ((self._held - point) * self._view.transform().m11()).toPoint()
        across, down = self._view.horizontalScrollBar(), self._view.verticalScrollBar()
        across.setValue(across.value() + shift.x())
        down.setValue(down.value() + shift.y())

    def finish(self) -> None:
        if self._on_click:
            self._on_click()

    def cancel(self) -> None:
        self._view.horizontalScrollBar().setValue(self._scroll[0])
        self._view.verticalScrollBar().setValue(self._scroll[1])


class Move(Gesture):
    """Moves the selection by one of its parts, `held`. Loose layers go into a wire if dropped on it.

    A click that goes nowhere selects that part alone. `reach` says how near a snap is taken, or None for no snapping.
    """

    def __init__(
        self,
        scene: CanvasScene,
        held: Rect,
        layers: Sequence[str],
        notes: Sequence[int],
        point: QPointF,
        reach: Callable[[], float | None],
    ) -> None:
        if not (set(layers) <= set(scene.document.selection) and scene.marks.notes.issuperset(notes)):
            scene.select(layers, (), notes)
        self._scene, self._held, self._part, self._from, self._reach = scene, held, (layers, notes), point, reach
        self._sheet, outline = scene.sheet, scene.sheet.outline
        self._layers = [layer for box in scene.selected_boxes for layer in outline.members[box]]
        self._others = [rect for box, rect in scene.sheet.rects.items() if box not in scene.marks.boxes]
        self._is_loose = bool(self._layers) and edits.is_loose(scene.project.graph, self._layers)
        self._snap: Snap | None = None

    def move(self, point: QPointF) -> None:
        scene, shift, reach = self._scene, point - self._from, self._reach()
        corner = float(round(self._held.left + shift.x())), float(round(self._held.top + shift.y()))
        self._snap = Snap(corner, False, False) if reach is None else snapped(corner, self._others, reach)
        across, down = self._snap.corner[0] - self._held.left, self._snap.corner[1] - self._held.top
        scene.marks.aimed_wires = self._aim(self._held.moved(across, down)) if self._is_loose else ()
        scene.preview(edits.move(scene.project, self._layers, scene.marks.notes, across, down))

    def finish(self) -> None:
        scene, wires = self._scene, self._scene.marks.aimed_wires
        moved, bodies = scene.sheet.project, scene.sheet.outline.bodies(scene.sheet.project.positions)
        self.cancel()
        if self._snap is None:
            scene.select(self._part[0], (), self._part[1])
        elif wires:
            outline = self._sheet.outline
            corner = bounds(bodies[outline.body_of(layer)] for layer in self._layers).corner
            scene.document.edit(edits.insert(moved, self._layers, wires, corner), "insert")
        elif moved != scene.project:
            scene.document.edit(moved, "move")

    def cancel(self) -> None:
        self._scene.marks.aimed_wires = ()
        self._scene.preview(None)

    def paint(self, painter: QPainter, theme: Theme) -> None:
        if self._snap is not None:
            (x, y), view = self._snap.corner, painter.transform().inverted()[0].mapRect(QRectF(painter.viewport()))
            painter.setPen(QPen(colour(theme.accent), 0, Qt.PenStyle.DashLine))
            if self._snap.in_column:
                painter.drawLine(QLineF(x, max(view.top(), -EXTENT), x, view.bottom()))
            if self._snap.in_row:
                painter.drawLine(QLineF(max(view.left(), -EXTENT), y, view.right(), y))

    def _aim(self, box: Rect) -> tuple[Wire, ...]:
        wires = wires_under(self._sheet, box, self._layers)
        try:
            return wires if wires and edits.insertion(self._scene.project.graph, self._layers, wires) else ()
        except GraphError:
            return ()


def wires_under(sheet: Sheet, box: Rect, but: Sequence[str] = ()) -> tuple[Wire, ...]:
    """Those of the line that passes nearest to the middle of a box, if any passes near enough."""
    x, y = box.centre
    for across, down in ((6, 4), (20, 12), (box.width / 3, box.height / 2)):
        middle = Rect(x - across, y - down, x + across, y + down)
        for line in sheet.lines_near(middle):
            if line.touches(middle) and line.link.wires[0].source not in but:
                return line.link.wires
    return ()


class RubberBand(Gesture):
    """Selects the layers and notes that a rectangle touches."""

    def __init__(self, scene: CanvasScene, point: QPointF, *, adding: bool) -> None:
        self._scene, self._corner, self._area = scene, point, QRectF()
        self._before = (scene.document.selection, scene.marks.wires, scene.marks.notes)
        self._kept = self._before if adding else ((), frozenset(), frozenset())
        scene.select(*self._kept)

    def move(self, point: QPointF) -> None:
        self._area = QRectF(self._corner, point).normalized()
        sheet, area = self._scene.sheet, rect_of(self._area)
        layers = [
            layer for box, rect in sheet.rects.items() if rect.meets(area) for layer in sheet.outline.members[box]
        ]
        notes = [number for number, rect in enumerate(sheet.notes) if rect.meets(area)]
        self._scene.select([*self._kept[0], *layers], self._kept[1], [*self._kept[2], *notes])

    def finish(self) -> None:
        """The selection is already what it should be."""

    def cancel(self) -> None:
        scene, (layers, wires, notes) = self._scene, self._before
        scene.select(
            layers, wires.intersection(scene.sheet.line_of), (at for at in notes if at < len(scene.sheet.notes))
        )

    def paint(self, painter: QPainter, theme: Theme) -> None:
        painter.setPen(QPen(colour(theme.accent), 0))
        painter.setBrush(faint(theme.accent, 30))
        painter.drawRect(self._area)
