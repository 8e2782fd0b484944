"""Text that changes many times a second."""

import html

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from layerloom.widgets.theme import current_theme


def small_font(font: QFont) -> QFont:
    small = QFont(font)
    if font.pointSizeF() > 0:
        small.setPointSizeF(font.pointSizeF() * 0.9)
    return small


class LiveLabel(QWidget):
    """Plain text, shortened to fit and whole in its tooltip. Unlike a QLabel's, a new text lays nothing out again."""

    def __init__(
        self, text: str = "", *, lines: int = 1, colour: str = "text", bold: bool = False, small: bool = False
    ) -> None:
        super().__init__()
        self._text, self._lines, self._colour, self._bold, self._small = text, lines, colour, bold, small
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def text(self) -> str:
        return self._text

    def set_text(self, text: str) -> None:
        if text != self._text:
            self._text = text
            self.setAccessibleName(text)
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(80, self._lines * QFontMetrics(self._font()).lineSpacing() + 1)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip and self._text:
            QToolTip.showText(event.globalPos(), f"<qt>{html.escape(self._text)}</qt>", self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setFont(self._font())
            painter.setPen(QColor(getattr(current_theme(), self._colour)))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignTop, "\n".join(self._wrapped(painter.fontMetrics())))

    def _font(self) -> QFont:
        font = small_font(self.font()) if self._small else self.font()
        font.setBold(self._bold)
        return font

    def _wrapped(self, metrics: QFontMetrics) -> list[str]:
        words = self._text.split()
        lines: list[str] = []
        while words:
            count = len(words)
            if len(lines) < self._lines - 1:
                while count > 1 and metrics.horizontalAdvance(" ".join(words[:count])) > self.width():
                    count -= 1
            lines.append(metrics.elidedText(" ".join(words[:count]), Qt.TextElideMode.ElideRight, self.width()))
            words = words[count:]
        return lines
