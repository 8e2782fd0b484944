"""Answering without the frozen layers, for samples that training has taken through them already."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from layerloom.core.arrays import Array, Weights
from layerloom.core.engine import open_engine
from layerloom.core.engine.feed import Feed
from layerloom.core.engine.interface import Engine
from layerloom.core.engine.verdicts import Verdicts
from layerloom.core.program.program import Program
from layerloom.core.program.values import Value
from layerloom.core.transfer.features import Features, latest_results
from layerloom.core.transfer.prefix import cut_after_frozen


class Recaller:
    """It only reads what training has kept, so looking at results never changes a run."""

    def __init__(self, program: Program, weights: Weights) -> None:
        self._cut, self._weights = cut_after_frozen(program), weights
        self._head: Engine | None = None

    def forward(self, feed: Feed, rows: Array, wanted: Sequence[Value]) -> tuple[list[Array], Verdicts] | None:
        """As an engine's, or None if it takes the whole network."""
        cut, (prefix, results) = self._cut, latest_results()
        if not (cut and results and cut.head_values.issuperset(wanted) and prefix == self._digest):
            return None
        features = Features(cut, feed, np.float32, results)
        if not features.recall(rows):
            return None
        self._head = self._head or open_engine(cut.head, self._weights, threads=1)
        return self._head.forward(features.feed_like(feed), rows, wanted)

    def close(self) -> None:
        if self._head:
            self._head.close()

    @cached_property
    def _digest(self) -> bytes | None:
        return self._cut.digest(self._weights) if self._cut else None
