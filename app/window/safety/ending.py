"""What the window does when something other than the user ends it."""

import os
import signal
import threading
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from layerloom.app.window.shell.toolbar import enter_typing

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow

_PATIENCE = 30.0  # seconds, after which a window that hangs ends all the same
_ENDED_BY_SIGNAL = 128  # plus its number, as shells report it


def end_safely(application: QApplication, window: "MainWindow") -> None:
    """Python notices a signal only while it runs, which the garbage collector's timer sees to."""

    def flush() -> None:
        enter_typing()
        window.safety.flush()

    def end(status: int) -> None:
        try:
            flush()
        finally:
            application.exit(status)  # unlike quitting, it asks nothing, and ends any open dialog

    def terminate(number: int, frame: object) -> None:
        watchdog = threading.Timer(_PATIENCE, os._exit, [_ENDED_BY_SIGNAL + number])
        watchdog.daemon = True
        watchdog.start()
        QTimer.singleShot(0, window, lambda: end(_ENDED_BY_SIGNAL + number))

    application.commitDataRequest.connect(flush)  # the user is logging out
    # Ctrl-C in the terminal asks about unsaved work, as closing does.
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))
    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), terminate)
