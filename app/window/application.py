"""The Qt application's life: its start, its safety nets and its end."""

import gc
import os
import signal
import sys
import traceback
from importlib.resources import files
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QEvent, QMessageLogContext, QSize, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from layerloom.app.window.garbage import GarbageCollector
from layerloom.app.window.main_window import MainWindow
from layerloom.app.window.shell.preferences import restore_theme
from layerloom.app.window.system_check import explain_failure

FIRST_TEMPLATE = "lenet5"
WELCOME = "New here? Press Train to watch a small network learn to tell clothes apart."
_ROOMY = QSize(1600, 960)


def run_application(path: Path | None) -> int:
    application = _start_qt()
    application.setApplicationName("Layerloom")
    application.setDesktopFileName("layerloom")
    application.setWindowIcon(QIcon(str(files("layerloom.resources") / "icon.svg")))
    collector = GarbageCollector(application)
    restore_theme()
    window = MainWindow()
    sys.excepthook = FaultReporter(window)
    # Ctrl-C in the terminal asks about unsaved work, as closing does. The collector's timer lets Python notice it.
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))
    if path is None:
        window.files.new_from_template(FIRST_TEMPLATE)
        window.reveal("start")
        window.status.say(WELCOME)
    _show(window)
    if path is not None:
        QTimer.singleShot(0, lambda: _open_first(window, path))
    gc.freeze()  # what start-up made lasts, and would slow every full collection
    status = application.exec()
    sys.excepthook = sys.__excepthook__
    window.deleteLater()
    application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    collector.stop()
    return status


class FaultReporter:
    """Shows an unexpected exception once, and leaves the window open so that the work can be saved."""

    def __init__(self, window: MainWindow) -> None:
        self._window = window
        self._seen: set[str] = set()

    def __call__(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        details = "".join(traceback.format_exception(kind, error, trace))
        if details not in self._seen:
            self._seen.add(details)
            sys.__excepthook__(kind, error, trace)
            message = f"{kind.__name__}: {error}\n\nYour project is still open. To be safe, save it under a new name."
            # Later, since the fault may have come in the middle of painting.
            QTimer.singleShot(
                0, self._window, lambda: self._window.dialogs.show_error("Layerloom met a fault.", message, details)
            )


def _start_qt() -> QApplication:
    complaints: list[str] = []

    def hear(kind: QtMsgType, context: QMessageLogContext, message: str) -> None:
        complaints.append(message)
        if kind == QtMsgType.QtFatalMsg:
            # Qt aborts as soon as this returns, so no exception could get out.
            print(explain_failure("\n".join(complaints)), file=sys.stderr, flush=True)
            os._exit(1)

    qInstallMessageHandler(hear)
    application = QApplication(["layerloom"])
    qInstallMessageHandler(None)
    for complaint in complaints:
        print(complaint, file=sys.stderr)
    return application


def _show(window: MainWindow) -> None:
    room = window.screen().availableSize()
    window.resize(room.boundedTo(_ROOMY))
    if room.width() > _ROOMY.width() and room.height() > _ROOMY.height():
        window.show()
    else:
        window.showMaximized()


def _open_first(window: MainWindow, path: Path) -> None:
    window.files.open(path)
    if window.document.path is None:
        window.files.new()
