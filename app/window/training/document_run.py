"""A run as the document sees it: where it began, how far it is, and putting its weights back."""

import time

from layerloom.app.window.document import Document
from layerloom.app.window.training.pace import Pace
from layerloom.app.window.training.run import Run
from layerloom.app.window.training.start import Start
from layerloom.app.window.training.wording import ending, explain
from layerloom.core.data.schema import Schema
from layerloom.core.errors import DivergedError
from layerloom.core.training.figures import Snapshot
from layerloom.core.weights import complete_weights
from layerloom.widgets.views.history import History
from layerloom.widgets.views.scene import Earlier, Subject

STORE_INTERVAL = 5.0  # seconds


class DocumentRun:
    """Weights go back by layer id, so they find their layers whatever was edited, deleted or undone meanwhile."""

    def __init__(self, document: Document, start: Start, history: History, *, paused: bool) -> None:
        self.start, self.history = start, history
        self.worker = Run(start.project, start.data, start.weights, paused=paused)
        self.pace = Pace()
        self._document = document
        self._stored_step = 0
        self._store_at = 0.0
        self._weights_before = self._known_weights = document.weights
        self._storing = False
        history.begin_run(start.project.training.epochs)

    def subject(self, snapshot: Snapshot, previous: Snapshot | None) -> Subject:
        start = self.start
        earlier = Earlier(previous.weights, snapshot.step - previous.step) if previous else None
        return Subject(start.analysis, snapshot.weights, start.project.training.seed, start.data, earlier)

    @property
    def overruled(self) -> set[str]:
        """The layers that something other than this run has given weights since it last stored its own."""
        if self._storing:
            return set()
        return {layer for layer, held in self._document.weights.items() if held is not self._known_weights.get(layer)}

    def collect_figures(self) -> bool:
        """Whether there were any."""
        figures = list(self.worker.take_figures())
        for progress in figures:
            self.pace.add(progress)
            self.history.add(progress, self.worker.steps_per_epoch)
        return bool(figures)

    def store_now_and_then(self) -> None:
        """So that the project shows as unsaved, and whatever saves it finds recent weights."""
        if time.monotonic() >= self._store_at:
            self.store(self.worker.sound)

    def store(self, snapshot: Snapshot) -> None:
        if snapshot.step > self._stored_step:
            self._write(snapshot, self.start.data.schema)

    def store_last(self) -> None:
        """Once the run has ended. If it diverged, this also takes back weights that were stored on the way there."""
        start, sound = self.start, self.worker.sound
        if not isinstance(self.worker.error, DivergedError):
            # Even if this step was stored: early stopping may since have put the best epoch's weights back.
            if self.worker.is_complete:
                self._write(self.worker.latest, start.data.schema)
            self.store(self.worker.latest)
            return
        self.history.was_taken_back = True
        if sound.step:
            self._write(sound, start.data.schema)
        elif self._stored_step:
            before = complete_weights(start.analysis, self._weights_before, start.project.training.seed)
            self._write(
                Snapshot(0, {layer: before[layer] for layer in self.worker.latest.weights}), start.project.schema
            )

    def _write(self, snapshot: Snapshot, schema: Schema | None) -> None:
        overruled = self.overruled
        self._stored_step, self._store_at = snapshot.step, time.monotonic() + STORE_INTERVAL
        weights = {layer: arrays for layer, arrays in snapshot.weights.items() if layer not in overruled}
        self._storing = True
        try:
            self._document.set_weights(weights, None if overruled else schema)
        finally:
            self._storing, self._known_weights = False, self._document.weights

    def outcome(self) -> str:
        """How the run ended, in a sentence or two."""
        worker, step = self.worker, self._stored_step
        kept = f"The weights from step {step:,} are kept." if step else "The weights are as they were."
        if worker.error is not None:
            return f"{explain(worker.error)} {kept}"
        if worker.is_complete:
            return ending(worker.epochs, self.start.project.training.epochs, worker.kept_epoch)
        return f"Stopped. {kept}"
