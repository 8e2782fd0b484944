"""The whole screen, in large type, for a projector."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication, QMainWindow

from layerloom.widgets.theme import themes

_ENLARGED = 1.35
_SETTLING_MS = 1000  # for the desktop to give the window its new size


class Presentation(QObject):
    """`resized` says that the window has taken the size that beginning or ending asked for."""

    resized = Signal()

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._before: tuple[QFont, Qt.WindowState] | None = None
        self._settling = QTimer(self, singleShot=True, interval=_SETTLING_MS)
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._settling.timeout.connect(self._stop_watching)
        self._soon.timeout.connect(self.resized)

    @property
    def is_on(self) -> bool:
        return self._before is not None

    def begin(self) -> None:
        font = QApplication.font()
        self._before = QFont(font), self._window.windowState()
        font.setPointSizeF(font.pointSizeF() * _ENLARGED)
        self._change(font, Qt.WindowState.WindowFullScreen)

    def end(self) -> None:
        if self._before:
            before, self._before = self._before, None
            self._change(*before)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._soon.start()
        return False

    def _change(self, font: QFont, state: Qt.WindowState) -> None:
        themes().set_font(font)
        self._window.installEventFilter(self)
        self._settling.start()
        self._soon.start()
        self._window.setWindowState(state)

    def _stop_watching(self) -> None:
        self._window.removeEventFilter(self)
