"""A view's title, which opens the menu of what else it can show."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QCursor, QFont, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QToolButton

from layerloom.widgets.text import plain_tip
from layerloom.widgets.theme import current_theme, icon

PADDING, ARROW = 4, 16


class TitleButton(QToolButton):
    """Its text is plain, and is shortened to fit."""

    def __init__(self) -> None:
        super().__init__()
        self._text = self._short = ""
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)

    def text(self) -> str:
        return self._text

    def set_text(self, text: str, short: str = "") -> None:
        """`short` stands in where there is no room for `text`."""
        if text != self._text:
            self._text, self._short = text, short or text
            self.setAccessibleName(text)
            self.setToolTip(plain_tip(text, "Click to choose what this view shows."))
            self.updateGeometry()
            self.update()

    def sizeHint(self) -> QSize:
        metrics = QFontMetrics(self._font())
        return QSize(metrics.horizontalAdvance(self._text) + ARROW + 2 * PADDING + 2, metrics.height() + 6)

    def minimumSizeHint(self) -> QSize:
        return QSize(3 * ARROW, self.sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, words = current_theme(), self.rect().adjusted(PADDING, 0, -ARROW - PADDING, 0)
        with QPainter(self) as painter:
            # Qt sends no leave event if the pointer left while the menu was open.
            is_pointed_at = self.underMouse() and self.rect().contains(self.mapFromGlobal(QCursor.pos()))
            if is_pointed_at or self.hasFocus() or self.isDown():
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(theme.hover))
                painter.drawRoundedRect(self.rect(), 5, 5)
            painter.setFont(self._font())
            painter.setPen(QColor(theme.text))
            fits = painter.fontMetrics().horizontalAdvance(self._text) <= words.width()
            text = painter.fontMetrics().elidedText(
                self._text if fits else self._short, Qt.TextElideMode.ElideRight, words.width()
            )
            painter.drawText(words, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)
            end = words.left() + painter.fontMetrics().horizontalAdvance(text)
            icon("mdi6.chevron-down", "accent").paint(painter, end + 2, 0, ARROW, self.height())

    def _font(self) -> QFont:
        font = self.font()
        font.setBold(True)
        return font
