"""Takes a run that has diverged back to its last good step."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from layerloom.core.cluster.errors import StoppedError
from layerloom.core.errors import DivergedError
from layerloom.core.training.diagnosis import Diagnosis, diagnose
from layerloom.core.training.figures import Checkpoint, Progress, Snapshot
from layerloom.core.training.trainer import Trainer

_GOOD_LOSS = 2.0  # times the first loss, or 1 if that is less: a trained network's first may be tiny by chance
_MOST_RETRIED = 1000  # steps, which is more than any call takes
_ANCHOR_SECONDS = 2.0
_ANCHOR_SHARE = 0.005  # of the time, at most, so that a huge network is copied less often


@dataclass(frozen=True, eq=False)
class _Anchor:
    checkpoint: Checkpoint
    best: Snapshot | None


class Guard:
    """Training repeats exactly, so a copy now and then is enough to get any later step back.

    Weights blow up some steps before they stop being finite. `good_step` is the last whose weights gave a fair loss.
    `best` has the weights of the best epoch so far, if they are known.
    """

    def __init__(self, trainer: Trainer, start: Checkpoint) -> None:
        self._trainer = trainer
        self.good_step = start.step
        self.best: Snapshot | None = None
        self._good = self._recent = _Anchor(start, None)
        self._due = time.monotonic() + _ANCHOR_SECONDS

    @property
    def recent(self) -> tuple[Checkpoint, Snapshot | None]:
        """The latest copy, and what `best` was then."""
        return self._recent.checkpoint, self._recent.best

    def watch(self, progress: Progress) -> None:
        self._note(progress)
        if (began := time.monotonic()) >= self._due:
            if self._recent.checkpoint.step <= self.good_step:
                self._good = self._recent
            self._recent = _Anchor(self._trainer.checkpoint(), self.best)
            self._due = began + max(_ANCHOR_SECONDS, (time.monotonic() - began) / _ANCHOR_SHARE)

    def examine(self, error: DivergedError) -> tuple[Diagnosis, list[Progress]]:
        """Takes the failed steps again, singly. Also gives those of them that went well. `roll_back` must follow."""
        trainer, taken = self._trainer, list[Progress]()
        # On other workers than before, rounding differs, and the fault may not come again.
        last = trainer.step + trainer.site.merge_every + _MOST_RETRIED
        self._replay(self._recent, trainer.step)
        while True:
            weights, step = trainer.machine.engine.weights(), trainer.step
            rows = trainer.next_batches(1)[0]
            try:
                if trainer.finished or step > last:
                    raise error
                progress = self._advance(1)
            except DivergedError as again:
                if trainer.is_validating:  # the check of the result, which follows the last step
                    weights, rows = trainer.machine.engine.weights(), trainer.data.train.rows[: trainer.machine.batch]
                failed = trainer.step if trainer.is_validating else step + 1
                return diagnose(trainer, failed, weights, rows, again.fault), taken
            self._note(progress)
            taken.append(progress)

    def roll_back(self) -> Checkpoint:
        self._replay(self._recent if self._recent.checkpoint.step <= self.good_step else self._good, self.good_step)
        self._good = self._recent = _Anchor(self._trainer.checkpoint(), self.best)
        return self._good.checkpoint

    def _replay(self, anchor: _Anchor, step: int) -> None:
        trainer, self.best = self._trainer, anchor.best
        trainer.rebuild(anchor.checkpoint.weights)
        trainer.restore(replace(anchor.checkpoint, steering=trainer.steering))
        with suppress(DivergedError):  # from the check of the result, which `examine` meets again
            while trainer.step < step or (trainer.is_validating and step < trainer.total_steps):
                self._note(self._advance(max(1, step - trainer.step)))
                if trainer.finished:
                    return

    def _advance(self, most: int) -> Progress:
        if self._trainer.waited and self._trainer.stop.is_set():
            raise StoppedError("The run diverged, and was stopped on its way back. Its last checkpoint stands.")
        return self._trainer.advance(most)

    def _note(self, progress: Progress) -> None:
        trainer = self._trainer
        fair = np.flatnonzero(progress.losses <= _GOOD_LOSS * max(trainer.first_loss, 1.0))
        if len(fair):
            # Between two merges there are no weights to go back to.
            within = int(fair[-1]) if trainer.site.merge_every == 1 else 0
            self.good_step = max(self.good_step, progress.first_step + within)
        if progress.epoch and progress.epoch is trainer.best:
            self.best = trainer.snapshot()
