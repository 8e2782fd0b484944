"""An engine that takes each sample through a frozen prefix only once.

The cache fills batch by batch during the first epoch, which so shows its progress, and stops, as any other does.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Self, TypeAlias

import numpy as np
import psutil
from numpy.typing import DTypeLike

from layerloom.core.arrays import Array, Weights
from layerloom.core.engine.feed import Feed
from layerloom.core.engine.interface import Engine, Learner
from layerloom.core.engine.verdicts import Trace, Verdicts
from layerloom.core.program.optimiser import Optimiser
from layerloom.core.program.program import Program
from layerloom.core.program.values import Value, Weight
from layerloom.core.transfer.features import Features, shared_results
from layerloom.core.transfer.prefix import Cut, cut_after_frozen

Opener: TypeAlias = Callable[[Program, Weights], Engine]

_WHOLE = slice(None)
_SHARE_OF_MEMORY = 0.25  # of all that is installed, not of what is free: a resumed run must choose as before


def open_for_training(
    opener: Opener, program: Program, weights: Weights, feed: Feed, train_rows: Array, dtype: DTypeLike
) -> Engine:
    """The opener's own engine, unless the program has a frozen prefix whose results never change and fit in memory."""
    cut = None if any(numbers.augmentation for numbers in feed.inputs.values()) else cut_after_frozen(program)
    samples = max(len(numbers.array) for numbers in feed.inputs.values())
    if cut is None or samples * cut.numbers * np.dtype(dtype).itemsize > most_bytes():
        return opener(program, weights)
    return CachingEngine(opener, program, cut, weights, train_rows, dtype)


def most_bytes() -> float:
    return _SHARE_OF_MEMORY * psutil.virtual_memory().total


class CachingEngine:
    """The head learns in an engine of its own. One for the whole network is opened only if something needs it."""

    def __init__(
        self, opener: Opener, program: Program, cut: Cut, weights: Weights, train_rows: Array, dtype: DTypeLike
    ) -> None:
        self._opener, self._program, self._cut = opener, program, cut
        self._train_rows, self._dtype = train_rows, dtype
        self._head = opener(cut.head, weights)
        self._whole: Engine | None = None
        self._frozen: dict[str, dict[str, Array]] = {}
        self._features: list[Features] = []
        self._feeds: dict[Feed, tuple[Features, Feed]] = {}
        self._take_frozen(weights)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._head.close()
        if self._whole:
            self._whole.close()

    def load(self, weights: Weights) -> None:
        self._head.load(weights)
        given = ((each, each.masked(weights[each.layer][each.name])) for each in self._cut.prefix.weights)
        if not all(np.array_equal(array, self._frozen[each.layer][each.name]) for each, array in given):
            self._take_frozen(weights)

    def load_one(self, weight: Weight, array: Array) -> None:
        if weight in self._cut.head.weights:
            self._head.load_one(weight, array)
        else:
            self._take_frozen({**self._frozen, weight.layer: {**self._frozen[weight.layer], weight.name: array}})

    def read_one(self, weight: Weight) -> Array:
        is_frozen = weight not in self._cut.head.weights
        return self._frozen[weight.layer][weight.name].copy() if is_frozen else self._head.read_one(weight)

    def weights(self, dtype: DTypeLike | None = None) -> Weights:
        """The frozen ones are read-only, so every copy shares them."""
        head, found = self._head.weights(dtype), dict[str, dict[str, Array]]()
        for each in self._program.weights:
            held = head if each.name in head.get(each.layer, {}) else self._frozen
            array = np.asarray(held[each.layer][each.name], dtype)
            array.flags.writeable = False
            found.setdefault(each.layer, {})[each.name] = array
        return found

    def weights_are_finite(self) -> bool:
        return self._frozen_are_finite and self._head.weights_are_finite()

    def learner(self, feed: Feed, optimiser: Optimiser, *, batch: int, shards: int, seed: int) -> Learner:
        features, shorter = self._shorter(feed)
        learner = self._head.learner(shorter, optimiser, batch=batch, shards=shards, seed=seed)
        return CachingLearner(learner, lambda rows: self._fill(feed, rows), features, self._train_rows)

    def forward(self, feed: Feed, rows: Array, wanted: Sequence[Value]) -> tuple[list[Array], Verdicts]:
        if not self._cut.head_values.issuperset(wanted):
            return self._up_to_date().forward(feed, rows, wanted)
        self._fill(feed, rows)
        return self._head.forward(self._shorter(feed)[1], rows, wanted)

    def trace(
        self, feed: Feed, rows: Array, wanted: Sequence[Value], seeds: Mapping[Value, Array] | None = None
    ) -> Trace:
        return self._up_to_date().trace(feed, rows, wanted, seeds)

    def _take_frozen(self, weights: Weights) -> None:
        self._frozen = {}
        for each in self._cut.prefix.weights:
            array = np.array(each.masked(weights[each.layer][each.name]), self._dtype, order="C")
            array.flags.writeable = False
            self._frozen.setdefault(each.layer, {})[each.name] = array
        self._frozen_are_finite = all(np.isfinite(a).all() for held in self._frozen.values() for a in held.values())
        self._shared = shared_results(self._cut.digest(self._frozen))
        for features in self._features:
            features.forget(self._shared)
        if self._whole:
            self._whole.load(self.weights())

    def _shorter(self, feed: Feed) -> tuple[Features, Feed]:
        if feed not in self._feeds:
            features = next((each for each in self._features if each.are_of(feed, self._cut)), None)
            if features is None:
                self._features.append(features := Features(self._cut, feed, self._dtype, self._shared))
            self._feeds[feed] = features, features.feed_like(feed)
        return self._feeds[feed]

    def _fill(self, feed: Feed, rows: Array) -> None:
        wanted, inputs = list(self._cut.results.values()), Feed(feed.inputs)
        self._shorter(feed)[0].fill(rows, lambda lacking: self._opened().forward(inputs, lacking, wanted)[0])

    def _opened(self) -> Engine:
        self._whole = self._whole or self._opener(self._program, self.weights())
        return self._whole

    def _up_to_date(self) -> Engine:
        whole = self._opened()
        whole.load(self.weights())
        return whole


class CachingLearner:
    def __init__(self, head: Learner, fill: Callable[[Array], None], features: Features, train_rows: Array) -> None:
        self._head, self._fill, self._features, self._train_rows = head, fill, features, train_rows

    @property
    def most_steps(self) -> int:
        """One while samples are missing, since a quick step then says nothing about the next."""
        return self._head.most_steps if self._features.known[self._train_rows].all() else 1

    def train(self, rows: Array, first_step: int, rates: Array, share: slice = _WHOLE) -> Verdicts:
        self._fill(rows[:, share])
        return self._head.train(rows, first_step, rates, share)

    def gradients(self, rows: Array, step: int = 0, share: slice = _WHOLE) -> tuple[Verdicts, dict[Weight, Array]]:
        self._fill(rows[share])
        return self._head.gradients(rows, step, share)

    def apply(self, gradients: Mapping[Weight, Array], step: int, rate: float) -> None:
        self._head.apply(gradients, step, rate)

    def loss(self, rows: Array, step: int = 0) -> float:
        self._fill(rows)
        return self._head.loss(rows, step)

    def state(self) -> dict[Weight, Array]:
        return self._head.state()

    def load_state(self, state: Mapping[Weight, Array]) -> None:
        self._head.load_state(state)
