"""The whole drawing in a corner of the canvas, with the part that is in view."""

from PySide6.QtCore import QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QTransform
from PySide6.QtWidgets import QWidget

from layerloom.core.drawing.sizes import bounds
from layerloom.widgets.canvas.boxes import paint_far_boxes
from layerloom.widgets.canvas.geometry import colour, qrect
from layerloom.widgets.canvas.scene import CanvasScene
from layerloom.widgets.canvas.viewport import Viewport
from layerloom.widgets.theme import current_theme


class Minimap(QWidget):
    """It shows only while it is `wanted` and some layer is out of view. A click or a drag moves the view."""

    def __init__(self, view: Viewport, scene: CanvasScene) -> None:
        super().__init__(view)
        self._view, self._scene = view, scene
        self._picture: QPixmap | None = None
        self._boxes = (scene.sheet, bounds(scene.sheet.rects.values()))
        self._held = False
        self._redrawing = QTimer(self, singleShot=True, interval=120)  # a drag or a run of edits needn't wait for it
        self._redrawing.timeout.connect(self._redraw)
        self.wanted = True
        self.resize(150, 76)
        self.setAccessibleName("Minimap")
        self.setToolTip("The whole network. Click or drag to look there.")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.hide()

    def follow_scene(self) -> None:
        if self.isHidden():
            self._picture = None
        elif not self._redrawing.isActive():
            self._redrawing.start()
        self.follow_view()

    def follow_view(self) -> None:
        view, sheet = self._view, self._scene.sheet
        if self._boxes[0] is not sheet:
            self._boxes = (sheet, bounds(sheet.rects.values()))
        overflows = bool(sheet.rects) and not view.visible_area().contains(qrect(self._boxes[1]))
        self.move(view.width() - self.width() - 8, view.height() - self.height() - 8)
        self.setVisible(self.wanted and (overflows or self._held) and view.height() > 2 * self.height())
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = current_theme()
        if self._picture is None:
            self._picture = QPixmap(self.size() * self.devicePixelRatioF())
            self._picture.setDevicePixelRatio(self.devicePixelRatioF())
            self._picture.fill(colour(theme.panel))
            with QPainter(self._picture) as painter:
                painter.setTransform(self._shrinking())
                sheet = self._scene.sheet
                paint_far_boxes(painter, sheet, list(sheet.rects), self._scene.marks, theme, named=False)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            painter.setPen(colour(theme.border))
            painter.drawRect(self.rect().adjusted(0, 0, -1, -1))
            painter.setPen(QPen(colour(theme.accent), 1.5))
            seen = self._shrinking().mapRect(self._view.visible_area())
            painter.drawRect(seen.intersected(QRectF(self.rect()).adjusted(1, 1, -1, -1)))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held = True
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held:
            self._view.untouched = False
            self._view.centerOn(self._shrinking().inverted()[0].map(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._held = False
        self.follow_view()

    def _redraw(self) -> None:
        self._picture = None
        self.update()

    def _shrinking(self) -> QTransform:
        area = self._boxes[1].grown(20, 20)
        scale = min((self.width() - 8) / area.width, (self.height() - 8) / area.height)
        offset = QRectF(self.rect()).center() - QPointF(*area.centre) * scale
        return QTransform(scale, 0, 0, scale, offset.x(), offset.y())
