"""Looking at the values and gradients inside a network."""

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from layerloom.core.arrays import Array, Weights
from layerloom.core.data.dataset import Split
from layerloom.core.data.schema import Schema
from layerloom.core.engine import open_engine
from layerloom.core.engine.feed import Feed
from layerloom.core.engine.verdicts import Trace
from layerloom.core.errors import GraphError
from layerloom.core.graph.analysis import Analysis, analyse
from layerloom.core.graph.data_fit import bind
from layerloom.core.layers.ends import Input
from layerloom.core.prediction.inference import picked
from layerloom.core.program.program import Program
from layerloom.core.program.values import Value, Weight
from layerloom.core.training.feeding import input_feed, split_feed

if TYPE_CHECKING:
    from layerloom.core.engine.cpu.engine import Engine

_MOST_PLANS = 24


class Probe:
    """Shows what any layer makes of some samples. It has plans of its own, unfused, and never touches training.

    It works on a broken graph too, for the layers whose shapes are known and whose input the data fits.
    `layers` holds their values. Only what is asked for is computed, and only the weights for that are packed.
    """

    def __init__(self, analysis: Analysis, schema: Schema) -> None:
        self._analysis, self._schema = analysis, schema
        lowered = analysis.lowered
        self._nodes = analysis.inputs or tuple(node for node in analysis.graph.nodes if isinstance(node.layer, Input))
        inputs = {
            layer: lowered.inputs[layer]
            for layer, part in bind(self._nodes, schema.inputs).items()
            if layer in lowered.inputs and math.prod(part.shape) == lowered.inputs[layer].size
        }
        known = set(inputs.values())
        operations = []
        for operation in lowered.operations:
            if known.issuperset(operation.inputs):
                known.update(operation.outputs)
                operations.append(operation)
        self.layers = {layer: each.values for layer, each in analysis.facts.items() if known.issuperset(each.values)}
        self.errors = analyse(analysis.graph, schema).errors
        self._program = Program(inputs, tuple(operations), () if self.errors else analysis.program().objectives)
        self._engine: Engine | None = None
        self._loaded: dict[Weight, Array] = {}
        self._needs: dict[tuple[Value, ...], list[Weight]] = {}

    def outputs(self, weights: Weights, split: Split, index: int) -> Mapping[str, tuple[Array, ...]]:
        """By layer id, an array for each output port. An output layer gives its prediction."""
        arrays = self.values(weights, picked(split, [index]), [each for port in self.layers.values() for each in port])
        return {layer: tuple(arrays[value][0] for value in values) for layer, values in self.layers.items()}

    def values(self, weights: Weights, batch: Split, wanted: Iterable[Value]) -> dict[Value, Array]:
        """The wanted values for every sample of a split, batch first."""
        values = tuple(dict.fromkeys(wanted))
        if not values:
            return {}
        feed = Feed(input_feed(self._nodes, self._schema, batch.inputs))
        results, _ = self._ready(weights, values).forward(feed, batch.rows, values)
        return dict(zip(values, results, strict=True))

    def trace(
        self, weights: Weights, batch: Split, wanted: Iterable[Value], seeds: Mapping[Value, Array] | None = None
    ) -> Trace:
        """Gradients of the batch's mean loss, or of the seeded values instead. The network must have no errors."""
        if self.errors:
            raise GraphError(f"There are no gradients until the network can be trained. {self.errors[0].message}")
        values = tuple(dict.fromkeys(wanted))
        if seeds:
            feed = Feed(input_feed(self._nodes, self._schema, batch.inputs))
        else:
            feed = split_feed(self._analysis, self._schema, batch)
        ends = (*(objective.scores for objective in self._program.objectives), *(seeds or ()))
        return self._ready(weights, (*values, *ends)).trace(feed, batch.rows, values, seeds)

    def _ready(self, weights: Weights, values: tuple[Value, ...]) -> "Engine":
        # An engine keeps a plan for each set of values that it was ever asked for.
        if self._engine is None or len(self._needs) > _MOST_PLANS:
            self._engine, self._needs = open_engine(self._program, weights, threads=1), {}
            self._loaded = {weight: weights[weight.layer][weight.name] for weight in self._program.weights}
        if values not in self._needs:
            self._needs[values] = [weight for each in self._program.operations_for(values) for weight in each.weights]
        for weight in self._needs[values]:
            if (array := weights[weight.layer][weight.name]) is not self._loaded[weight]:
                self._engine.load_one(weight, array)
                self._loaded[weight] = array
        return self._engine
