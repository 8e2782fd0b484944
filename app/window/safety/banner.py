"""A line across the top of the window, for a question that can wait."""

from collections.abc import Callable, Mapping

from PySide6.QtWidgets import QHBoxLayout, QLabel, QPushButton, QToolBar, QWidget

from layerloom.widgets.text import plain_label
from layerloom.widgets.theme import icon, themes


class Banner(QToolBar):
    """`answers` has each button's tooltip and action, by its text."""

    def __init__(self, title: str, answers: Mapping[str, tuple[str, Callable[[], object]]]) -> None:
        super().__init__(title, movable=False)
        self.setObjectName("banner")
        self.label, self._sign, line = plain_label(), QLabel(), QWidget()
        row = QHBoxLayout(line)
        row.setContentsMargins(6, 0, 6, 0)
        row.addWidget(self._sign)
        row.addWidget(self.label, 1)
        self.buttons = {text: QPushButton(text) for text in answers}
        for text, (tip, act) in answers.items():
            self.buttons[text].setToolTip(tip)
            self.buttons[text].clicked.connect(lambda _=False, act=act: act())
            row.addWidget(self.buttons[text])
        self.addWidget(line)
        themes().changed.connect(self._paint_sign)
        self._paint_sign()

    def _paint_sign(self) -> None:
        self._sign.setPixmap(icon("mdi6.file-alert-outline", "advice").pixmap(22))
