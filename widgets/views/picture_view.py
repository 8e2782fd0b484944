"""The widget that shows a finished picture, zooms and drags it, and says what is under the pointer."""

from typing import Any

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QFontMetrics,
    QHideEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QSizePolicy, QWidget

from layerloom.widgets.theme import current_theme
from layerloom.widgets.views.labels import small_font
from layerloom.widgets.views.painting.choosing import painter_for
from layerloom.widgets.views.painting.easel import Easel, Painter, Pointed
from layerloom.widgets.views.pictures.kinds import Notice, Paper, Picture
from layerloom.widgets.views.pictures.paper import Viewport

ZOOM_STEP = 1.25
CLICK_MS = 250  # that a click waits, in case it is half of a double one
_ZOOM_KEYS: dict[int, float] = {
    Qt.Key.Key_Plus: ZOOM_STEP,
    Qt.Key.Key_Equal: ZOOM_STEP,
    Qt.Key.Key_Minus: 1 / ZOOM_STEP,
}
_ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (40, 0),
    Qt.Key.Key_Right: (-40, 0),
    Qt.Key.Key_Up: (0, 40),
    Qt.Key.Key_Down: (0, -40),
}


class PictureView(QWidget):
    """`pointed` follows the pointer, and each new picture under it. A `plain` view has no colour bar and stays put."""

    resized = Signal()
    pointed_changed = Signal()
    clicked = Signal(object)
    double_clicked = Signal()

    def __init__(self, *, plain: bool = False) -> None:
        super().__init__()
        self.picture: Picture = Notice("")
        self.viewport = Viewport()
        self.pointed: Pointed | None = None
        self._plain = plain
        self._painter: Painter[Any] | None = None
        self._pointer: QPointF | None = None
        self._held: QPointF | None = None
        self._dragging = False
        self._click = QTimer(self, singleShot=True, interval=CLICK_MS)
        self._click.timeout.connect(self._announce_click)
        self._clicked_on: Pointed | None = None
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(48, 48)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, plain)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus if plain else Qt.FocusPolicy.StrongFocus)

    @property
    def easel(self) -> Easel:
        metrics, ratio = QFontMetrics(small_font(self.font())), self.devicePixelRatioF()
        return Easel(QRectF(self.rect()), metrics, current_theme(), self.viewport, ratio, not self._plain)

    @property
    def paper(self) -> Paper:
        return self.easel.paper

    @property
    def painter(self) -> Painter[Any]:
        if self._painter is None or self._painter.theme is not current_theme():
            self._painter = painter_for(self.picture, self.easel)
        return self._painter

    def show_picture(self, picture: Picture) -> None:
        if picture != self.picture:
            self.picture = picture
            self._renew()

    def show_part(self, viewport: Viewport) -> None:
        if viewport != self.viewport:
            self.viewport = viewport
            self._renew()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._painter = None
        self.resized.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = current_theme()
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(theme.panel))
            painter.setFont(self.font() if isinstance(self.picture, Notice) else small_font(self.font()))
            self.painter.paint(painter)
            if self.pointed and self.pointed.box is not None:
                painter.setBrush(Qt.BrushStyle.NoBrush)
                for colour, out in ((theme.panel, 2), (theme.text, 1)):
                    painter.setPen(QColor(colour))
                    painter.drawRect(self.pointed.box.adjusted(-out, -out, out - 1, out - 1))

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not (turn := event.angleDelta().y()):
            event.ignore()
            return
        self.show_part(self.painter.moved(event.position(), event.position(), ZOOM_STEP ** (turn / 120)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        middle = self.painter.room.center()
        if event.key() in _ZOOM_KEYS:
            self.show_part(self.painter.moved(middle, middle, _ZOOM_KEYS[event.key()]))
        elif event.key() in _ARROWS:
            self.show_part(self.painter.moved(middle, middle + QPointF(*_ARROWS[event.key()])))
        elif event.key() == Qt.Key.Key_0:
            self.show_part(Viewport())
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._held, self._dragging = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = event.position()
        if self._held is not None:
            self._dragging |= (position - self._held).manhattanLength() >= QApplication.startDragDistance()
            if self._dragging:
                self.setCursor(Qt.CursorShape.ClosedHandCursor)
                self.show_part(self.painter.moved(self._held, position))
                self._held = position
        self._point(None if self._dragging else position)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._held is not None and not self._dragging:
            self._clicked_on = self.painter.point(event.position())
            self._click.start()
        self._held, self._dragging = None, False
        self.unsetCursor()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._click.stop()
        self._point(None)
        self.double_clicked.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self._point(None)

    def hideEvent(self, event: QHideEvent) -> None:
        self._point(None)

    def _announce_click(self) -> None:
        if self._clicked_on:
            self.clicked.emit(self._clicked_on)

    def _renew(self) -> None:
        self._painter = None
        self.update()
        if self._pointer is not None:
            self.pointed = self.painter.point(self._pointer)
            self.pointed_changed.emit()

    def _point(self, position: QPointF | None) -> None:
        self._pointer = position
        if (pointed := None if position is None else self.painter.point(position)) != self.pointed:
            self.pointed = pointed
            self.update()
            self.pointed_changed.emit()
