"""One run, on a thread of its own. There is no Qt here: the window looks in when it likes."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from layerloom.app.window.training.start import Start
from layerloom.core.arrays import Weights
from layerloom.core.cluster.errors import ClusterError, StoppedError
from layerloom.core.cluster.site import HERE, Site
from layerloom.core.cluster.status import WorkerStatus
from layerloom.core.engine.devices import DeviceError, compile_for
from layerloom.core.errors import LayerloomError
from layerloom.core.runs.recorder import Recorder
from layerloom.core.training.diagnosis import RolledBackError
from layerloom.core.training.figures import EpochFigures, Progress, Snapshot, Steer
from layerloom.core.training.hints import Hint
from layerloom.core.training.session import Session
from layerloom.core.training.trainer import Trainer

UNWATCHED_INTERVAL = 2.0  # seconds between snapshots that no view asked for, which are there to fall back on
HELD_UP_SECONDS = 3.0
SNAPSHOT_SHARE = 0.05  # of the worker's time, at most, so that a huge network is watched less often

SLOW_SECONDS = 60.0  # that a whole run takes in slow motion, unless it is slower anyway
SLOW_STRIDES = 600
LONGEST_STRIDE = 0.25  # seconds, so that a run of a few steps still answers at once
Report: TypeAlias = Progress | Hint | LayerloomError  # the last is a roll-back, or steering that was refused


class Worker:
    """Reports queue up until they are taken. `latest` is a one-slot mailbox.

    Weights blow up some steps before they stop being finite, so `sound` trails `latest`: it is the last snapshot
    from which training went on with a reasonable loss.
    """

    def __init__(self, start: Start, recorder: Recorder, *, paused: bool = False, site: Site = HERE) -> None:
        self._start, self.recorder, self.site = start, recorder, site
        self.latest = self.sound = Snapshot(start.step, start.weights)
        self.error: Exception | None = None
        self.wants_snapshot = False  # the window sets it for each frame, so that none is taken in vain
        self.is_complete = self.is_slow = False
        self.is_paused, self.is_stopping, self.has_ended = paused, False, False
        self.is_resting = False  # it has reported everything, and will do nothing more until it is told to
        self.steering: tuple[Steer, ...] = ()
        self.best: EpochFigures | None = None
        self.epochs: tuple[EpochFigures, ...] = ()  # the best and the last
        self.kept_epoch = 0
        self.steps_per_epoch = self.total_steps = 0  # known before the first figures arrive
        self.compiled: float | None = None  # the share of the graphics card's kernels, while they are compiled
        self.is_held_up = False  # by a cluster whose workers don't answer
        self.statuses: Callable[[], list[WorkerStatus]] = list  # of those workers
        self._stop = threading.Event()
        self._reports: deque[Report] = deque()
        self._orders = threading.Condition()
        self._steps_owed = 0
        self._wish: Steer | None = None
        self._snapshot_owed = self._save_owed = False
        self._next_snapshot = 0.0
        self._thread = threading.Thread(target=self._work, name="Training", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def pause(self) -> None:
        with self._orders:
            self.is_paused = True

    def resume(self) -> None:
        with self._orders:
            self.is_paused, self._steps_owed = False, 0
            self._wake()

    def step(self) -> None:
        with self._orders:
            self.is_paused = True
            self._steps_owed += 1
            self._wake()

    def steer(self, wish: Steer) -> None:
        with self._orders:
            self._wish = wish
            self._wake()

    def stop(self) -> None:
        with self._orders:
            self.is_stopping = True
            self._stop.set()
            self._wake()

    def join(self) -> None:
        self._thread.join()

    def take_reports(self) -> Iterator[Report]:
        for _ in range(len(self._reports)):
            yield self._reports.popleft()

    def fresh_snapshot(self, timeout: float) -> Snapshot:
        """Waits for the steps in hand to finish. If they take longer than `timeout`, it gives the snapshot before."""
        with self._orders:
            self._snapshot_owed = True
            self._orders.wait_for(lambda: not self._snapshot_owed or self.is_resting or self.has_ended, timeout)
        return self.latest

    def save_soon(self) -> None:
        with self._orders:
            self._save_owed |= not self.is_resting

    def wait_until_saved(self) -> None:
        """For another thread than the window's: returns once the run's files are up to date."""
        with self._orders:
            self._save_owed = True
            self._orders.wait_for(lambda: not self._save_owed or self.is_resting or self.has_ended)
        self.recorder.wait()

    def _wake(self) -> None:
        self.is_resting = False
        self._orders.notify_all()

    def _work(self) -> None:
        session = None
        try:
            if not (
                self.site.cluster
                or compile_for(self.site.device, self._start.project.training.precision, self._note_compiled)
            ):
                return
            self.compiled = None
            run = self._start.resumed.run if self._start.resumed else None
            with self._start.trainer(self.site, self._stop) as trainer, Session(trainer, self.recorder, run) as session:
                self._train(session, trainer)
        except StoppedError:
            self.latest = self.sound
        except Exception as error:  # whatever it is, the window must hear of it
            self.error = error
            if session and isinstance(error, DeviceError):  # a snapshot may not have left the card
                self.latest = self.sound = Snapshot(session.kept.step, _as_float32(session.kept.weights))
        finally:
            with self._orders:
                self.has_ended = True
                self._orders.notify_all()

    def _note_compiled(self, share: float) -> bool:
        self.compiled = share
        return not self.is_stopping

    def _train(self, session: Session, trainer: Trainer) -> None:
        self.steps_per_epoch, self.total_steps = trainer.steps_per_epoch, trainer.total_steps
        self.steering, self.best, self.epochs = trainer.steering, trainer.best, tuple(trainer.epochs)
        if trainer.crew:
            self.statuses = trainer.crew.statuses
        while not (trainer.finished or self.is_stopping):
            with self._orders:
                stepping, wish, self._wish = self.is_paused, self._wish, None
                # An epoch's last step is seen through its validation, so that its figures show while paused.
                idle = stepping and not (self._steps_owed or trainer.is_validating)
            if wish:
                self._steer(session, wish)
            if idle or self._save_owed:
                session.save()
                self._save_owed = False
                self._publish(trainer)
            if idle:
                self._rest()
            elif self.is_slow and not stepping:
                self._advance_slowly(session)
            else:
                self._advance(session, 1 if stepping else None, stepping=stepping)
        self._publish(trainer)
        if trainer.finished:
            self.epochs, self.kept_epoch = tuple(trainer.epochs), trainer.kept_epoch
            self.latest = trainer.snapshot()  # early stopping may have changed the weights, with no new step
        self.is_complete = session.finished = trainer.finished

    def _steer(self, session: Session, wish: Steer) -> None:
        try:
            session.steer(wish)
        except LayerloomError as refusal:
            self._reports.append(refusal)
        self.steering = session.trainer.steering

    def _advance_slowly(self, session: Session) -> None:
        began, before = time.monotonic(), session.trainer.step
        self._advance(session, math.ceil(self.total_steps / SLOW_STRIDES))
        seconds = min(SLOW_SECONDS * (session.trainer.step - before) / self.total_steps, LONGEST_STRIDE)
        self._stop.wait(max(0.0, began + seconds - time.monotonic()))

    def _advance(self, session: Session, most_steps: int | None, *, stepping: bool = False) -> None:
        try:
            progress = session.advance(most_steps)
        except ClusterError:
            self._publish(session.trainer)
            raise
        except RolledBackError as error:
            self.latest = self.sound = session.trainer.snapshot()
            with self._orders:
                self.is_paused, self._steps_owed = True, 0
            self._reports.extend([*error.unreported, error])
        else:
            self._reports.extend([progress, *session.take_hints()])
            if self.latest.step <= session.guard.good_step:
                self.sound = self.latest
            if stepping:
                with self._orders:
                    self._steps_owed = max(0, self._steps_owed - len(progress.losses))
        self.best, self.epochs = session.trainer.best, tuple(session.trainer.epochs)
        self.is_held_up = session.trainer.waited > HELD_UP_SECONDS
        if self._snapshot_owed or self._snapshot_is_due():
            self._publish(session.trainer)

    def _rest(self) -> None:
        with self._orders:
            while self.is_paused and not (self._steps_owed or self.is_stopping or self._wish):
                self.is_resting = True
                self._orders.notify_all()
                self._orders.wait()

    def _snapshot_is_due(self) -> bool:
        patience = 0 if self.wants_snapshot else UNWATCHED_INTERVAL
        return time.monotonic() >= self._next_snapshot + patience

    def _publish(self, trainer: Trainer) -> None:
        if trainer.step != self.latest.step:
            # In processor time, since a wait for the window's thread costs nothing and would hold up the next frame.
            began, spent, self.wants_snapshot = time.monotonic(), time.thread_time(), False
            self.latest = trainer.snapshot()
            self._next_snapshot = began + (time.thread_time() - spent) / SNAPSHOT_SHARE
        with self._orders:
            self._snapshot_owed = False
            self._orders.notify_all()


def _as_float32(weights: Weights) -> Weights:
    return {layer: {name: np.asarray(held[name], np.float32) for name in held} for layer, held in weights.items()}
