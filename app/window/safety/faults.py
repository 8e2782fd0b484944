"""Telling the user of unexpected errors, with no storm of dialogs."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QFontDatabase, QTextCursor
from PySide6.QtWidgets import QApplication, QDialog, QDialogButtonBox, QMessageBox, QPlainTextEdit, QVBoxLayout, QWidget

from layerloom.app.fault_log import Fault, FaultLog, usual_log
from layerloom.widgets.text import plain_label

QUIET_SECONDS = 30.0  # after a dialog is closed, new faults get only a line in the status bar
_MOST_SHOWN_BYTES = 200_000


class DetailsDialog(QDialog):
    """Text to pass on to a developer."""

    def __init__(self, title: str, explanation: str, details: str, log: Path | None, parent: QWidget) -> None:
        super().__init__(parent, modal=True)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.explanation = plain_label(explanation)
        self.details = QPlainTextEdit(details, readOnly=True)
        self.details.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.details.setAccessibleName("Details")
        self.details.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.where = plain_label(f"The log is {log}" if log else "No log could be written.", "muted")
        self.where.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        self.copy = buttons.addButton("Copy", QDialogButtonBox.ButtonRole.ActionRole)
        self.copy.clicked.connect(self._copy)
        if log and log.parent.is_dir():
            folder = buttons.addButton("Open the log's folder", QDialogButtonBox.ButtonRole.ActionRole)
            folder.clicked.connect(lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(log.parent)))
        column = QVBoxLayout(self)
        column.setSpacing(10)
        for widget in (self.explanation, self.details, self.where, buttons):
            column.addWidget(widget)
        buttons.button(QDialogButtonBox.StandardButton.Close).setDefault(True)
        self.resize(720, 460)

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.details.toPlainText())
        self.copy.setText("Copied")


class Faults(QObject):
    """It does nothing until it listens to a log. `protect` is called before the user is told."""

    message = Signal(str)

    def __init__(self, window: QWidget, protect: Callable[[], object], parent: QObject) -> None:
        super().__init__(parent)
        self._window, self._protect = window, protect
        self._log: FaultLog | None = None
        self._news: deque[Fault] = deque()
        self._untold: list[Fault] = []
        self._quiet_until = 0.0
        self.dialog: DetailsDialog | None = None
        # A fault may come on any thread, or in the middle of painting, so it is only queued there.
        self._timer = QTimer(self, interval=250)
        self._timer.timeout.connect(self._look_in)

    def listen_to(self, log: FaultLog, earlier: Iterable[Fault] = ()) -> None:
        self._log, log.tell = log, self._news.append
        self._news.extend(earlier)
        self._timer.start()

    def show_log(self) -> None:
        path, text = self._log.path if self._log else usual_log(), ""
        if path:
            with suppress(OSError), path.open("rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - _MOST_SHOWN_BYTES))
                text = file.read().decode(errors="replace").lstrip()  # its empty last lines clear the scroll bar
        explanation = "Errors and crashes are noted here, newest last. Nothing is sent anywhere."
        dialog = DetailsDialog("The log", explanation, text or "Nothing has gone wrong so far.", path, self._window)
        dialog.show()
        dialog.details.moveCursor(QTextCursor.MoveOperation.End)

    def shutdown(self) -> None:
        self._timer.stop()

    def _look_in(self) -> None:
        if self._news:
            self._untold += [self._news.popleft() for _ in range(len(self._news))]
            self._protect()
        is_asking = isinstance(QApplication.activeModalWidget(), QMessageBox) or QApplication.activePopupWidget()
        if self._untold and not is_asking:
            faults, self._untold = self._untold, []
            self._tell(faults)

    def _tell(self, faults: list[Fault]) -> None:
        details = "\n".join(fault.details for fault in faults)
        if self.dialog:
            self.dialog.details.appendPlainText(details)
        elif time.monotonic() < self._quiet_until:
            self.message.emit(f"Another unexpected error: {faults[-1].summary}. Help ▸ Show the log has the details.")
        else:
            explanation = (
                f"Layerloom met an error of its own: {faults[0].summary}\n\n"
                "Your work is still open, and you can go on. If anything looks wrong, save it under a new name and "
                "start Layerloom again. To report the error, copy these details."
            )
            log = self._log.path if self._log else None
            self.dialog = DetailsDialog("Something went wrong", explanation, details, log, self._window)
            self.dialog.finished.connect(self._closed)
            self.dialog.show()

    def _closed(self) -> None:
        self.dialog, self._quiet_until = None, time.monotonic() + QUIET_SECONDS
