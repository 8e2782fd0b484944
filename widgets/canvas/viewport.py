"""The canvas as a sheet of dotted paper that can be panned and zoomed."""

import math

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QInputDevice,
    QNativeGestureEvent,
    QPainter,
    QPen,
    QPolygonF,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QFrame, QGraphicsScene, QGraphicsView

from layerloom.core.drawing.sizes import EXTENT
from layerloom.widgets.theme import current_theme, themes

SMALLEST_ZOOM = 0.04
LARGEST_ZOOM = 3.0
ZOOM_STEP = 1.2
_LARGEST_FIT = 1.2
_GRID = 36


class Viewport(QGraphicsView):
    """While `untouched`, the user has not chosen where to look, so the view may choose for them.

    Its scene holds no items: with hundreds of layers, painting those in view is quicker than updating items.
    """

    view_changed = Signal()  # panned, zoomed or resized

    def __init__(self) -> None:
        super().__init__()
        self.untouched = True
        self.setScene(QGraphicsScene(QRectF(-EXTENT, -EXTENT, 2 * EXTENT, 2 * EXTENT), self))
        self.horizontalScrollBar().valueChanged.connect(self.view_changed)
        self.verticalScrollBar().valueChanged.connect(self.view_changed)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.NoAnchor)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
        themes().changed.connect(self._repaint)

    @property
    def zoom(self) -> float:
        return self.transform().m11()

    def visible_area(self) -> QRectF:
        return self.mapToScene(self.viewport().rect()).boundingRect()

    def zoom_in(self) -> None:
        self.zoom_by(ZOOM_STEP, self.viewport().rect().center())

    def zoom_out(self) -> None:
        self.zoom_by(1 / ZOOM_STEP, self.viewport().rect().center())

    def zoom_by(self, factor: float, about: QPoint) -> None:
        held = self.mapToScene(about)
        self._set_zoom(self.zoom * factor)
        self._scroll_by(self.mapFromScene(held) - about)

    def fit(self, area: QRectF) -> None:
        room = self.viewport().rect().adjusted(4, 4, -4, -4)
        fitting = 1.0 if area.isEmpty() else min(room.width() / area.width(), room.height() / area.height())
        self._set_zoom(min(fitting, _LARGEST_FIT))
        self.centerOn(area.center())
        self.untouched = True

    def bring_into_view(self, area: QRectF) -> None:
        """Scrolls as little as will do, and zooms out if the area is too big for the view."""
        room = self.visible_area()
        if not room.contains(area):
            if area.width() > room.width() or area.height() > room.height():
                self.fit(area)
            else:
                self.ensureVisible(area, 4, 4)
            self.untouched = False

    def scroll_towards(self, position: QPoint) -> None:
        """A step towards a point that is out of view."""
        room = self.viewport().rect()
        across = (position.x() > room.right()) - (position.x() < 0)
        down = (position.y() > room.bottom()) - (position.y() < 0)
        self._scroll_by(QPoint(across, down) * 12)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.view_changed.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        is_touchpad = event.deviceType() == QInputDevice.DeviceType.TouchPad and not event.pixelDelta().isNull()
        if is_touchpad and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._scroll_by(-event.pixelDelta())
        else:
            self.zoom_by(ZOOM_STEP ** (event.angleDelta().y() / 120), event.position().toPoint())

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom_by(1 + event.value(), event.position().toPoint())
            return True
        return super().viewportEvent(event)

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        theme = current_theme()
        painter.fillRect(rect, QColor(theme.canvas))
        step = _GRID * 2 ** max(0, math.ceil(math.log2(0.75 / self.zoom)))
        across = range(int(rect.left() // step * step), int(rect.right()) + 1, step)
        down = range(int(rect.top() // step * step), int(rect.bottom()) + 1, step)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(QPen(QColor(theme.grid), 2 / self.zoom))
        row = QPolygonF([QPointF(x, 0) for x in across])
        for y in down:
            painter.drawPoints(row.translated(0, y))
        painter.restore()

    def _set_zoom(self, zoom: float) -> None:
        zoom = min(max(zoom, SMALLEST_ZOOM), LARGEST_ZOOM)
        self.setTransform(QTransform.fromScale(zoom, zoom))
        self.view_changed.emit()

    def _scroll_by(self, shift: QPoint) -> None:
        self.untouched = False
        self.horizontalScrollBar().setValue(self.horizontalScrollBar().value() + shift.x())
        self.verticalScrollBar().setValue(self.verticalScrollBar().value() + shift.y())

    def _repaint(self) -> None:
        self.viewport().update()
