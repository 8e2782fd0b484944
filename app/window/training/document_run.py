"""A run as the document sees it: where it began, how far it is, how it is steered, and putting its weights back."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from layerloom.app.window.document import Document
from layerloom.app.window.training.pace import Pace
from layerloom.app.window.training.run import Worker
from layerloom.app.window.training.start import Start
from layerloom.app.window.training.wording import ending, explain, scores
from layerloom.core.cluster.errors import ClusterError
from layerloom.core.cluster.site import Site
from layerloom.core.data.schema import Schema
from layerloom.core.engine.devices import DeviceError
from layerloom.core.errors import LayerloomError
from layerloom.core.runs.recorder import Recorder
from layerloom.core.training.diagnosis import RolledBackError
from layerloom.core.training.figures import Progress, Snapshot, Steer
from layerloom.core.training.hints import Hint
from layerloom.core.training.steering import describe_steering, steer_of
from layerloom.core.weights import complete_weights
from layerloom.widgets.runs.history import History
from layerloom.widgets.views.scene import Earlier, Subject

STORE_INTERVAL = 5.0  # seconds


class DocumentRun:
    """Weights go back by layer id, so they find their layers whatever was edited, deleted or undone meanwhile."""

    def __init__(
        self, document: Document, start: Start, history: History, folders: Sequence[Path], *, paused: bool, site: Site
    ) -> None:
        self.start, self.history = start, history
        self.recorder = Recorder(start.kept_project, folders, start.origin)
        self.worker = Worker(start, self.recorder, paused=paused, site=site)
        self.pace = Pace(start.step)
        self._document = document
        self._stored_step = start.step
        self._store_at = 0.0
        self._weights_before = self._known_weights = document.weights
        self._storing = False
        self._wish = steer_of(start.project)
        self._wish = self._wanted()
        self._marked: tuple[Steer, ...] = ()
        if not start.resumed:
            history.begin_run(start.project.training.epochs)

    def subject(self, snapshot: Snapshot, previous: Snapshot | None) -> Subject:
        start, steps = self.start, snapshot.step - previous.step if previous else 0
        earlier = Earlier(previous.weights, steps) if previous and steps > 0 else None
        return Subject(start.analysis, snapshot.weights, start.project.training.seed, start.data, earlier)

    @property
    def overruled(self) -> set[str]:
        """The layers that something other than this run has given weights since it last stored its own."""
        if self._storing:
            return set()
        return {layer for layer, held in self._document.weights.items() if held is not self._known_weights.get(layer)}

    def follow_document(self) -> bool:
        """Steers the run as the document's settings say. Whether that changed anything."""
        wish, before = self._wanted(), self._wish
        if wish != before:
            self._wish = wish
            self.worker.steer(wish)
        return wish != before

    def _wanted(self) -> Steer:
        project = self._document.project
        frozen = set(self._wish.frozen)
        for node in self.start.analysis.network:
            if node.id in project.graph and (layer := project.graph.node(node.id).layer).kind == node.layer.kind:
                (frozen.add if layer.frozen else frozen.discard)(node.id)
        return Steer(0, project.training.learning_rate, project.training.clip, tuple(sorted(frozen)))

    def collect_reports(self) -> list[Hint | LayerloomError]:
        """Puts the figures in the history, and gives what else the worker has to say."""
        return list(self._collect())

    def _collect(self) -> Iterator[Hint | LayerloomError]:
        worker, history = self.worker, self.history
        for report in worker.take_reports():
            if isinstance(report, Progress):
                self.pace.add(report)
                history.add(report, worker.steps_per_epoch)
                continue
            if isinstance(report, RolledBackError):
                self.pace.step = report.good_step
                history.cut_back(report.good_step)
                self._take_back(worker.sound)
            yield report
        if (steering := worker.steering) is not self._marked and worker.steps_per_epoch:
            self._marked, history.steps_per_epoch = steering, worker.steps_per_epoch
            history.set_marks(describe_steering(self.start.project, steering))

    def store_now_and_then(self) -> None:
        """So that the project shows as unsaved, and whatever saves it finds recent weights."""
        if time.monotonic() >= self._store_at:
            self.store(self.worker.sound)

    def store(self, snapshot: Snapshot) -> None:
        if snapshot.step > self._stored_step:
            self._write(snapshot, self.start.data.schema)

    def store_last(self) -> None:
        # Even if this step was stored: early stopping may since have put the best epoch's weights back.
        if self.worker.is_complete:
            self._write(self.worker.latest, self.start.data.schema)
        self.store(self.worker.latest)
        self.history.may_go_on = self._stored_step > 0 or self.start.continues

    def _take_back(self, good: Snapshot) -> None:
        """Weights that were stored on the way to blowing up give way to the last good ones."""
        start = self.start
        if good.step:
            self._write(good, start.data.schema)
        elif self._stored_step:
            before = complete_weights(start.analysis, self._weights_before, start.project.training.seed)
            self._write(Snapshot(0, {layer: before[layer] for layer in good.weights}), start.project.schema)

    def _write(self, snapshot: Snapshot, schema: Schema | None) -> None:
        overruled = self.overruled
        self._stored_step, self._store_at = snapshot.step, time.monotonic() + STORE_INTERVAL
        weights = {layer: arrays for layer, arrays in snapshot.weights.items() if layer not in overruled}
        self._storing = True
        try:
            self._document.set_weights(weights, None if overruled else schema)
        finally:
            self._storing, self._known_weights = False, self._document.weights

    def final_score(self) -> str:
        """Empty unless the run reached its end."""
        kept = [epoch for epoch in self.worker.epochs if epoch.epoch == self.worker.kept_epoch]
        return scores(kept[0]) if kept and self.worker.is_complete and self.worker.error is None else ""

    def outcome(self) -> str:
        """How the run ended, in a sentence or two."""
        worker, step = self.worker, self._stored_step
        kept = f"The weights from step {step:,} are kept." if step else "The weights are as they were."
        if isinstance(worker.error, ClusterError | DeviceError) and step:
            return f"{worker.error} {kept} To go on, choose where to train, then Train ▸ Resume the last run."
        if worker.error is not None:
            return f"{explain(worker.error)} {kept}"
        if worker.is_complete:
            return ending(worker.epochs, self.start.project.training.epochs, worker.kept_epoch)
        return f"Stopped. {kept}"
