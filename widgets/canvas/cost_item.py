"""The bar under a layer that shows its share of a training step's time."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QGraphicsItem, QStyleOptionGraphicsItem, QWidget

from layerloom.widgets.canvas.geometry import canvas_font
from layerloom.widgets.theme import current_theme

_HEIGHT = 19.0
_BAR = 4.0


def format_time(seconds: float) -> str:
    return f"{seconds * 1e6:,.1f} µs" if seconds < 1e-3 else f"{seconds * 1e3:,.1f} ms"


class CostItem(QGraphicsItem):
    """Its origin is the bottom left corner of the layer's box."""

    def __init__(self) -> None:
        super().__init__()
        self.share, self.text, self._width = 0.0, "", 0.0
        self.setZValue(1)

    def show_cost(self, seconds: float, share: float, width: float) -> None:
        self.prepareGeometryChange()
        self.share, self.text, self._width = share, f"{share:.0%} · {format_time(seconds)}", width

    def boundingRect(self) -> QRectF:
        return QRectF(0, 5, self._width, _HEIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        theme, area = current_theme(), self.boundingRect()
        track = QRectF(area.left(), area.top(), area.width(), _BAR)
        faint = QColor(theme.muted)
        faint.setAlpha(60)
        painter.fillRect(track, faint)
        painter.fillRect(QRectF(track.left(), track.top(), track.width() * self.share, _BAR), QColor(theme.accent))
        painter.setFont(canvas_font(11, bold=self.share >= 0.1))
        painter.setPen(QColor(theme.text))
        painter.drawText(area.adjusted(0, _BAR + 1, 0, 0), Qt.AlignmentFlag.AlignTop, self.text)
