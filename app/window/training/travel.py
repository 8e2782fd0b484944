"""Going back in time: which run the curves and the timeline show, and which of its moments the views do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

from PySide6.QtCore import QObject, QTimer, Signal

from layerloom.app.window.document import Document
from layerloom.app.window.stage import Stage
from layerloom.app.window.training.document_run import DocumentRun
from layerloom.app.window.training.errands import Errands
from layerloom.core.data.conform import conform
from layerloom.core.data.dataset import Dataset
from layerloom.core.errors import LayerloomError
from layerloom.core.graph.analysis import Analysis, analyse
from layerloom.core.project import Project
from layerloom.core.runs.reading import Run, RunRecord
from layerloom.core.runs.timeline import Timeline
from layerloom.widgets.runs.curves_dock import CurvesDock
from layerloom.widgets.runs.history import History
from layerloom.widgets.views.scene import Earlier, Subject

FRAME_MS = 200


@dataclass(eq=False)
class ShownRun:
    """A run that is read from disk has no data of its own, and borrows the document's."""

    project: Project
    analysis: Analysis
    timeline: Timeline
    history: History
    record: Callable[[], RunRecord]
    data: Dataset | None = None
    _borrowed: tuple[Dataset, Dataset | None] | None = None

    @classmethod
    def live(cls, run: DocumentRun) -> Self:
        start, recorder = run.start, run.recorder
        return cls(
            start.kept_project, start.analysis, recorder.timeline, run.history, lambda: recorder.record, start.data
        )

    @classmethod
    def read(cls, run: Run) -> Self:
        project, record = run.project(), run.record()
        return cls(project, analyse(project.graph, project.schema), run.timeline(), History.of_run(run), lambda: record)

    @property
    def best_step(self) -> int | None:
        best = self.timeline.best
        return best.step if best else self.record().best_step

    def subject(self, step: int, dataset: Dataset | None) -> Subject:
        """It reads files."""
        earlier = None
        if before := [each for each in self.timeline.steps if each < step]:
            try:
                earlier = Earlier(self.timeline.weights(before[-1]), step - before[-1])
            except LayerloomError:
                earlier = None
        data = self.data or (self._borrow(dataset) if dataset else None)
        return Subject(self.analysis, self.timeline.weights(step), self.project.training.seed, data, earlier)

    def _borrow(self, dataset: Dataset) -> Dataset | None:
        if self._borrowed is None or self._borrowed[0] is not dataset:
            schema = self.project.schema
            try:
                self._borrowed = dataset, conform(dataset, schema) if schema and schema != dataset.schema else dataset
            except LayerloomError:
                self._borrowed = dataset, None
        return self._borrowed[1]


class TimeTravel(QObject):
    """`step` is the moment that was asked for, or None for now. `returned` asks for the present to be shown again."""

    changed = Signal()
    returned = Signal()
    message = Signal(str)

    def __init__(self, document: Document, stage: Stage, curves: CurvesDock, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._stage, self._curves = document, stage, curves
        self.shown: ShownRun | None = None
        self.step: int | None = None
        self._errands = Errands("Timeline", self)
        self._errands.failed.connect(self._give_up)
        self._film = QTimer(self, interval=FRAME_MS)
        self._film.timeout.connect(self._next_frame)
        document.graph_changed.connect(lambda: self.go_to(None))
        document.dataset_changed.connect(self._fetch)

    @property
    def steps(self) -> Sequence[int]:
        return self.shown.timeline.steps if self.shown else ()

    @property
    def is_playing(self) -> bool:
        return self._film.isActive()

    def show_run(self, shown: ShownRun | None) -> None:
        self.shown, self._stage.moments = shown, shown.timeline if shown else None
        self._curves.show_history(shown.history if shown else History())
        self._film.stop()
        self._arrive(None)

    def go_to(self, step: int | None) -> None:
        if step != self.step or self.is_playing:
            self._film.stop()
            self._arrive(step)

    def go_back(self) -> None:
        if earlier := [each for each in self.steps if self.step is None or each < self.step]:
            self.go_to(earlier[-1])

    def go_forward(self) -> None:
        self.go_to(self._later())

    def toggle_film(self) -> None:
        if self.is_playing:
            self.go_to(self.step)
        elif self.steps:
            self._film.start()
            self._arrive(self.steps[0] if self._later() is None else self.step)

    def shutdown(self) -> None:
        self._film.stop()
        self._errands.shutdown()

    def _later(self) -> int | None:
        return next((each for each in self.steps if self.step is not None and each > self.step), None)

    def _next_frame(self) -> None:
        if not self._errands.is_busy:
            if (step := self._later()) is None:
                self._film.stop()
            self._arrive(step)

    def _arrive(self, step: int | None) -> None:
        self.step = step
        self._curves.show_place(self.shown.history.place_of(step) if self.shown and step is not None else None)
        if step is None:
            self.returned.emit()
        self._fetch()
        self.changed.emit()

    def _fetch(self) -> None:
        """One at a time, so that a quick drag skips moments and doesn't fall behind."""
        if self.shown and self.step is not None and not self._errands.is_busy:
            asked = self.shown, self.step, self._document.dataset
            self._errands.run(partial(ShownRun.subject, *asked), partial(self._show, asked))

    def _show(self, asked: tuple[ShownRun, int, Dataset | None], subject: Subject) -> None:
        if asked[0] is self.shown and self.step is not None:
            self._stage.show(subject, asked[1])
        if asked != (self.shown, self.step, self._document.dataset):
            self._fetch()

    def _give_up(self, reason: str) -> None:
        self.go_to(None)
        self.message.emit(f"That moment can't be shown. {reason}")
