"""The window's bottom line."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QStatusBar

from layerloom.widgets.text import plain_tip

HINT = "Type on the canvas to add a layer. Scroll to zoom, and right-drag to pan. Ctrl+K finds any command."
_NEWS_MILLISECONDS = 30_000


class _Line(QLabel):
    """Plain text that ends in an ellipsis where the figures beside it leave too little room."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        room = self.rect().adjusted(4, 0, 0, 0)
        shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, room.width())
        with QPainter(self) as painter:
            painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, shown)


class StatusBar(QStatusBar):
    """Shows news for a while, then a hint. Unlike Qt's own messages, news outlasts a passing status tip."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizeGripEnabled(False)
        self.news = _Line(HINT)
        self.addWidget(self.news, 1)
        self._timer = QTimer(self, interval=_NEWS_MILLISECONDS, singleShot=True)
        self._timer.timeout.connect(self.forget)

    def say(self, message: str) -> None:
        self.clearMessage()
        self.news.setText(" ".join(message.split()))
        self.news.setToolTip(plain_tip(message))
        self._timer.start()

    def forget(self) -> None:
        self.news.setText(HINT)
        self.news.setToolTip("")
