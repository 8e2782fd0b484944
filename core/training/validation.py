"""Scoring the validation split after an epoch, a moment at a time."""

import time

import numpy as np

from layerloom.core.data.dataset import Dataset
from layerloom.core.detection.judge import BoxJudge
from layerloom.core.training.figures import EpochFigures
from layerloom.core.training.machine import Machine
from layerloom.core.training.tally import Tally
from layerloom.core.training.yes_or_no import answers_of

_LEAST_BLOCK, _MOST_BLOCK = 8, 256
_BLOCK_MULTIPLY_ADDS = 20_000_000_000  # about half a second's, so that Stop never waits for long


class Validation:
    """One pass over the split."""

    def __init__(self, machine: Machine, data: Dataset) -> None:
        self._machine, self._split, self._tally = machine, data.validation, Tally()
        self._judge = BoxJudge.of(machine.program.objectives, data.schema, self._split) if self._split else None
        (first, *others), split, feed = machine.program.objectives, self._split, machine.validation_feed
        self._answers = answers_of(first, feed, split.rows) if split and feed and not others else None

    def go_on(self, seconds: float) -> bool:
        """Whether it is complete."""
        machine, judge = self._machine, self._judge
        deadline, split, feed = time.perf_counter() + seconds, self._split, machine.validation_feed
        block = min(max(_BLOCK_MULTIPLY_ADDS // max(machine.analysis.multiply_adds, 1), _LEAST_BLOCK), _MOST_BLOCK)
        while split and feed and self._tally.samples < len(split):
            if time.perf_counter() > deadline:
                return False
            rows = split.rows[self._tally.samples :][:block]
            logits = () if self._answers is None else (machine.program.objectives[0].scores,)
            values, verdicts = machine.engine.forward(feed, rows, judge.wanted if judge else logits)
            accuracy = verdicts.accuracy(machine.judged)
            if self._answers is not None:
                accuracy = np.array([np.mean((values[0].ravel() > 0) == self._answers[rows])])
            if judge:
                judge.add(rows, values)
            self._tally.add(verdicts.total, accuracy, len(rows))
        return True

    def figures(self, epoch: int, training: Tally) -> EpochFigures:
        scored = self._machine.judged is not None
        loss, accuracy = self._tally.means(scored or self._answers is not None) if self._tally.samples else (None, None)
        boxes = self._judge.scores() if self._judge else None
        found = (boxes.map50, boxes.recall50) if boxes else (None, None)
        return EpochFigures(epoch, *training.means(scored), loss, accuracy, training.seconds, *found)
