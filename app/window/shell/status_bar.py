"""The window's bottom line."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QStatusBar

from layerloom.widgets.text import plain_label, plain_tip

HINT = "Type on the canvas to add a layer. Scroll to zoom, and right-drag to pan. Ctrl+K finds any command."
_NEWS_MILLISECONDS = 30_000


class StatusBar(QStatusBar):
    """Shows news for a while, then a hint. Unlike Qt's own messages, news outlasts a passing status tip."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizeGripEnabled(False)
        self.news = plain_label(HINT)
        self.news.setWordWrap(False)
        self.news.setIndent(4)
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
