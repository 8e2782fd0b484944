"""Scoring the validation split after an epoch, a moment at a time."""

import time

from layerloom.core.data.dataset import Dataset
from layerloom.core.detection.judge import BoxJudge
from layerloom.core.training.figures import EpochFigures
from layerloom.core.training.machine import Machine
from layerloom.core.training.tally import Tally

_LEAST_BLOCK, _MOST_BLOCK = 8, 256
_BLOCK_MULTIPLY_ADDS = 20_000_000_000  # about half a second's, so that Stop never waits for long


class Validation:
    """One pass over the split."""

    def __init__(self, machine: Machine, data: Dataset) -> None:
        self._machine, self._split, self._tally = machine, data.validation, Tally()
        self._judge = BoxJudge.of(machine.program.objectives, data.schema, self._split) if self._split else None

    def go_on(self, seconds: float) -> bool:
        """Whether it is complete."""
        machine, judge = self._machine, self._judge
        deadline, split, feed = time.perf_counter() + seconds, self._split, machine.validation_feed
        block = min(max(_BLOCK_MULTIPLY_ADDS // max(machine.analysis.multiply_adds, 1), _LEAST_BLOCK), _MOST_BLOCK)
        while split and feed and self._tally.samples < len(split):
            if time.perf_counter() > deadline:
                return False
            rows = split.rows[self._tally.samples :][:block]
            values, verdicts = machine.engine.forward(feed, rows, judge.wanted if judge else ())
            if judge:
                judge.add(rows, values)
            self._tally.add(verdicts.total, verdicts.accuracy(machine.judged), len(rows))
        return True

    def figures(self, epoch: int, training: Tally) -> EpochFigures:
        scored = self._machine.judged is not None
        loss, accuracy = self._tally.means(scored) if self._tally.samples else (None, None)
        boxes = self._judge.scores() if self._judge else None
        found = (boxes.map50, boxes.recall50) if boxes else (None, None)
        return EpochFigures(epoch, *training.means(scored), loss, accuracy, training.seconds, *found)
