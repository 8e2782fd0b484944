"""Predicting a whole folder or table to a file, and the other slow writing that shows in its progress bar."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QMessageBox

from layerloom.app.window.dialogs import CANCEL, Role
from layerloom.app.window.training.wording import explain
from layerloom.core.data.dataset import DataProblem, DataRecipe
from layerloom.core.data.progress import CancelledError, Watch, report_progress, watched_by
from layerloom.core.detection.files import check_boxes_file
from layerloom.core.detection.judge import box_objective
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.predictions import Predictions, check_destination, refuse_to_overwrite, write_predictions
from layerloom.core.model import Model
from layerloom.core.prediction.for_files import detect_sources, predict_sources
from layerloom.core.wording import counted
from layerloom.widgets.data.state import without_folders
from layerloom.widgets.results.page import ResultsPage

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow

# What was done, and what is wrong with the samples.
Outcome: TypeAlias = tuple[str, Sequence[DataProblem]]

POLL_MS = 50
BOX_KINDS = {".csv": "CSV table", ".json": "COCO JSON"}
_FAILED = "No predictions were written."
_PROBLEMS_SHOWN = 5
_CLASSES_TALLIED = 3


class Predicting(QObject):
    """It uses the project's weights as they are when it starts, whatever the timeline shows."""

    message = Signal(str)
    changed = Signal()

    def __init__(self, window: "MainWindow", page: ResultsPage, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._dialogs, self._training = window.document, window.dialogs, window.training
        self._stage, self._bar = window.stage, page.predict_bar
        self._thread = ThreadPoolExecutor(1, "Predicting")
        self._job: tuple[Future[Outcome], str] | None = None
        self._watch = Watch()
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._look_in)
        page.predict_bar.cancel.clicked.connect(self._cancel)

    @property
    def is_busy(self) -> bool:
        return self._job is not None

    def choose_folder(self) -> None:
        if path := self._dialogs.choose_folder("Predict for a folder"):
            self.start([path])

    def choose_file(self) -> None:
        if path := self._dialogs.choose_file("Predict for a table or another file", "Any samples (*)"):
            self.start([path])

    def start(self, sources: Sequence[Path]) -> None:
        if self._says_it_is_busy():
            return
        self._training.sync_weights()
        model = self._document.model()
        try:
            boxes = box_objective(model.analysis.program().objectives)
            if not self._training.engine.is_ready:
                raise LayerloomError(self._training.engine.failure or "The engine isn't ready yet. Try again shortly.")
            if model.untrained_layers and not self._confirm_untrained(model):
                return
            name, kinds = f"{name_of(sources)} predictions", BOX_KINDS if boxes else {".csv": "CSV table"}
            if not (output := self._dialogs.choose_destination("Save the predictions", name, kinds)):
                return
            if boxes:
                check_boxes_file(output)
            else:
                check_destination(output, [node.name for node in model.analysis.outputs])
            refuse_to_overwrite(output, *sources, *model.files_in_use, *filter(None, [self._document.path]))
        except LayerloomError as error:
            self._dialogs.show_error(_FAILED, str(error))
            return
        if boxes:
            thresholds = self._stage.thresholds(boxes)
            overlap = None if thresholds.overlap == boxes.overlap else thresholds.overlap
            self.run(partial(_detect, model, sources, output, thresholds.confidence, overlap), _FAILED)
        else:
            self.run(partial(_predict, model, sources, output), _FAILED)

    def run(self, work: Callable[[], Outcome], failure: str) -> None:
        """`failure` says what is left if the work fails or is cancelled."""
        if self._says_it_is_busy():
            return
        self._watch = Watch()
        self._job = self._thread.submit(watched_by(self._watch)(work)), failure
        self._timer.start()
        self._show_state()

    def shutdown(self) -> None:
        self._timer.stop()
        self._cancel()
        self._thread.shutdown()
        self._job = None

    def _says_it_is_busy(self) -> bool:
        if self.is_busy:
            self.message.emit("Predictions are already being made. Wait for them, or cancel them.")
        return self.is_busy

    def _confirm_untrained(self, model: Model) -> bool:
        explanation = f"Not trained yet: {', '.join(model.untrained_layers)}. The predictions will mean little."
        answers = {"Predict anyway": Role.DestructiveRole, CANCEL: Role.RejectRole}
        return self._dialogs.ask("The network is untrained.", explanation, answers) != CANCEL

    def _cancel(self) -> None:
        self._watch.cancelled = True

    def _show_state(self) -> None:
        self._bar.show_busy(self.is_busy)
        self.changed.emit()

    def _look_in(self) -> None:
        if not self._job:
            return
        (future, failure), bar, watch = self._job, self._bar.progress, self._watch
        bar.setRange(0, 1000 if watch.total else 0)
        bar.setValue(1000 * watch.done // max(watch.total, 1))
        bar.setFormat(f"{watch.doing.partition(' ')[0]} %p%")
        if not future.done():
            return
        self._job = None
        self._timer.stop()
        self._show_state()
        try:
            self._report(*future.result())
        except CancelledError:
            self.message.emit(f"Cancelled. {failure}")
        except Exception as error:
            self._dialogs.show_error(failure, explain(error))

    def _report(self, done: str, problems: Sequence[DataProblem]) -> None:
        self.message.emit(done)
        if lines := [f"{problem.where}: {problem.message}" for problem in problems]:
            more = len(lines) > _PROBLEMS_SHOWN
            shown = [*lines[:_PROBLEMS_SHOWN], *([f"… and {len(lines) - _PROBLEMS_SHOWN:,} more."] * more)]
            details = "\n".join(lines) if more else ""
            self._dialogs.ask(done, "\n\n".join(shown), {"OK": Role.AcceptRole}, QMessageBox.Icon.Warning, details)


def name_of(sources: Sequence[Path]) -> str:
    """For the files that are made from them."""
    first = sources[0] if len(sources) == 1 else sources[0].parent
    return (first.name if first.is_dir() else first.stem) or "samples"


def _predict(model: Model, sources: Sequence[Path], output: Path) -> Outcome:
    predictions, problems = predict_sources(model, sources)
    report_progress("Writing")
    write_predictions(output, predictions)
    done = f"Wrote {counted(len(predictions.inputs), 'row')} of predictions{_tally(predictions)} to {output}."
    return done, _shortened(problems, sources)


def _tally(predictions: Predictions) -> str:
    """How often each class was the answer, if that is quick to read."""
    first, rows = next(iter(predictions.outputs)), range(len(predictions.inputs))
    if not 0 < len(classes := predictions.classes.get(first) or ()) <= _CLASSES_TALLIED:
        return ""
    answers = Counter(predictions.class_of(first, row) for row in rows)
    return f" ({', '.join(f'{answers[name]:,} “{name}”' for name in classes)})"


def _detect(model: Model, sources: Sequence[Path], output: Path, confidence: float, overlap: float | None) -> Outcome:
    detections = detect_sources(model, sources, confidence=confidence, overlap=overlap)
    report_progress("Writing")
    detections.save(output)
    return f"Wrote the boxes of {counted(len(detections), 'picture')} to {output}.", _shortened(
        detections.problems, sources
    )


def _shortened(problems: Sequence[DataProblem], sources: Sequence[Path]) -> list[DataProblem]:
    return [replace(each, where=without_folders(each.where, DataRecipe(str(sources[0])))) for each in problems]
