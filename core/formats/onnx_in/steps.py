"""The network while it is being worked out: layers that know their sources, shapes and weights."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from layerloom.core.arrays import Array, Shape, format_shape
from layerloom.core.formats.onnx_in.refusals import MisfitError, require, require_fit
from layerloom.core.layers.base import Layer
from layerloom.core.layers.shapes import Flatten, Reshape
from layerloom.core.program.builder import Builder, MismatchError
from layerloom.core.program.values import Value

MOST_VALUES = 1 << 28  # in one sample, at one layer


@dataclass(eq=False)
class Step:
    """`scope` is the dotted name of the part of the source model that it came from, once that is known."""

    layer: Layer
    sources: list["Tap"]
    values: tuple[Value, ...]
    weights: dict[str, Array]
    scope: str | None = None
    followers: dict[tuple[Layer, int], "Step"] = field(default_factory=dict)


class Tap(NamedTuple):
    """One output of a step."""

    step: Step
    port: int = 0

    @property
    def shape(self) -> Shape:
        return self.step.values[self.port].shape

    def then(self, layer: Layer) -> "Tap":
        """Adds a layer that has no weights. Asking twice gives the same one."""
        key = layer, self.port
        if key not in self.step.followers:
            self.step.followers[key] = add(layer, self).step
        return Tap(self.step.followers[key])

    def reshaped(self, shape: Shape) -> "Tap":
        if shape == self.shape:
            return self
        if isinstance(self.step.layer, Reshape | Flatten):
            return self.step.sources[0].reshaped(shape)
        return self.then(Flatten() if len(shape) == 1 else Reshape(shape))


def add(layer: Layer, *sources: Tap, **weights: Array | None) -> Tap:
    """The layer itself judges the shapes, so a step can't hold what the project would refuse."""
    builder = Builder()
    try:
        made = layer.lower(builder, *(tap.step.values[tap.port] for tap in sources))
    except MismatchError as mismatch:
        given = format_shape(sources[mismatch.port].shape)
        raise MisfitError(f"It is given {given}, but {layer.title} needs {mismatch.needs}.") from None
    values = made if isinstance(made, tuple) else (made,)
    require(all(value.size <= MOST_VALUES for value in values), f"One sample would have over {MOST_VALUES:,} values.")
    given_weights = {name: array for name, array in weights.items() if array is not None}
    require_fit({each.name: each.shape for each in builder.weights} == {k: v.shape for k, v in given_weights.items()})
    arrays = {name: np.asarray(array, np.float32) for name, array in given_weights.items()}
    require(all(np.isfinite(array).all() for array in arrays.values()), "Some of its weights are NaN or infinite.")
    return Tap(Step(layer, list(sources), values, arrays))


def steps_behind(ends: Iterable[Step]) -> list[Step]:
    """The ends and all that feeds them, each after its sources."""
    done: dict[Step, None] = {}
    waiting = [(step, False) for step in reversed(list(ends))]
    while waiting:
        step, is_ready = waiting.pop()
        if is_ready:
            done[step] = None
        elif step not in done:
            waiting += [(step, True), *((tap.step, False) for tap in reversed(step.sources))]
    return list(done)
