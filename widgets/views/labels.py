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
        self._shorter: tuple[str, ...] = ()
        self._ink = colour  # a text may bring its own
        self._reserved = ""
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def text(self) -> str:
        return self._text

    def set_text(self, text: str, *shorter: str, colour: str = "") -> None:
        """Where one line has no room for `text`, the first of `shorter` that fits stands in."""
        if text != self._text:
            self._text, self._shorter, self._ink = text, shorter, colour or self._colour
            self.setAccessibleName(text)
            self.update()

    def reserve(self, text: str) -> None:
        """Keeps it as wide as this text, in whatever size of type, if there is room."""
        self._reserved = text
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)

    def fit_height(self) -> None:
        """Gives up the lines that its text leaves empty at this width."""
        self.setFixedHeight(max(1, len(self.shown_lines())) * QFontMetrics(self._font()).lineSpacing() + 1)

    def sizeHint(self) -> QSize:
        metrics = QFontMetrics(self._font())
        width = metrics.horizontalAdvance(self._reserved) + 2 if self._reserved else 80
        return QSize(width, self._lines * metrics.lineSpacing() + 1)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip and self._text:
            QToolTip.showText(event.globalPos(), f"<qt>{html.escape(self._text)}</qt>", self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setFont(self._font())
            painter.setPen(QColor(getattr(current_theme(), self._ink)))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignTop, "\n".join(self.shown_lines()))

    def _font(self) -> QFont:
        font = small_font(self.font()) if self._small else self.font()
        font.setBold(self._bold)
        return font

    def shown_lines(self) -> list[str]:
        metrics = QFontMetrics(self._font())
        texts = self._text, *self._shorter
        words = next((each for each in texts if metrics.horizontalAdvance(each) <= self.width()), texts[-1]).split()
        lines: list[str] = []
        while words:
            count = len(words)
            if len(lines) < self._lines - 1:
                while count > 1 and metrics.horizontalAdvance(" ".join(words[:count])) > self.width():
                    count -= 1
            lines.append(metrics.elidedText(" ".join(words[:count]), Qt.TextElideMode.ElideRight, self.width()))
            words = words[count:]
        return lines
