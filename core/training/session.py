"""Training as the window and the command line both do it: kept on disk, guarded, and with advice."""

import time
from collections.abc import Iterator
from typing import Self

from layerloom.core.cluster.errors import ClusterError, StoppedError
from layerloom.core.engine.devices import DeviceError
from layerloom.core.errors import DivergedError
from layerloom.core.runs.reading import Ending, Run
from layerloom.core.runs.recorder import Recorder
from layerloom.core.runs.timeline import next_moment
from layerloom.core.training.diagnosis import RolledBackError
from layerloom.core.training.figures import Progress, Snapshot, Steer
from layerloom.core.training.guard import Guard
from layerloom.core.training.hints import Adviser, Hint
from layerloom.core.training.trainer import Trainer

# Well under the promised 30 s, to leave time for the writing itself.
CHECKPOINT_SECONDS = 20.0
_FIRST_CHECKPOINT_SECONDS = 4.0  # then the gaps double, since a small network learns most in its first seconds
_MOST_WAITING_BYTES = 32_000_000
_MOMENT_SHARE, _MOMENT_ALLOWANCE = 0.01, 0.3  # of the time, and seconds on top of that


class Session:
    """None of this changes the result. With `run`, the trainer has been resumed from that run's checkpoint.

    Set `finished` once the result is safely stored. Closing keeps a checkpoint, unless an error left the trainer in
    an unknown state. If the graphics card fails, it keeps the newest that is off the card, which `kept` then is.
    """

    def __init__(self, trainer: Trainer, recorder: Recorder, run: Run | None = None) -> None:
        self.trainer, self.recorder = trainer, recorder
        self.finished = False
        trainer.forget_epochs()
        self.kept = start = trainer.checkpoint()
        self._kept_best: Snapshot | None = None
        self.guard = Guard(trainer, start)
        self._adviser = Adviser(trainer)
        self._hints: list[Hint] = []
        self._ending: Ending = "stopped"
        self._saved_at = self._began = time.monotonic()
        self._is_saved = True
        self._moment_seconds = 0.0
        self._moment_due = next_moment(trainer.step, trainer.total_steps)
        recorder.open(start, trainer.steps_per_epoch, len(trainer.data.train), run)
        if not trainer.step:
            recorder.add_moment(trainer.snapshot())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        try:
            if kind is None:
                self.save()
        except DeviceError:
            self._salvage()
            raise
        else:
            if kind and issubclass(kind, DeviceError):
                self._salvage()
        finally:
            ending = (
                self._ending if kind is None or issubclass(kind, DivergedError | ClusterError | StoppedError) else ""
            )
            self.recorder.close("" if self.finished else ending, finished=self.finished)

    def advance(self, max_steps: int | None = None) -> Progress:
        """As the trainer's. If that diverges, it goes back to its last good step, and `RolledBackError` says why.

        If the cluster is lost, the last step is in a checkpoint.
        """
        trainer, room = self.trainer, self._moment_due - self.trainer.step
        try:
            progress = trainer.advance(min(room, max_steps or room))
        except DivergedError as error:
            raise self._recover(error) from None
        except ClusterError:
            self.save()
            raise
        self.recorder.news.extend(trainer.stepper.take_news())
        self._is_saved, self._ending = self._is_saved and trainer.waited > 0, "stopped"
        self.guard.watch(progress)
        self.recorder.add(progress)
        self.recorder.timeline.best = self.guard.best
        if progress.epoch:
            self._hints += self._adviser.after(progress.epoch)
            trainer.forget_epochs()
        if trainer.step >= self._moment_due:
            self._keep_moment()
        gap = min(max(self._saved_at - self._began, _FIRST_CHECKPOINT_SECONDS), CHECKPOINT_SECONDS)
        if not self._is_saved and time.monotonic() - self._saved_at >= gap:
            self._checkpoint()
        return progress

    def steer(self, wish: Steer) -> None:
        self.trainer.steer(wish)
        self._checkpoint()

    def save(self) -> None:
        """For a pause or an end. The writing goes on in the background."""
        if not self._is_saved or self.recorder.is_behind:
            if self._weights_are_the_steps:
                self.recorder.add_moment(self.trainer.snapshot())
            self._checkpoint()

    def take_hints(self) -> Iterator[Hint]:
        while self._hints:
            yield self._hints.pop(0)

    @property
    def _weights_are_the_steps(self) -> bool:
        """Early stopping ends by putting an earlier epoch's back."""
        return not self.trainer.finished or self.trainer.kept_epoch == self.trainer.epochs_done

    def _checkpoint(self) -> None:
        self._saved_at, self._is_saved = time.monotonic(), True
        self.kept, self._kept_best = self.trainer.checkpoint(), self.guard.best
        self.recorder.save(self.kept)

    def _salvage(self) -> None:
        kept = max((self.kept, self._kept_best), self.guard.recent, key=lambda each: each[0].step)
        self.kept, self.recorder.timeline.best = kept
        self.recorder.cut_back(self.kept)

    def _keep_moment(self) -> None:
        """Moments are left out, rather than hold up training."""
        began = time.monotonic()
        self._moment_due = next_moment(self.trainer.step, self.trainer.total_steps)
        waiting = self.recorder.timeline.waiting_bytes
        affordable = self._moment_seconds <= _MOMENT_ALLOWANCE + _MOMENT_SHARE * (began - self._began)
        if affordable and waiting < _MOST_WAITING_BYTES and self._weights_are_the_steps:
            self.recorder.add_moment(self.trainer.snapshot())
            self._moment_seconds += time.monotonic() - began

    def _recover(self, error: DivergedError) -> RolledBackError:
        diagnosis, went_well = self.guard.examine(error)
        checkpoint = self.guard.roll_back()
        self.kept, self._kept_best = checkpoint, self.guard.best
        for progress in went_well:
            self.recorder.add(progress)
        self.recorder.timeline.best = self.guard.best
        self.recorder.cut_back(checkpoint)
        self.recorder.add_moment(self.trainer.snapshot())
        self._moment_due = next_moment(checkpoint.step, self.trainer.total_steps)
        self._is_saved, self._ending, self._adviser = True, "diverged", Adviser(self.trainer)
        return RolledBackError(diagnosis, checkpoint.step, went_well)
