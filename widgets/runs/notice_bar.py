"""A few lines of advice that can be put away, with a button that follows it."""

from collections.abc import Callable

from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QWidget

from layerloom.widgets.buttons import tool_button
from layerloom.widgets.theme import current_theme
from layerloom.widgets.views.labels import LiveLabel


class NoticeBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.label = LiveLabel(lines=4, small=True)
        self.button = QPushButton()
        self.button.setProperty("role", "primary")
        self.button.clicked.connect(self._follow)
        self.dismiss = tool_button("Dismiss", "Put this away", "close", bare=True)
        self.dismiss.clicked.connect(self.clear)
        self._action: Callable[[], object] | None = None
        self._row = row = QHBoxLayout(self)
        row.setContentsMargins(10, 2, 2, 2)
        row.setSpacing(4)
        row.addWidget(self.label, 1)
        row.addWidget(self.button)
        row.addWidget(self.dismiss)
        self.hide()

    def say(self, text: str, offer: str = "", action: Callable[[], object] | None = None) -> None:
        self._action = action
        self.label.set_text(text)
        self.button.setText(offer)
        self.button.setVisible(action is not None)
        self.setVisible(bool(text))
        self._fit()

    def clear(self) -> None:
        self.say("")

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(current_theme().advice_fill))
            painter.fillRect(0, 0, 3, self.height(), QColor(current_theme().advice))

    def _fit(self) -> None:
        self._row.activate()
        self.label.fit_height()

    def _follow(self) -> None:
        action = self._action
        self.clear()
        if action:
            action()
