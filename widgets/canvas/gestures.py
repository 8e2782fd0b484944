"""What a press of the mouse starts. A gesture ends in at most one edit, and leaves no trace if cancelled."""

from abc import ABC, abstractmethod

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPen
from PySide6.QtWidgets import QGraphicsRectItem, QGraphicsView

from layerloom.widgets.canvas import edits
from layerloom.widgets.canvas.scene import CanvasScene
from layerloom.widgets.theme import current_theme


class Gesture(ABC):
    """Points are in the scene. `move` is first called once the pointer has gone further than a click would."""

    @abstractmethod
    def move(self, point: QPointF) -> None: ...

    @abstractmethod
    def finish(self) -> None: ...

    @abstractmethod
    def cancel(self) -> None: ...


class Pan(Gesture):
    def __init__(self, view: QGraphicsView, point: QPointF) -> None:
        self._view, self._held = view, point
        self._scroll = (view.horizontalScrollBar().value(), view.verticalScrollBar().value())

    def move(self, point: QPointF) -> None:
        shift = ((self._held - point) * self._view.transform().m11()).toPoint()
        across, down = self._view.horizontalScrollBar(), self._view.verticalScrollBar()
        across.setValue(across.value() + shift.x())
        down.setValue(down.value() + shift.y())

    def finish(self) -> None:
        """The view is already where it should be."""

    def cancel(self) -> None:
        self._view.horizontalScrollBar().setValue(self._scroll[0])
        self._view.verticalScrollBar().setValue(self._scroll[1])


class MoveLayers(Gesture):
    """Moves the selection by one of its layers. A click that goes nowhere selects that layer alone."""

    def __init__(self, scene: CanvasScene, layer: str, point: QPointF) -> None:
        if layer not in scene.document.selection:
            scene.select([layer])
        self._scene, self._layer, self._held = scene, layer, point
        self._starts = {key: (scene.layers[key].x(), scene.layers[key].y()) for key in scene.document.selection}
        self._ends: dict[str, tuple[float, float]] = {}

    def move(self, point: QPointF) -> None:
        shift = (point - self._held).toPoint()
        self._ends = {layer: (x + shift.x(), y + shift.y()) for layer, (x, y) in self._starts.items()}
        self._scene.show_at(self._ends)

    def finish(self) -> None:
        document = self._scene.document
        if self._ends:
            document.edit(edits.move_layers(document.project, self._ends), "move")
        else:
            self._scene.select([self._layer])

    def cancel(self) -> None:
        self._scene.show_at(self._starts)


class RubberBand(Gesture):
    """Selects the layers that a rectangle touches."""

    def __init__(self, scene: CanvasScene, point: QPointF, *, adding: bool) -> None:
        self._scene, self._corner = scene, point
        self._before = (scene.document.selection, scene.selected_wires)
        self._kept = self._before if adding else ((), frozenset())
        fill = QColor(current_theme().accent)
        fill.setAlpha(30)
        self._band = QGraphicsRectItem(QRectF(point, point))
        self._band.setPen(QPen(QColor(current_theme().accent), 0))
        self._band.setBrush(fill)
        self._band.setZValue(5)
        scene.addItem(self._band)
        scene.select(*self._kept)

    def move(self, point: QPointF) -> None:
        area = QRectF(self._corner, point).normalized()
        self._band.setRect(area)
        touched = [layer for layer, item in self._scene.layers.items() if item.scene_box().intersects(area)]
        self._scene.select([*self._kept[0], *touched], self._kept[1])

    def finish(self) -> None:
        self._scene.removeItem(self._band)

    def cancel(self) -> None:
        self._scene.removeItem(self._band)
        self._scene.select(self._before[0], self._before[1].intersection(self._scene.wires))
