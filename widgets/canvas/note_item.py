"""A message on the canvas: a layer's problems, or why a wire is refused."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen
from PySide6.QtWidgets import QGraphicsItem, QStyleOptionGraphicsItem, QWidget

from layerloom.widgets.canvas.geometry import COLUMN_PITCH, canvas_font
from layerloom.widgets.theme import current_theme

NOTE_WIDTH = COLUMN_PITCH - 8
_PADDING = 4.0
_CLEARANCE = 30.0
_BRIEF_LINES = 4  # what fits between two rows of layers


class NoteItem(QGraphicsItem):
    """Its origin is the middle of its top edge. It hides while it has no text."""

    def __init__(self) -> None:
        super().__init__()
        self.text = ""
        self._style = (True, True)
        self._shown = ""
        self._box = QRectF()
        self.hide()

    def show_text(self, text: str, *, is_error: bool = True, in_full: bool = True) -> None:
        if (text, (is_error, in_full)) == (self.text, self._style):
            return
        self.prepareGeometryChange()
        self.text, self._style, self._shown = text, (is_error, in_full), text
        most = _height("\n".join("x" * _BRIEF_LINES))
        while not in_full and " " in self._shown and _height(self._shown) > most:
            self._shown = self._shown.rsplit(" ", 1)[0] + "…"
        self._box = QRectF(-NOTE_WIDTH / 2, 0, NOTE_WIDTH, _height(self._shown) + 2 * _PADDING)
        self.setZValue(4 if in_full else 0.5)
        self.setVisible(bool(text))
        self.update()

    def place_near(self, point: QPointF) -> None:
        """Above the point, clear of any layer's own note, unless the view has no room there."""
        view = self.scene().views()[0]
        room = view.mapToScene(view.viewport().rect()).boundingRect().adjusted(NOTE_WIDTH / 2, 0, -NOTE_WIDTH / 2, 0)
        above = point.y() - _CLEARANCE - self._box.height()
        x = min(max(point.x(), room.left()), room.right())
        self.setPos(x, above if above > room.top() else point.y() + _CLEARANCE)

    def boundingRect(self) -> QRectF:
        return self._box.adjusted(-1, -1, 1, 1)

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        theme, (is_error, _) = current_theme(), self._style
        painter.setPen(QPen(QColor(theme.error if is_error else theme.advice), 0.6))
        painter.setBrush(QColor(theme.error_fill if is_error else theme.advice_fill))
        painter.drawRoundedRect(self._box, 4, 4)
        painter.setFont(canvas_font(11))
        painter.setPen(QColor(theme.text))
        inner = self._box.adjusted(_PADDING, _PADDING, -_PADDING, 0)
        painter.drawText(inner, Qt.TextFlag.TextWordWrap, self._shown)


def _height(text: str) -> float:
    room = QRectF(0, 0, NOTE_WIDTH - 2 * _PADDING, 10_000)
    return QFontMetricsF(canvas_font(11)).boundingRect(room, Qt.TextFlag.TextWordWrap, text).height()
