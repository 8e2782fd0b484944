"""A network at one moment, the questions that its outputs answer, and a way to run it."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from layerloom.core.arrays import Array, Weights, format_shape
from layerloom.core.data.dataset import Split
from layerloom.core.data.errors import DataError
from layerloom.core.data.progress import report_progress
from layerloom.core.data.schema import InputSchema, Schema, TargetSchema
from layerloom.core.engine import open_engine, thread_count
from layerloom.core.engine.feed import Feed
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.data_fit import bind, bind_targets, rebuilds_input
from layerloom.core.graph.memory import require_room_to_run
from layerloom.core.layers.ends import Output
from layerloom.core.program.boxes.objective import BoxObjective
from layerloom.core.program.objective import Objective
from layerloom.core.program.values import Value
from layerloom.core.training.feeding import input_feed
from layerloom.core.transfer.recalling import Recaller
from layerloom.core.weights import complete_weights

if TYPE_CHECKING:
    from layerloom.core.engine.cpu.engine import Engine

# A batch is a few hundredths of a second's work, so that work which is no longer wanted ends soon.
_MULTIPLY_ADDS_AT_A_TIME = 1 << 30
_NUMBERS_AT_A_TIME = 1 << 21
_MOST_SAMPLES_AT_A_TIME = 1024


@dataclass(frozen=True, eq=False)
class Question:
    """What the output layer called `name` is asked. If it `rebuilds`, the target is one of the inputs.

    `column` is the table's column that the target came from. A layer that `gives_scores` doesn't squash them.
    """

    name: str
    objective: Objective
    target: TargetSchema
    rebuilds: bool = False
    column: str | None = None
    gives_scores: bool = False

    @property
    def subject(self) -> str:
        """What the user calls the target."""
        return self.column if self.column and not self.rebuilds else self.target.name

    @property
    def classes(self) -> tuple[str, ...] | None:
        return self.target.classes

    @property
    def boxes(self) -> BoxObjective | None:
        return self.objective if isinstance(self.objective, BoxObjective) else None

    @property
    def gives_probabilities(self) -> bool:
        squashes = self.objective.loss in ("cross-entropy", "binary-cross-entropy") and not self.gives_scores
        return squashes or self.objective.loss == "binary-of-probabilities"

    def in_own_units(self, predictions: Array) -> Array:
        batch = predictions.reshape(len(predictions), *self.target.shape)
        return batch if self.classes else self.target.scaling.undo(batch)

    def truth(self, split: Split, rows: Array) -> Array | None:
        """Class numbers or raw values, for rows of the split's arrays. None if it has no targets."""
        array = (split.inputs if self.rebuilds else split.targets).get(self.target.name)
        if array is None:
            return None
        return np.asarray(array[rows]).reshape(len(rows), *(() if self.classes else self.target.shape))


@dataclass(frozen=True, eq=False)
class Network:
    """`analysis` has no errors. Layers that `weights` doesn't cover have the weights that `seed` starts them with."""

    analysis: Analysis
    schema: Schema
    weights: Weights
    seed: int = 0

    @cached_property
    def questions(self) -> tuple[Question, ...]:
        analysis, column = self.analysis, self.schema.table.target if self.schema.table else None
        targets = bind_targets(analysis.inputs, analysis.outputs, self.schema)
        return tuple(
            Question(
                node.name,
                objective,
                targets.get(node.id) or _unnamed(node.name, objective),
                rebuilds_input(node),
                column,
                isinstance(node.layer, Output) and node.layer.gives == "scores",
            )
            for node, objective in zip(analysis.outputs, analysis.program().objectives, strict=True)
        )

    @cached_property
    def all_weights(self) -> Weights:
        require_room_to_run(self.analysis)
        return complete_weights(self.analysis, self.weights, self.seed)

    @cached_property
    def sources(self) -> dict[str, InputSchema]:
        """Each input layer's array, by layer id."""
        return bind(self.analysis.inputs, self.schema.inputs)

    def feed(self, split: Split, rows: Array) -> Feed:
        """A copy of just these rows, since an engine may convert all that it is given."""
        arrays = {}
        for part in self.sources.values():
            array = split.inputs.get(part.name)
            if array is None or math.prod(array.shape[1:]) != math.prod(part.shape):
                raise DataError(f"The sample has no “{part.name}” of {format_shape(part.shape)}. Pick another.")
            arrays[part.name] = np.asarray(array[rows])
        return Feed(input_feed(self.analysis.inputs, self.schema, arrays))


class Runner:
    """Keeps an engine for as long as the network's layers stay the same. Use it from one thread at a time."""

    def __init__(self, threads: int | Literal["all"] = 1) -> None:
        self._threads = threads
        self._open: tuple[Network, Engine] | None = None

    def engine(self, network: Network) -> "Engine":
        if self._open and self._open[0] is network:
            return self._open[1]
        weights = network.all_weights
        if self._open and self._open[0].analysis is network.analysis:
            engine = self._open[1]
            engine.load(weights)
        else:
            self.close()
            engine = open_engine(network.analysis.program(), weights, self._threads)
        self._open = network, engine
        return engine

    def batches(
        self, network: Network, split: Split, rows: Array, wanted: Sequence[Value]
    ) -> Iterator[tuple[Array, list[Array]]]:
        """Some of the rows at a time, with their wanted values. It reports its progress, and so can be cancelled."""
        numbers = sum(value.size for value in wanted) + sum(math.prod(part.shape) for part in network.schema.inputs)
        most = min(_MULTIPLY_ADDS_AT_A_TIME // max(1, network.analysis.multiply_adds), _NUMBERS_AT_A_TIME // numbers)
        size = min(max(most, thread_count(self._threads)), _MOST_SAMPLES_AT_A_TIME)
        with closing(Recaller(network.analysis.program(), network.all_weights)) as recaller:
            for first in range(0, len(rows), size):
                report_progress("Predicting", first, len(rows))
                part = rows[first : first + size]
                asked = network.feed(split, part), np.arange(len(part)), wanted
                yield part, (recaller.forward(*asked) or self.engine(network).forward(*asked))[0]

    def close(self) -> None:
        if self._open:
            self._open[1].close()
        self._open = None


def _unnamed(name: str, objective: Objective) -> TargetSchema:
    """A classifier that has never seen data can only number its classes."""
    prediction = objective.prediction
    classes = tuple(map(str, range(prediction.size))) if objective.loss == "cross-entropy" else None
    return TargetSchema(name, prediction.shape, classes)
