"""Units that have stopped answering: dead ones, and those stuck at the end of their range."""

from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.graph.analysis import Analysis
from layerloom.core.looking.structure import own_producer, producer, unit_axis
from layerloom.core.program.operations.copies import View
from layerloom.core.program.operations.elementwise import Apply, Drop
from layerloom.core.program.operations.normalising import BatchNormalise
from layerloom.core.program.operations.recurrence import Recur
from layerloom.core.program.values import Value

NEAR_END = 0.025  # of a bounded function's range; tanh's slope is under a tenth from there on
MOSTLY = 0.9  # of a unit's values must be that near an end for it to count as saturated
_RANGES = {"sigmoid": (0.0, 1.0), "tanh": (-1.0, 1.0), "softsign": (-1.0, 1.0)}
_RECTIFIERS = ("relu", "leaky-relu", "elu", "gelu", "silu", "clamp")


@dataclass(frozen=True)
class Activation:
    """The value in which a layer's units are judged. A rectifier is off at 0 and below; `ends` bound the others."""

    layer: str
    value: Value
    axis: int
    rectifies: bool = False
    ends: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False)
class UnitHealth:
    """For each unit: the share of its values that were neither off nor at an end, and the two verdicts."""

    responsive: Array
    dead: Array
    saturated: Array


def activation_of(analysis: Analysis, layer: str) -> Activation:
    """The layer's own activation function, or the one that it feeds, or else its plain output."""
    value = analysis.facts[layer].values[0]
    operation = own_producer(analysis, layer, value)
    while isinstance(operation, Apply) and operation.function == "line" and operation.layer == layer:
        operation = producer(analysis, operation.x)
    if isinstance(operation, Recur):
        return Activation(layer, value, unit_axis(analysis, value), ends=(-1.0, 1.0))
    if not (isinstance(operation, Apply) and operation.layer == layer):
        operation = _next_function(analysis, value)
    if operation is None:
        return Activation(layer, value, unit_axis(analysis, value))
    function, ends = operation.function, _RANGES.get(operation.function)
    rectifies = function in _RECTIFIERS
    if function == "clamp":
        rectifies, ends = operation.a == 0, (operation.a, operation.b)
    return Activation(operation.layer, operation.y, unit_axis(analysis, operation.y), rectifies, ends)


def unit_health(activation: Activation, batch: Array) -> UnitHealth:
    """A unit is dead if it is off for the whole batch or, short of saturating, gives every sample the same."""
    values = np.moveaxis(batch, activation.axis + 1, 0).reshape(batch.shape[activation.axis + 1], len(batch), -1)
    off = values <= 0 if activation.rectifies else np.zeros(values.shape, bool)
    stuck = np.zeros(values.shape, bool)
    if activation.ends:
        low, high = activation.ends
        margin = NEAR_END * (high - low)
        stuck = ~off & ((values >= high - margin) | ((values <= low + margin) & (not activation.rectifies)))
    saturated = stuck.mean((1, 2)) >= MOSTLY
    constant = (values == values[:, :1]).all((1, 2)) & (len(batch) > 1)
    dead = (off.all((1, 2)) | constant) & ~saturated
    return UnitHealth(np.where(dead, 0, (~off & ~stuck).mean((1, 2))), dead, saturated)


def _next_function(analysis: Analysis, value: Value) -> Apply | None:
    while len(readers := [each for each in analysis.lowered.operations if value in each.inputs]) == 1:
        (reader,) = readers
        if isinstance(reader, Apply) and reader.function != "line":
            return reader
        if not isinstance(reader, Apply | BatchNormalise | Drop | View) or reader.y.shape != value.shape:
            break
        value = reader.y
    return None
