"""One run, on a thread of its own. There is no Qt here: the window looks in when it likes."""

import threading
import time
from collections import deque
from collections.abc import Iterator

from layerloom.core.arrays import Weights
from layerloom.core.data.dataset import Dataset
from layerloom.core.project import Project
from layerloom.core.training.figures import EpochFigures, Progress, Snapshot
from layerloom.core.training.trainer import Trainer

WATCHED_INTERVAL = 0.06  # seconds between snapshots for the views
UNWATCHED_INTERVAL = 2.0  # and between those that are only there to fall back on
SNAPSHOT_SHARE = 0.05  # of the worker's time, at most, so that a huge network is watched less often
BLOWN_UP = 10  # times the run's first loss


class Run:
    """Figures queue up until they are taken. `latest` is a one-slot mailbox.

    Weights blow up some steps before they stop being finite, so `sound` trails `latest`: it is the last snapshot
    from which training went on with a reasonable loss.
    """

    def __init__(self, project: Project, data: Dataset, weights: Weights, *, paused: bool = False) -> None:
        self.project, self.data = project, data
        self.latest = self.sound = Snapshot(0, weights)
        self.error: Exception | None = None
        self.is_watched = False
        self.is_complete = False
        self.epochs: tuple[EpochFigures, ...] = ()
        self.kept_epoch = 0  # like `epochs`, known once the run is complete
        self.steps_per_epoch = self.total_steps = 0  # known before the first figures arrive
        self._figures: deque[Progress] = deque()
        self._orders = threading.Condition()
        self._paused = paused
        self._steps_owed = 0
        self._stopping = self._snapshot_owed = self._resting = self._ended = False
        self._next_snapshot = self._highest_sound_loss = 0.0
        self._thread = threading.Thread(target=self._work, name="Training", daemon=True)

    @property
    def is_paused(self) -> bool:
        return self._paused

    @property
    def is_stopping(self) -> bool:
        return self._stopping

    @property
    def is_resting(self) -> bool:
        """Whether it has reported everything and will do nothing more until it is told to."""
        return self._resting

    @property
    def has_ended(self) -> bool:
        return self._ended

    def start(self) -> None:
        self._thread.start()

    def pause(self) -> None:
        with self._orders:
            self._paused = True

    def resume(self) -> None:
        with self._orders:
            self._paused, self._steps_owed = False, 0
            self._wake()

    def step(self) -> None:
        with self._orders:
            self._paused = True
            self._steps_owed += 1
            self._wake()

    def stop(self) -> None:
        with self._orders:
            self._stopping = True
            self._wake()

    def join(self) -> None:
        self._thread.join()

    def take_figures(self) -> Iterator[Progress]:
        for _ in range(len(self._figures)):
            yield self._figures.popleft()

    def fresh_snapshot(self, timeout: float) -> Snapshot:
        """Waits for the steps in hand to finish. If they take longer than `timeout`, it gives the snapshot before."""
        with self._orders:
            self._snapshot_owed = True
            self._orders.wait_for(lambda: not self._snapshot_owed or self._resting or self._ended, timeout)
        return self.latest

    def _wake(self) -> None:
        self._resting = False
        self._orders.notify_all()

    def _work(self) -> None:
        try:
            trainer = Trainer(self.project, self.data, self.latest.weights)
            try:
                self._train(trainer)
            finally:
                trainer.close()
        except Exception as error:  # whatever it is, the window must hear of it
            self.error = error
        finally:
            with self._orders:
                self._ended = True
                self._orders.notify_all()

    def _train(self, trainer: Trainer) -> None:
        self.steps_per_epoch, self.total_steps = trainer.steps_per_epoch, trainer.total_steps
        while not (trainer.finished or self._stopping):
            with self._orders:
                stepping = self._paused
                # An epoch's last step is seen through its validation, so that its figures show while paused.
                validating = len(trainer.epochs) < trainer.step // trainer.steps_per_epoch
                idle = stepping and not (self._steps_owed or validating)
            if idle:
                self._publish(trainer)
                self._rest()
                continue
            progress = trainer.advance(1 if stepping else None)
            self._figures.append(progress)
            self._vouch(progress)
            if stepping:
                with self._orders:
                    self._steps_owed = max(0, self._steps_owed - len(progress.losses))
            if self._snapshot_owed or self._snapshot_is_due():
                self._publish(trainer)
        self._publish(trainer)
        if trainer.finished:
            self.epochs, self.kept_epoch = tuple(trainer.epochs), trainer.kept_epoch
            if self.kept_epoch < len(self.epochs):  # the weights went back to an earlier epoch's, with no new step
                self.latest = trainer.snapshot()
        self.is_complete = trainer.finished

    def _vouch(self, progress: Progress) -> None:
        if len(progress.losses):
            if progress.first_step == 0:
                # A trained network's first loss may be tiny by chance, so the limit has a floor.
                self._highest_sound_loss = BLOWN_UP * max(float(progress.losses[0]), 1.0)
            if progress.losses.mean() <= self._highest_sound_loss:
                self.sound = self.latest

    def _rest(self) -> None:
        with self._orders:
            while self._paused and not (self._steps_owed or self._stopping):
                self._resting = True
                self._orders.notify_all()
                self._orders.wait()

    def _snapshot_is_due(self) -> bool:
        patience = 0 if self.is_watched else UNWATCHED_INTERVAL
        return time.monotonic() >= self._next_snapshot + patience

    def _publish(self, trainer: Trainer) -> None:
        if trainer.step != self.latest.step:
            began = time.monotonic()
            self.latest = trainer.snapshot()
            self._next_snapshot = began + max(WATCHED_INTERVAL, (time.monotonic() - began) / SNAPSHOT_SHARE)
        with self._orders:
            self._snapshot_owed = False
            self._orders.notify_all()
