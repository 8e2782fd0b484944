"""Arithmetic on each value."""

from dataclasses import dataclass
from typing import Annotated, Literal

from layerloom.core.layers.axes import axis_of
from layerloom.core.layers.base import Layer
from layerloom.core.layers.weighted import Scaled
from layerloom.core.program.builder import Builder
from layerloom.core.program.values import Value
from layerloom.core.settings import MOST_AXES, Setting


@dataclass(frozen=True)
class Scale(Layer):
    """Multiplies each value by a fixed number and adds another."""

    kind = "scale"
    title = "Linear scale"
    family = "Arithmetic"
    keywords = "shift offset"
    when_to_use = "Use it to bring values into the range that published weights expect."
    formula = "y = scale · x + offset"

    scale: Annotated[
        float, Setting("What each value is multiplied by.", tip="2, with an offset of −1, turns 0 to 1 into −1 to 1.")
    ] = 1.0
    offset: Annotated[float, Setting("What is then added.", tip="Use it to centre values on 0.")] = 0.0

    @property
    def summary(self) -> str:
        return f"{self.scale:g}·x {'−' if self.offset < 0 else '+'} {abs(self.offset):g}"

    def lower(self, program: Builder, *inputs: Value) -> Value:
        return program.apply("line", inputs[0], self.scale, self.offset)


@dataclass(frozen=True)
class Power(Layer):
    """Raises each value to a fixed power. A power that is not whole needs positive values."""

    kind = "power"
    title = "Power"
    family = "Arithmetic"
    keywords = "square root exponent"
    when_to_use = "Use it to square a signal into its energy, or to take a root."
    formula = "y = scale · x^exponent"

    exponent: Annotated[
        float, Setting("The power that each value is raised to.", tip="2 squares, and 0.5 takes the root.")
    ] = 2.0
    scale: Annotated[float, Setting("What the result is multiplied by.", tip="Lower it if the powers grow large.")] = (
        1.0
    )

    @property
    def summary(self) -> str:
        return f"x^{self.exponent:g}"

    def lower(self, program: Builder, *inputs: Value) -> Value:
        return program.apply("power", inputs[0], self.exponent, self.scale)


@dataclass(frozen=True)
class Affine(Scaled):
    """Multiplies each channel by a learned scale, and adds a learned offset."""

    kind = "affine"
    title = "Scale and shift"
    family = "Arithmetic"
    keywords = "affine gain bias layerscale"
    when_to_use = "Use it to let the network weigh a branch's channels. Frozen, it holds a fixed scaling for each."
    formula = "y = w · x + b, with a w and a b for each place along the axis"

    axis: Annotated[
        int | Literal["all"],
        Setting(
            "The axis whose places each have their own scale and offset. With “all”, every value has.",
            minimum=-MOST_AXES,
            maximum=MOST_AXES - 1,
            tip="Use 0 for pictures and rows, and -1 for the features of a sequence.",
        ),
    ] = 0
    bias: Annotated[bool, Setting("Add a learned offset.", tip="Turn it off to scale only.")] = True

    def lower(self, program: Builder, *inputs: Value) -> Value:
        (x,) = inputs
        axis = None if self.axis == "all" else axis_of(x, self.axis)
        shape = x.shape if axis is None else (x.shape[axis],)
        return program.rescale(x, *self.make_weights(program, shape, shape if self.bias else None, fans=(1, 1)), axis)
