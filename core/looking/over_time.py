"""How an array spreads and changes over a run's kept moments."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import monotonic
from typing import Generic, Protocol, TypeVar

import numpy as np

from layerloom.core.arrays import Array, Weights
from layerloom.core.errors import LayerloomError

FEWEST_BINS, MOST_BINS = 24, 64
Summary = TypeVar("Summary")


class Moments(Protocol):
    """A run's kept moments. Any thread may read them."""

    @property
    def steps(self) -> Sequence[int]: ...
    def weights(self, step: int) -> Weights: ...


@dataclass(frozen=True, eq=False)
class Counts:
    """Bin i holds the values from (first + i)·width. Widths are powers of two, so bins merge with no error."""

    width: float
    first: int
    counts: Array


def count_values(values: Array) -> Counts:
    finite = values[np.isfinite(values)].astype(np.float64)
    if not finite.size:
        return Counts(_width(0, 0), 0, np.zeros(1, np.int64))
    width = _width(float(finite.min()), float(finite.max()))
    bins = np.floor(finite / width).astype(np.int64)
    first = int(bins.min())
    return Counts(width, first, np.bincount(bins - first))


def on_common_bins(moments: Sequence[Counts]) -> tuple[Array, Array]:
    """The bins' edges, and a row of counts for each moment. Few values get few bins."""
    low = min(each.first * each.width for each in moments)
    high = max((each.first + len(each.counts) - 1) * each.width for each in moments)
    bins_wanted = min(max(2 * math.sqrt(moments[0].counts.sum()), FEWEST_BINS), MOST_BINS)
    width = max(_width(low, high, bins_wanted), *(each.width for each in moments))
    first = math.floor(low / width)
    table = np.zeros((len(moments), math.floor(high / width) - first + 1), np.int64)
    for row, each in zip(table, moments, strict=True):
        bins = np.floor((each.first + np.arange(len(each.counts))) * (each.width / width)).astype(np.int64)
        np.add.at(row, bins - first, each.counts)
    return (first + np.arange(table.shape[1] + 1)) * width, table


def _width(low: float, high: float, bins: float = MOST_BINS) -> float:
    span = max(high - low, max(abs(low), abs(high)) / 1024, 1e-30)
    return 2.0 ** math.ceil(math.log2(span / bins))


def update_ratio(before: Array, after: Array, steps: int) -> float:
    """How far the weights moved in a step, on average, beside their own length. NaN if they have none."""
    with np.errstate(all="ignore"):
        change = (after - before).ravel()
        length = math.sqrt(np.einsum("i,i", after.ravel(), after.ravel()))
        return math.sqrt(np.einsum("i,i", change, change)) / length / steps if length else math.nan


def flipped_share(before: Array, after: Array) -> float:
    return np.count_nonzero(np.signbit(before) != np.signbit(after)) / after.size


class Chronicle(Generic[Summary]):
    """A summary of each kept moment, made once. It forgets those that were thinned out, so it stays small."""

    def __init__(self, moments: Moments, *, paired: bool = False) -> None:
        self._moments, self._paired = moments, paired
        self._known: dict[tuple[int, int | None], Summary | None] = {}
        self.is_complete = False

    def read(
        self, summarise: Callable[[Weights, tuple[Weights, int] | None], Summary | None], seconds: float
    ) -> dict[int, Summary]:
        """By step. It stops when the time is up, and goes on from there at the next call.

        `summarise` gets a moment's weights and, if `paired`, those of the moment before with the steps between.
        """
        steps, deadline = list(self._moments.steps), monotonic() + seconds
        keys = [(step, steps[at - 1] if at and self._paired else None) for at, step in enumerate(steps)]
        known = self._known = {key: self._known[key] for key in keys if key in self._known}
        last: dict[int, Weights] = {}
        for step, previous in (key for key in keys if key not in known):
            try:
                weights, earlier = self._moments.weights(step), None
                if previous is not None:
                    earlier = last.get(previous) or self._moments.weights(previous), step - previous
            except (LayerloomError, KeyError, OSError):  # thinned out meanwhile, or damaged
                known[step, previous] = None
                continue
            known[step, previous], last = summarise(weights, earlier), {step: weights}
            if monotonic() > deadline:
                break
        self.is_complete = len(known) == len(set(keys))
        return {key[0]: summary for key in keys if (summary := known.get(key)) is not None}
