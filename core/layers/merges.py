"""Layers that bring branches together."""

from dataclasses import dataclass
from functools import reduce
from operator import floordiv
from typing import Annotated

from layerloom.core.arrays import format_shape
from layerloom.core.layers.axes import Axis, axis_of
from layerloom.core.layers.base import Layer, Port
from layerloom.core.program.builder import Builder, MismatchError, with_length
from layerloom.core.program.values import Value
from layerloom.core.settings import Setting


@dataclass(frozen=True)
class Merge(Layer):
    family = "Merge"

    inputs: Annotated[
        int, Setting("How many branches come in.", minimum=2, maximum=32, tip="Raise it to get another input.")
    ] = 2

    @property
    def input_ports(self) -> tuple[Port, ...]:
        return tuple(Port(f"in {number + 1}") for number in range(self.inputs))


@dataclass(frozen=True)
class _ValueByValue(Merge):
    broadcast: Annotated[
        bool,
        Setting(
            "Repeat a branch along each axis where its length is 1, so that 8×1×1 meets 8×7×7.",
            tip="Turn it on for a gate with one value for each channel.",
        ),
    ] = False

    def _alike(self, program: Builder, inputs: tuple[Value, ...]) -> list[Value]:
        shape = inputs[0].shape
        for port, x in enumerate(inputs):
            if self.broadcast and len(x.shape) == len(shape):
                fits = all(ours == theirs or 1 in (ours, theirs) for ours, theirs in zip(shape, x.shape, strict=True))
            else:
                fits = x.shape == shape
            if not fits:
                raise MismatchError(
                    f"{format_shape(shape)}, like its first input",
                    "Change the channels, units or padding in one branch until the shapes agree.",
                    port,
                )
            shape = tuple(map(max, shape, x.shape))
        return [x if x.shape == shape else program.repeat(x, tuple(map(floordiv, shape, x.shape))) for x in inputs]


@dataclass(frozen=True)
class Add(_ValueByValue):
    """Adds branches of one shape, value by value. This is how a skip connection rejoins."""

    kind = "add"
    title = "Add"
    keywords = "sum residual skip"
    when_to_use = "Use it to let a signal go round a few layers, which keeps a deep network trainable."
    formula = "y = x₁ + x₂ + …"

    def lower(self, program: Builder, *inputs: Value) -> Value:
        return reduce(program.add, self._alike(program, inputs))


@dataclass(frozen=True)
class Multiply(_ValueByValue):
    """Multiplies branches of one shape, value by value, so that one can gate another."""

    kind = "multiply"
    title = "Multiply"
    keywords = "product gate"
    when_to_use = "Use it with a sigmoid on one branch, which then says how much of the other passes."
    formula = "y = x₁ · x₂ · …"

    def lower(self, program: Builder, *inputs: Value) -> Value:
        return reduce(program.multiply, self._alike(program, inputs))


@dataclass(frozen=True)
class Concat(Merge):
    """Joins branches end to end: images by their channels, rows by their values."""

    kind = "concat"
    title = "Concat"
    keywords = "concatenate join stack"
    when_to_use = "Use it to keep all that the branches found, as in a U-Net, or to join two kinds of input."
    formula = "y = [x₁, x₂, …] along the axis"

    axis: Axis = 0

    def lower(self, program: Builder, *inputs: Value) -> Value:
        first, axis = inputs[0].shape, axis_of(inputs[0], self.axis)
        for port, x in enumerate(inputs):
            needed = with_length(first, axis, x.shape[min(axis, len(x.shape) - 1)])
            if x.shape != needed:
                raise MismatchError(
                    f"{format_shape(needed)}, to join the first's {format_shape(first)}",
                    "Change the padding, stride or pooling in one branch until the sizes agree, or flatten both.",
                    port,
                )
        return program.concat(inputs, axis)


@dataclass(frozen=True)
class MatrixProduct(Layer):
    """Multiplies two branches as matrices, over their last two axes."""

    kind = "matrix-product"
    title = "Matrix product"
    family = "Merge"
    stem = "product"
    keywords = "matmul dot bmm"
    when_to_use = "Use it to compare every step of one branch with every step of another, as attention does."
    formula = "y[…, i, k] = Σ left[…, i, j] · right[…, j, k], over j"

    @property
    def input_ports(self) -> tuple[Port, ...]:
        return Port("left"), Port("right")

    def lower(self, program: Builder, *inputs: Value) -> Value:
        left, right = inputs
        if len(left.shape) < 2:
            raise MismatchError("rows×columns, such as 50×8", "Put a Reshape before it.")
        needed = (*left.shape[:-2], left.shape[-1], right.shape[-1])
        if right.shape != needed:
            raise MismatchError(
                f"{format_shape(needed)}, to multiply the first's {format_shape(left.shape)}",
                "Put a Permute before it, or change the units in one branch.",
                1,
            )
        return program.matmul(left, right)
