"""The whole screen, in large type, for a projector."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication, QMainWindow

from layerloom.widgets.theme import themes

_ENLARGED = 1.35


class Presentation:
    def __init__(self, window: QMainWindow) -> None:
        self._window = window
        self._before: tuple[QFont, Qt.WindowState] | None = None

    @property
    def is_on(self) -> bool:
        return self._before is not None

    def begin(self) -> None:
        font = QApplication.font()
        self._before = QFont(font), self._window.windowState()
        font.setPointSizeF(font.pointSizeF() * _ENLARGED)
        themes().set_font(font)
        self._window.showFullScreen()

    def end(self) -> None:
        if self._before:
            (font, state), self._before = self._before, None
            themes().set_font(font)
            self._window.setWindowState(state)
