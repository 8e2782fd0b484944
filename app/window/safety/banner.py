"""A question that can wait, at the top of the page."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QFrame, QHBoxLayout, QMainWindow, QPushButton

from layerloom.widgets.text import plain_label

_MARGIN, _WIDEST = 8, 900


class Banner(QFrame):
    """It lies over the page, since a small screen has no room to spare. `answers` has tooltips and actions by text."""

    def __init__(self, answers: Mapping[str, tuple[str, Callable[[], object]]], window: QMainWindow) -> None:
        super().__init__(window)
        self._page = window.centralWidget() or window
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.setAutoFillBackground(True)
        self.label = plain_label(role="advice")
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(6, 6, 6, 6)
        self._row.addWidget(self.label, 1)
        self.buttons = {text: QPushButton(text) for text in answers}
        for text, (tip, act) in answers.items():
            self.buttons[text].setToolTip(tip)
            self.buttons[text].clicked.connect(lambda _=False, act=act: act())
            self._row.addWidget(self.buttons[text])
        self._page.installEventFilter(self)

    def ask(self, question: str) -> None:
        self.label.setText(question)
        self.show()
        self.raise_()
        self._place()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Move):
            self._place()
        return False

    def _place(self) -> None:
        page = self._page.geometry()
        width = min(page.width() - 2 * _MARGIN, _WIDEST)
        height = self._row.totalHeightForWidth(width)
        self.setGeometry(page.center().x() - width // 2, page.top() + _MARGIN, width, height)
