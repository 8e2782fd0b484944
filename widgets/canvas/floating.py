"""A small panel that floats over the canvas, with a line of help or a refusal at its foot."""

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QFrame, QVBoxLayout, QWidget

from layerloom.widgets.text import plain_label

_INSET = 4


class Floating(QFrame):
    """It lies as near to `corner` as leaves it wholly on the canvas."""

    def __init__(self, canvas: QWidget, *parts: QWidget) -> None:
        super().__init__(canvas)
        self.canvas, self.corner, self.footer = canvas, QPoint(), plain_label()
        self.setProperty("role", "popup")
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(5, 5, 5, 5)
        self._column.setSpacing(4)
        for part in (*parts, self.footer):
            self._column.addWidget(part)
        self.hide()

    def say(self, text: str, role: str, width: int) -> None:
        self.footer.setText(text)
        if self.footer.property("role") != role:
            self.footer.setProperty("role", role)
            self.footer.style().polish(self.footer)
        self._column.invalidate()
        self.resize(width, self._column.totalHeightForWidth(width))
        x = min(self.corner.x(), self.canvas.width() - self.width() - _INSET)
        y = min(self.corner.y(), self.canvas.height() - self.height() - _INSET)
        self.move(max(x, _INSET), max(y, _INSET))
