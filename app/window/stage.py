"""Which network, at which moment and for which sample, every view shows."""

from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from layerloom.app.window.document import Document
from layerloom.app.window.training.start import data_for
from layerloom.core.data.dataset import Split
from layerloom.core.detection.thresholds import Thresholds, Tried, thresholds_of
from layerloom.core.looking.over_time import Moments
from layerloom.core.program.boxes.objective import BoxObjective
from layerloom.widgets.views.scene import Subject


@dataclass(frozen=True, eq=False)
class Sample:
    """`split.rows[index]`. A split that the user made up has no targets, and a `title` that says what it is."""

    split: Split
    index: int
    title: str = ""


class Stage(QObject):
    """Views read it when `changed` says so. `sample` is None while the views browse the subject's own samples.

    `tried` holds a confidence and overlap that stand in for a detector's own.
    """

    changed = Signal()

    def __init__(self, document: Document, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._document = document
        self._shown: Subject | None = None
        self._watchers: set[object] = set()
        self.step: int | None = None
        self.is_live = False
        self.moments: Moments | None = None
        self.sample: Sample | None = None
        self.tried: Tried | None = None
        document.replaced.connect(self.stop_trying)
        document.dataset_changed.connect(self._forget_sample)
        for signal in (document.project_changed, document.analysis_changed, document.weights_changed):
            signal.connect(self.changed)

    @property
    def subject(self) -> Subject:
        document = self._document
        if self._shown:
            return self._shown
        project, data = document.project, data_for(document, document.weights)
        return Subject(document.analysis, document.weights, project.training.seed, data, remembered=project.schema)

    @property
    def shows_document(self) -> bool:
        return self._shown is None

    @property
    def is_watched(self) -> bool:
        """Whether a run's snapshots are of use to anyone."""
        return bool(self._watchers)

    def watch(self, watcher: object, watching: bool) -> None:
        (self._watchers.add if watching else self._watchers.discard)(watcher)

    def show(self, subject: Subject | None, step: int | None = None, *, live: bool = False) -> None:
        """A moment of a run, or with None the document. It is `live` if the next will follow by itself."""
        self._shown, self.step, self.is_live = subject, step, live
        self.changed.emit()

    def show_sample(self, sample: Sample | None) -> None:
        self.sample = sample
        self.changed.emit()

    def thresholds(self, objective: BoxObjective) -> Thresholds:
        return thresholds_of(self._document.project.graph, objective, self.tried)

    def try_thresholds(self, objective: BoxObjective, chosen: Thresholds) -> None:
        self.tried = Tried(objective.layer, thresholds_of(self._document.project.graph, objective), chosen)
        self.changed.emit()

    def stop_trying(self) -> None:
        if self.tried:
            self.tried = None
            self.changed.emit()

    def _forget_sample(self) -> None:
        self.show_sample(None)
