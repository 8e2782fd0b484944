"""The builder's books: what each layer has added to the program so far."""

from collections.abc import Sequence
from typing import Any

from layerloom.core.arrays import Array, Shape
from layerloom.core.program.objective import Objective
from layerloom.core.program.operations.base import Operation
from layerloom.core.program.operations.copies import View
from layerloom.core.program.operations.elementwise import Drop
from layerloom.core.program.operations.products import Convolve
from layerloom.core.program.requirements import require_numbers
from layerloom.core.program.values import Value, Weight


class Collector:
    def __init__(self) -> None:
        self.inputs: dict[str, Value] = {}
        self.operations: list[Operation] = []
        self.objectives: list[Objective] = []
        self.weights: list[Weight] = []
        self.weights_in_use: set[Weight] = set()  # by this layer's operations
        self.advice: list[str] = []
        self._producers: dict[Value, Operation] = {}
        self._levels: dict[Value, tuple[float, float]] = {}
        self._used: set[Weight] = set()
        self._streams = 0
        self._layer = ""
        self._trainable = True

    def begin_layer(self, layer: str, *, trainable: bool) -> None:
        self._layer, self._trainable = layer, trainable
        self.weights, self.weights_in_use, self.advice = [], set(), []

    def advise(self, message: str) -> None:
        """Says something about the layer that doesn't stop it from running."""
        self.advice.append(message)

    def producer(self, x: Value) -> Operation | None:
        return self._producers.get(x)

    def set_levels(self, x: Value, low: float, high: float) -> None:
        """Notes what a class label should aim at in x, away from the label's place and at it."""
        self._levels[x] = low, high

    def levels(self, x: Value) -> tuple[float, float]:
        while x not in self._levels and isinstance(producer := self.producer(x), View | Drop):
            x = producer.x
        return self._levels.get(x, (0.0, 1.0))

    def picture(self, x: Value) -> tuple[int, int]:
        """The height and width of the picture that a feature map was made from."""
        _, height, width = x.shape
        while (producer := self.producer(x)) and producer.inputs:
            if len((x := producer.x).shape) == 3:
                _, height, width = x.shape
        return height, width

    def _add(self, kind: type[Operation], inputs: Sequence[Value], shape: Shape, *settings: Any) -> Value:
        if inputs[0].type != "float":
            raise ValueError(f"{inputs[0].type} values can't be computed with")
        result = Value(require_numbers(shape))
        self._append(kind(self._layer, tuple(inputs), (result,), *settings))
        return result

    def _append(self, operation: Operation) -> None:
        # An engine packs a weight for the one operation that uses it.
        for weight in operation.weights:
            if weight in self._used:
                raise ValueError(f"the weight “{weight.name}” is used twice")
            if weight.mask is not None and not _is_table(operation, weight, weight.mask):
                raise ValueError(
                    f"“{weight.name}” has a mask, which only a convolution of one group takes, by pairs of channels"
                )
            self._used.add(weight)
            self.weights_in_use.add(weight)
        self._producers[operation.y] = operation
        self.operations.append(operation)

    def _keep(self, weight: Weight) -> Weight:
        for other in self.weights:
            if other.name == weight.name:
                raise ValueError(f"two weights are named “{weight.name}”")
        self.weights.append(weight)
        return weight


def _is_table(operation: Operation, weight: Weight, mask: Array) -> bool:
    """Kernels and exports keep no other mask."""
    is_plain = isinstance(operation, Convolve) and operation.groups == 1 and weight is operation.weight
    return is_plain and mask.dtype == bool and mask.shape == (*weight.shape[:2], *(1 for _ in weight.shape[2:]))
