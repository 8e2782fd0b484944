"""A square to draw on."""

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from layerloom.widgets.theme import current_theme

_PEN = 0.055  # of the side


class Pad(QWidget):
    """`strokes` holds points from 0 to 1 across the square. A right click clears it, as do Delete and Backspace."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.strokes: list[list[tuple[float, float]]] = []
        self._is_drawing = False
        self.setAccessibleName("Drawing pad")
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    @property
    def square(self) -> QRectF:
        side = max(1, min(self.width(), self.height()) - 2)
        return QRectF((self.width() - side) / 2, (self.height() - side) / 2, side, side)

    def sizeHint(self) -> QSize:
        return QSize(200, 200)

    def clear(self) -> None:
        self.strokes, self._is_drawing = [], False
        self.update()
        self.changed.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.RightButton:
            self.clear()
        elif event.button() == Qt.MouseButton.LeftButton and self.square.contains(event.position()):
            self._is_drawing = True
            self.strokes.append([])
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._is_drawing:
            place = (event.position() - self.square.topLeft()) / self.square.width()
            self.strokes[-1].append((min(max(place.x(), 0), 1), min(max(place.y(), 0), 1)))
            self.update()
            self.changed.emit()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._is_drawing = False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.clear()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, square = current_theme(), self.square
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(theme.wire))
            painter.setBrush(QColor(theme.canvas))
            painter.drawRoundedRect(square, 6, 6)
            if not self.strokes:
                painter.setPen(QColor(theme.muted))
                painter.drawText(square, Qt.AlignmentFlag.AlignCenter, "Draw here")
            pen = QPen(QColor(theme.text), square.width() * _PEN)
            pen.setCapStyle(Qt.PenCapStyle.RoundCap)
            pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
            painter.setPen(pen)
            painter.setClipRect(square)
            for stroke in self.strokes:
                points = [square.topLeft() + QPointF(x, y) * square.width() for x, y in stroke]
                painter.drawPoint(points[0])
                painter.drawPolyline(points)
