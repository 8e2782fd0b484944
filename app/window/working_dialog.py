"""A dialog that reads files in the background, and goes ahead only once that has gone well."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPushButton, QVBoxLayout, QWidget

from layerloom.app.window.background import BackgroundJob
from layerloom.app.window.training.wording import explain
from layerloom.core.data.progress import watched_by
from layerloom.widgets.text import plain_label
from layerloom.widgets.transfer.progress import WatchBar

Result = TypeVar("Result")


class WorkingDialog(QDialog):
    """Closing it cancels the work. `refresh` is called whenever work begins or ends."""

    def __init__(self, title: str, go_ahead: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self._job = BackgroundJob(self)
        self.column = QVBoxLayout(self)
        self.progress, self.failure = WatchBar(), plain_label(role="error")
        self.go_button, self.cancel_button = (
            QPushButton(go_ahead, default=True),
            QPushButton("Cancel", autoDefault=False),
        )
        self.go_button.setProperty("role", "primary")
        self.buttons = QDialogButtonBox()
        self.buttons.addButton(self.go_button, QDialogButtonBox.ButtonRole.AcceptRole)
        self.buttons.addButton(self.cancel_button, QDialogButtonBox.ButtonRole.RejectRole)
        self.cancel_button.clicked.connect(self.reject)
        self.finished.connect(self._job.abandon)
        self.finished.connect(self.progress.end)

    def refresh(self) -> None:
        raise NotImplementedError

    def work(self, doing: str, task: Callable[[], Result], then: Callable[[Result], None]) -> None:
        watch = self.progress.begin(doing)

        def finish(outcome: Future[Result]) -> None:
            self.progress.end()
            try:
                result = outcome.result()
            except Exception as error:
                self.show_failure(explain(error))
            else:
                then(result)
            self.refresh()

        self.show_failure("")
        self._job.start(watched_by(watch)(task), finish)
        self.refresh()

    def show_failure(self, text: str) -> None:
        self.failure.setText(text)
        self.failure.setVisible(bool(text))
        if text:  # Qt doesn't enlarge a window for text that wraps
            self.column.activate()
            self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))
