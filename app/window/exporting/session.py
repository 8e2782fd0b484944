"""What happens while the export dialog is open."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from layerloom.app.diagrams import DIAGRAM_KINDS, export_diagram
from layerloom.app.window.background import BackgroundJob
from layerloom.app.window.dialogs import CANCEL, Dialogs, Role
from layerloom.app.window.exporting.previews import choices, preview
from layerloom.app.window.training.wording import explain
from layerloom.core.data.progress import CancelledError, Watch, watched_by
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.exporting.destination import check_destinations
from layerloom.core.formats.exporting.proof import Check, FailedCheckError
from layerloom.core.formats.exports import FORMATS, ExportReport, export_model, format_for
from layerloom.core.model import Model
from layerloom.core.project import Budget
from layerloom.core.wording import list_all
from layerloom.widgets.exporting.dialog import ExportDialog, Mood, Preview

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow

_POLL_MS = 50
_MID_RUN = "Training had not finished, so these are the weights of that moment."

_Work = Callable[[bool], ExportReport]  # It takes whether to check.


class ExportSession(QObject):
    """Training goes on meanwhile. An export takes the weights of the moment at which its file is chosen."""

    message = Signal(str)

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self.dialog = ExportDialog(choices(), window)
        self._dialogs = Dialogs(self.dialog)
        self._previewing, self._exporting = BackgroundJob(self), BackgroundJob(self)
        self._watch = Watch()
        self._name, self._budget = "", Budget()
        self._waiting: Path | None = None  # for the engine
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._look_in)
        self.dialog.choice_changed.connect(self._choose)
        self.dialog.export_wanted.connect(self._ask_where)
        self.dialog.cancel_wanted.connect(self._cancel)

    def open(self, suffix: str | None) -> None:
        """With no suffix it shows the last format, or C for a project whose budget is new to it."""
        budget = self._window.document.project.budget
        if budget not in (self._budget, Budget()):
            suffix = suffix or ".c"
        self._budget = budget
        self._name = self._window.document.name
        self._window.training.sync_weights()
        self.dialog.int8.setChecked(budget.int8)
        self.dialog.choose(suffix or self.dialog.choice.suffix)
        self.dialog.show_preview(Preview())
        self._choose()
        self.dialog.open()
        self.dialog.formats.setFocus()

    def shutdown(self) -> None:
        self._watch.cancelled = True
        self._timer.stop()
        self._previewing.abandon()
        self._exporting.abandon()
        self.dialog.hide()

    def _model(self) -> Model:
        """Trained weights keep their own preprocessing. With none, the data's applies if it fits."""
        document = self._window.document
        model, is_diagram = document.model(), self.dialog.choice.suffix in DIAGRAM_KINDS
        takes_data = not (model.weights or model.project.keeps_scaling or document.analysis.errors)
        if document.dataset and (is_diagram or takes_data):
            return replace(model, project=replace(model.project, schema=document.dataset.schema))
        return model

    def _choose(self) -> None:
        self.dialog.show_outcome("")
        self._refresh()

    def _refresh(self) -> None:
        self.dialog.export_button.setEnabled(False)
        self.dialog.obstacles.hide()
        path = Path(self._name.replace("/", "_") + self.dialog.choice.suffix)
        self._previewing.start(partial(preview, self._model(), path, self.dialog.wants_int8), self._show_preview)

    def _show_preview(self, made: Future[Preview]) -> None:
        error = made.exception()
        self.dialog.show_preview(Preview(obstacles=explain(error)) if isinstance(error, Exception) else made.result())

    def _ask_where(self) -> None:
        choice, self._dialogs.folder = self.dialog.choice, self._window.dialogs.folder
        path = self._dialogs.choose_destination(f"Export as {choice.title}", self._name, {choice.suffix: choice.title})
        self._window.dialogs.folder = self._dialogs.folder
        if path is None:
            return
        files = (path,) if choice.suffix in DIAGRAM_KINDS else FORMATS[choice.suffix].files(path)
        model, project = self._model(), self._window.document.path
        try:
            check_destinations(files, (*model.files_in_use, *([project] if project else [])))
            if choice.suffix in DIAGRAM_KINDS:
                export_diagram(path, model)
                self._report(path, [f"Wrote {path}."], None)
            elif self._may_replace(files[1:]):
                self._watch, self._waiting = Watch("Starting the engine"), path
                self._window.training.engine.start()
                self._timer.start()
                self._look_in()
        except LayerloomError as error:
            self.dialog.show_outcome(str(error), "bad")

    def _may_replace(self, beside: tuple[Path, ...]) -> bool:
        """The file dialog has asked about the main file only."""
        there = [f"“{each.name}”" for each in beside if each.exists()]
        if not there:
            return True
        question = f"{list_all(there)} already exist{'s' * (len(there) == 1)}."
        explanation = f"This format writes {'it' if len(there) == 1 else 'them'} too, beside the file that you chose."
        answers = {"Replace": Role.DestructiveRole, CANCEL: Role.RejectRole}
        return self._dialogs.ask(question, explanation, answers) != CANCEL

    def _look_in(self) -> None:
        engine, watch = self._window.training.engine, self._watch
        if self._waiting and (engine.is_ready or engine.failure):
            path, self._waiting = self._waiting, None
            self._start(path, check=engine.is_ready)
        self.dialog.show_progress("Cancelling…" if watch.cancelled else f"{watch.doing}…", watch.done, watch.total)

    def _start(self, path: Path, check: bool) -> None:
        self._window.training.sync_weights()
        model, dataset, int8, watch = self._model(), self._window.document.dataset, self.dialog.wants_int8, self._watch
        notes = (_MID_RUN,) if self._window.training.run and not format_for(path).graph_alone else ()

        def work(check: bool) -> ExportReport:
            with watched_by(watch):
                report = export_model(model, path, int8=int8, data=(lambda: dataset) if dataset else None, check=check)
            return replace(report, notes=(*report.notes, *notes))

        self._exporting.start(partial(work, check), partial(self._finish, path, work))

    def _offer_anyway(self, path: Path, work: _Work, failed: Check) -> None:
        self._stop(f"{path} was not written. {failed.message}", "bad")
        answers = {"Write it anyway": Role.DestructiveRole, CANCEL: Role.RejectRole}
        if self._dialogs.ask("The export failed its check, and was not written.", failed.message, answers) != CANCEL:
            self._timer.start()
            self._look_in()
            self._exporting.start(lambda: replace(work(False), check=failed), partial(self._finish, path, work))

    def _cancel(self) -> None:
        self._watch.cancelled = True
        if self._waiting:
            self._waiting = None
            self._stop("Cancelled. Nothing was written.")

    def _finish(self, path: Path, work: _Work, done: Future[ExportReport]) -> None:
        error = done.exception()
        if isinstance(error, CancelledError):
            self._stop("Cancelled. Nothing was written.")
        elif isinstance(error, FailedCheckError):
            self._offer_anyway(path, work, error.check)
        elif isinstance(error, Exception):
            self._stop(explain(error), "bad")
        else:
            self._report(path, done.result().sentences(), done.result().check.passed)

    def _report(self, path: Path, sentences: list[str], passed: bool | None) -> None:
        self._stop("\n".join(sentences), "plain" if passed is None else "good" if passed else "bad")
        self.message.emit(f"Exported {path}{', but it failed its check' * (passed is False)}.")
        self._name = path.stem
        self._refresh()

    def _stop(self, text: str, mood: Mood = "plain") -> None:
        self._timer.stop()
        self.dialog.show_outcome(text, mood)
