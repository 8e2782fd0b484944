"""An ONNX graph in the making, with names that follow the layers'."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from layerloom.core.arrays import Array, Shape, Weights
from layerloom.core.program.values import Value, Weight


@dataclass(eq=False)
class Tensor:
    """`label` is the name that it would like. Names are made unique only when the graph is written."""

    label: str
    constant: Array | None = None


@dataclass(eq=False)
class Step:
    label: str
    operator: str
    inputs: Sequence[Tensor | None]
    outputs: Sequence[Tensor]
    attributes: dict[str, Any] = field(default_factory=dict)


class Draft:
    """`tensors` holds what stands for each of the program's values. What is added is labelled under `scope`.

    `batch` is any input of the graph.
    """

    def __init__(self, weights: Weights, batch: Tensor) -> None:
        self.steps: list[Step] = []
        self.tensors: dict[Value, Tensor] = {}
        self.holders: dict[Weight, Tensor] = {}
        self.scope = ""
        self._weights, self._batch = weights, batch

    def add(self, operator: str, *inputs: Tensor | float | None, **attributes: Any) -> Tensor:
        """A number among the inputs becomes a float32 constant, and None leaves an optional input out."""
        return self.add_several(1, operator, *inputs, **attributes)[0]

    def add_several(self, count: int, operator: str, *inputs: Tensor | float | None, **attributes: Any) -> list[Tensor]:
        label = f"{self.scope}/{operator}"
        given = [each if each is None or isinstance(each, Tensor) else self.constant(each) for each in inputs]
        while given and given[-1] is None:
            given.pop()
        outputs = [Tensor(label) for _ in range(count)]
        self.steps.append(Step(label, operator, given, outputs, attributes))
        return outputs

    def constant(self, values: ArrayLike, name: str = "constant", dtype: DTypeLike = np.float32) -> Tensor:
        with np.errstate(over="ignore"):
            return Tensor(f"{self.scope}/{name}", np.asarray(values, dtype))

    def whole(self, values: ArrayLike, name: str = "constant") -> Tensor:
        return self.constant(values, name, np.int64)

    def array(self, weight: Weight) -> Array:
        return weight.masked(self._weights[weight.layer][weight.name])

    def weight(self, weight: Weight, shape: Shape | None = None) -> Tensor:
        return self.holding(weight.name, self.array(weight).reshape(shape or weight.shape), weight)

    def holding(self, name: str, array: Array, *weights: Weight | None) -> Tensor:
        """A constant that holds weights in a layout that the importer knows by this name."""
        tensor = Tensor(f"{self.scope}.{name}", np.asarray(array, np.float32))
        self.holders.update(dict.fromkeys(filter(None, weights), tensor))
        return tensor

    def optional(self, weight: Weight | None) -> Tensor | None:
        return self.weight(weight) if weight else None

    def reshape(self, x: Tensor, shape: Shape) -> Tensor:
        """`shape` is one sample's."""
        if len(shape) == 1:
            return self.add("Flatten", x)
        return self.add("Reshape", x, self.whole([0, *shape], "shape"))

    def slice(self, x: Tensor, axis: int, start: int, stop: int) -> Tensor:
        return self.add("Slice", x, self.whole([start], "start"), self.whole([stop], "end"), self.whole([axis], "axis"))

    def for_each_sample(self, x: Tensor, shape: Shape) -> Tensor:
        """x, broadcast to a batch of samples of this shape."""
        sizes = self.add("Concat", self.add("Shape", self._batch, end=1), self.whole(shape, "shape"), axis=0)
        return self.add("Expand", x, sizes)

    def steps_for(self, wanted: Iterable[Tensor]) -> list[Step]:
        """Only those that the wanted tensors depend on, which leaves out what serves the loss alone."""
        needed: set[Tensor | None] = set(wanted)
        kept = []
        for step in reversed(self.steps):
            if needed.intersection(step.outputs):
                needed.update(step.inputs)
                kept.append(step)
        return kept[::-1]
