"""The Qt application's life: its start, its safety nets and its end."""

import gc
import os
import sys
from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import QEvent, QMessageLogContext, QSize, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from layerloom.app.fault_log import Fault, FaultLog, logging_faults
from layerloom.app.window.alerts import tell_failure
from layerloom.app.window.garbage import GarbageCollector
from layerloom.app.window.heap import use_one_heap
from layerloom.app.window.main_window import MainWindow
from layerloom.app.window.safety.ending import end_safely
from layerloom.app.window.shell.preferences import restore_theme
from layerloom.app.window.system_check import explain_failure

FIRST_TEMPLATE = "lenet5"
WELCOME = "New here? Press Train to watch a small network learn to tell clothes apart."
_ROOMY = QSize(1600, 960)


def run_application(path: Path | None) -> int:
    use_one_heap()
    early: list[Fault] = []
    with logging_faults(early.append) as log:
        application = _start_qt(log)
        application.setApplicationName("Layerloom")
        application.setDesktopFileName("layerloom")
        application.setWindowIcon(QIcon(str(files("layerloom.resources") / "icon.svg")))
        collector = GarbageCollector(application)
        restore_theme()
        window = MainWindow()
        window.safety.faults.listen_to(log, early)
        end_safely(application, window)
        if path is None:
            window.files.new_from_template(FIRST_TEMPLATE)
            window.reveal("start")
            window.status.say(WELCOME)
        _show(window)
        QTimer.singleShot(0, lambda: _open_first(window, path))
        gc.freeze()  # what start-up made lasts, and would slow every full collection
        if status := application.exec():  # the system ended it, so nobody was asked about unsaved work
            window.training.shutdown()
            window.safety.flush()
            window.shutdown()
        window.deleteLater()
        application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        collector.stop()
        return status


def _start_qt(log: FaultLog) -> QApplication:
    complaints: list[str] = []

    def hear(kind: QtMsgType, context: QMessageLogContext, message: str) -> None:
        complaints.append(message)
        if kind == QtMsgType.QtFatalMsg:
            # Qt aborts as soon as this returns, so no exception could get out.
            log.write("\n".join(complaints))
            tell_failure(explain_failure("\n".join(complaints)))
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


def _open_first(window: MainWindow, path: Path | None) -> None:
    if path:
        window.files.open(path)
        if window.document.path is None:
            window.files.new()
    window.safety.recovery.offer_at_start()
