"""How a network that predicts numbers did on some samples, in the target's own units."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array

# Of a larger target, such as a picture, only a few values of each sample are kept for plotting.
MOST_VALUES = 64
_VALUES_DRAWN = 8


@dataclass(frozen=True)
class Errors:
    """`bias` is the mean of predicted − true. `spread` is the RMSE of always answering the mean."""

    rmse: float
    mae: float
    bias: float
    spread: float

    @property
    def r2(self) -> float:
        return 1 - (self.rmse / self.spread) ** 2 if self.spread else float(not self.rmse)


@dataclass(frozen=True, eq=False)
class NumberResults:
    """`truth` and `predicted` have a row for each sample. `by_value` is empty if their columns were drawn at random."""

    truth: Array
    predicted: Array
    sample_rmse: Array
    overall: Errors
    by_value: tuple[Errors, ...]

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def unanswered(self) -> int:
        return int(np.count_nonzero(~np.isfinite(self.sample_rmse)))

    def errors(self, value: int) -> Errors:
        return self.by_value[value] if self.by_value else self.overall

    def misses(self, value: int) -> Array:
        """For each sample: predicted − true of that value, or the RMSE over a larger target."""
        return np.asarray(self.predicted[:, value] - self.truth[:, value]) if self.by_value else self.sample_rmse

    def worst(self, value: int) -> Array:
        return np.argsort(-np.nan_to_num(np.abs(self.misses(value)), nan=np.inf), kind="stable")

    def pairs(self, value: int) -> tuple[Array, Array, Array]:
        """The points to plot: each one's sample, true value and prediction."""
        if self.by_value:
            return np.arange(len(self)), self.truth[:, value], self.predicted[:, value]
        return np.arange(len(self)).repeat(self.truth.shape[1]), self.truth.ravel(), self.predicted.ravel()


def compare_numbers(batches: Iterable[tuple[Array, Array]], size: int) -> NumberResults:
    """From batches of (truth, predictions) with `size` values in each sample. It holds one batch at a time."""
    random, sums, first = np.random.default_rng(0), np.zeros((5, size)), None
    kept: list[tuple[Array, Array, Array]] = []
    with np.errstate(invalid="ignore", over="ignore"):
        for batch in batches:
            truth, predicted = (part.reshape(len(part), size).astype(np.float64) for part in batch)
            # Measured from one of the samples, the spread of large values loses no digits.
            first = truth[0] if first is None else first
            error, centred = predicted - truth, truth - first
            sums += [part.sum(0) for part in (error**2, np.abs(error), error, centred, centred**2)]
            if size > MOST_VALUES:
                drawn = random.integers(size, size=(len(truth), _VALUES_DRAWN))
                truth, predicted = (np.take_along_axis(part, drawn, 1) for part in (truth, predicted))
            kept.append((truth, predicted, np.sqrt((error**2).mean(1))))
        truth, predicted, sample_rmse = (np.concatenate(parts) for parts in zip(*kept, strict=True))
        squared, absolute, signed, mean, square = sums / len(truth)
        figures = np.stack([squared, absolute, signed, np.maximum(square - mean**2, 0)], 1)
        by_value = tuple(_errors(*row) for row in figures.tolist()) if size <= MOST_VALUES else ()
        return NumberResults(truth, predicted, sample_rmse, _errors(*figures.mean(0).tolist()), by_value)


def _errors(squared: float, absolute: float, signed: float, variance: float) -> Errors:
    return Errors(math.sqrt(squared), absolute, signed, math.sqrt(variance))
