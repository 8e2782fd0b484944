"""Keeping what each layer lowered to, so that an edit lowers only the layers that it touches."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from layerloom.core.arrays import Shape
from layerloom.core.graph.lowering import lower_layer
from layerloom.core.graph.parts import Node
from layerloom.core.layers.base import Layer
from layerloom.core.program.builder import Builder
from layerloom.core.program.operations.base import Operation
from layerloom.core.program.values import Value, Weight


@dataclass(frozen=True)
class LayerFacts:
    """What is known of a layer whose inputs fit. An output layer's one value is its prediction.

    `parameters` counts the numbers that training changes, `stored` all those in its weights, and `computed` those
    that it works out for one sample.
    """

    inputs: tuple[Value, ...]
    values: tuple[Value, ...]
    weights: tuple[Weight, ...]
    multiply_adds: int
    parameters: int
    stored: int
    computed: int

    @property
    def shapes(self) -> tuple[Shape, ...]:
        return tuple(value.shape for value in self.values)


@dataclass(frozen=True, eq=False)
class Record:
    """All that lowering one layer did. `streams` is the count of random streams before and after."""

    layer: Layer
    facts: LayerFacts
    advice: tuple[str, ...]
    operations: tuple[Operation, ...]
    levels: Mapping[Value, tuple[float, float]]
    streams: tuple[int, int]


class Recorder(Builder):
    """`records` holds the layers that depend on nothing but their settings and inputs, and so can be repeated."""

    def __init__(self, earlier: Mapping[str, Record]) -> None:
        super().__init__()
        self.records: dict[str, Record] = {}
        self._earlier = earlier
        self._looked_back = False
        self._new_levels: dict[Value, tuple[float, float]] = {}

    def producer(self, x: Value) -> Operation | None:
        self._looked_back = True
        return super().producer(x)

    def levels(self, x: Value) -> tuple[float, float]:
        self._looked_back = True
        return super().levels(x)

    def set_levels(self, x: Value, low: float, high: float) -> None:
        super().set_levels(x, low, high)
        self._new_levels[x] = low, high

    def repeat_layer(self, node: Node, inputs: tuple[Value, ...]) -> Record | None:
        """Adds the layer as it was lowered before, if that still holds."""
        record = self._earlier.get(node.id)
        if record is None or record.layer is not node.layer or record.facts.inputs != inputs:
            return None
        before, after = record.streams
        if before != after and before != self._streams:
            return None
        self._streams += after - before
        if not inputs:
            self.inputs[node.id] = record.facts.values[0]
        self._take(node, record)
        return record

    def lower_layer(self, node: Node, inputs: tuple[Value, ...]) -> Record:
        """Raises as `lowering.lower_layer` does."""
        first, objectives, streams = len(self.operations), len(self.objectives), self._streams
        self._looked_back, self._new_levels = False, {}
        values = lower_layer(self, node, inputs)
        is_output = len(self.objectives) > objectives
        operations, weights = tuple(self.operations[first:]), tuple(self.weights)
        multiply_adds = parameters = stored = 0
        computed = self.inputs[node.id].size if node.id in self.inputs else 0
        for operation in operations:
            multiply_adds += operation.multiply_adds
            for value in operation.outputs:
                computed += value.size
        for weight in weights:
            stored += weight.size
            parameters += weight.free_size if weight.trainable else 0
        given = (self.objectives[-1].prediction,) if is_output else values
        facts = LayerFacts(inputs, given, weights, multiply_adds, parameters, stored, computed)
        record = Record(node.layer, facts, tuple(self.advice), operations, self._new_levels, (streams, self._streams))
        plain_start = node.id in self.inputs and not operations
        if is_output or self._looked_back or not (inputs or plain_start):
            return record
        if node.id in self._earlier:
            record = _with_outputs_of(self._earlier[node.id], record)
        del self.operations[first:]
        self._take(node, record)
        return record

    def _take(self, node: Node, record: Record) -> None:
        self.records[node.id] = record
        self.operations += record.operations
        for operation in record.operations:
            self._producers[operation.outputs[0]] = operation
        if record.levels:
            self._levels.update(record.levels)


def _with_outputs_of(old: Record, new: Record) -> Record:
    """Gives a layer's outputs their old identities if they have their old form, so that the layers after it repeat."""
    if not (len(old.facts.values) == len(new.facts.values) == 1 and old.operations and new.operations):
        return new
    (was,), (now,), last = old.facts.values, new.facts.values, new.operations[-1]
    own = old.operations[-1].outputs == (was,) and last.outputs == (now,)
    if not own or (was.shape, was.type, was.origin) != (now.shape, now.type, now.origin):
        return new
    return Record(
        new.layer,
        replace(new.facts, values=(was,)),
        new.advice,
        (*new.operations[:-1], replace(last, outputs=(was,))),
        {was if value is now else value: levels for value, levels in new.levels.items()},
        new.streams,
    )
