"""Activations: the bends that let a network learn more than straight lines."""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar

from layerloom.core.layers.axes import Axis, axis_of
from layerloom.core.layers.base import Layer
from layerloom.core.program.builder import Builder
from layerloom.core.program.functions import Function
from layerloom.core.program.values import Value
from layerloom.core.settings import Setting

_SIGNED_LEVELS = (-0.8, 0.8)


@dataclass(frozen=True)
class Activation(Layer):
    family = "Activation"
    function: ClassVar[Function]
    # What a class label aims at, when no cross-entropy follows: just inside the range, where the slope is not yet 0.
    levels: ClassVar[tuple[float, float]] = (0.1, 0.9)
    reach: ClassVar[tuple[float, float]] = (-math.inf, math.inf)  # the least and the most that it can give

    def bend(self, program: Builder, x: Value) -> Value:
        return program.apply(self.function, x)

    def lower(self, program: Builder, *inputs: Value) -> Value:
        y = self.bend(program, inputs[0])
        program.set_levels(y, *self.levels)
        return y


@dataclass(frozen=True)
class ReLU(Activation):
    """Keeps positive values and turns the rest to 0. The usual choice between layers."""

    kind = function = "relu"
    title = "ReLU"
    keywords = "rectifier"
    reach = (0.0, math.inf)
    when_to_use = "Put one after every dense layer or convolution but the last."
    formula = "y = max(x, 0)"


@dataclass(frozen=True)
class Tanh(Activation):
    """Squashes each value smoothly into −1 to 1."""

    kind = function = "tanh"
    title = "Tanh"
    reach = (-1.0, 1.0)
    levels = _SIGNED_LEVELS
    when_to_use = "Use it in small networks, or last when the targets lie from −1 to 1."
    formula = "y = (eˣ − e⁻ˣ) / (eˣ + e⁻ˣ)"


@dataclass(frozen=True)
class Sigmoid(Activation):
    """Squashes each value smoothly into 0 to 1."""

    kind = function = "sigmoid"
    title = "Sigmoid"
    reach = (0.0, 1.0)
    keywords = "logistic"
    when_to_use = (
        "Use it last when the targets lie from 0 to 1, such as pixels, or to make a gate. Between layers it learns "
        "slowly."
    )
    formula = "y = 1 / (1 + e⁻ˣ)"


@dataclass(frozen=True)
class Softmax(Activation):
    """Turns scores into probabilities that add up to 1. In an image it does so across the channels of each pixel."""

    kind = "softmax"
    title = "Softmax"
    reach = (0.0, 1.0)
    keywords = "probability"
    levels = (0.0, 1.0)
    when_to_use = "Use it to make shares inside a network. An Output with cross-entropy applies one itself."
    formula = "y[i] = exp(x[i]) / Σ exp(x[j]), over all j along the axis"

    axis: Axis = 0

    def bend(self, program: Builder, x: Value) -> Value:
        return program.softmax(x, axis_of(x, self.axis))


@dataclass(frozen=True)
class ReLU6(Activation):
    """Keeps values between 0 and 6, and cuts off the rest. It suits networks that will run in 8 bits."""

    kind = "relu6"
    title = "ReLU6"
    reach = (0.0, 6.0)
    stem = "relu6_"
    when_to_use = "Use it in place of ReLU in a model for a small device."
    formula = "y = min(max(x, 0), 6)"

    def bend(self, program: Builder, x: Value) -> Value:
        return program.apply("clamp", x, 0.0, 6.0)


@dataclass(frozen=True)
class LeakyReLU(Activation):
    """Keeps positive values and shrinks the rest, so that no unit stops learning for good."""

    kind = "leaky-relu"
    title = "Leaky ReLU"
    when_to_use = "Use it in place of ReLU when many units give 0 for every sample."
    formula = "y = x if x > 0, else slope · x"

    slope: Annotated[float, Setting("What negative values are multiplied by.", tip="0.01 to 0.2 is usual.")] = 0.01

    def bend(self, program: Builder, x: Value) -> Value:
        return program.apply("leaky-relu", x, self.slope)


@dataclass(frozen=True)
class ELU(Activation):
    """Keeps positive values, and lets negative ones level off smoothly."""

    kind = "elu"
    title = "ELU"
    keywords = "exponential"
    when_to_use = "Try it in place of ReLU in a network that has no normalisation."
    formula = "y = x if x > 0, else alpha · (eˣ − 1)"

    alpha: Annotated[float, Setting("How far below 0 it levels off.", minimum=0, tip="1 is nearly always right.")] = 1.0

    def bend(self, program: Builder, x: Value) -> Value:
        return program.apply("elu", x, self.alpha, 1.0)


@dataclass(frozen=True)
class SELU(Activation):
    """An ELU scaled so that dense layers with LeCun's start keep mean 0 and variance 1 by themselves."""

    kind = "selu"
    title = "SELU"
    when_to_use = "Use it in a deep stack of dense layers, with “Weights start” set to lecun."
    formula = "y = 1.0507 · x if x > 0, else 1.0507 · 1.6733 · (eˣ − 1)"

    def bend(self, program: Builder, x: Value) -> Value:
        return program.apply("elu", x, 1.6732632423543772, 1.0507009873554805)


@dataclass(frozen=True)
class GELU(Activation):
    """A smooth ReLU: x times the normal distribution's share below x. The usual choice in transformers."""

    kind = function = "gelu"
    title = "GELU"
    when_to_use = "Use it between the two dense layers of a transformer block."
    formula = "y = x · (1 + erf(x / √2)) / 2\napproximate: y = x · (1 + tanh(√(2/π) · (x + 0.044715 · x³))) / 2"

    approximate: Annotated[
        bool, Setting("Use the formula with tanh.", tip="Turn it on only to match published weights.")
    ] = False

    def bend(self, program: Builder, x: Value) -> Value:
        if not self.approximate:
            return program.apply("gelu", x)
        gain = 2 * math.sqrt(2 / math.pi)
        inner = program.multiply(x, program.apply("line", program.multiply(x, x), 0.044715 * gain, gain))
        return program.multiply(x, program.apply("sigmoid", inner))


@dataclass(frozen=True)
class SiLU(Activation):
    """A smooth ReLU: x times sigmoid(x)."""

    kind = function = "silu"
    title = "SiLU"
    keywords = "swish"
    when_to_use = (
        "Try it in place of ReLU in a deep network. It costs a little more, and is often a little more accurate."
    )
    formula = "y = x / (1 + e⁻ˣ)"


@dataclass(frozen=True)
class ScaledTanh(Activation):
    """Tanh moved into 0 to 1."""

    kind = "scaled-tanh"
    title = "Scaled tanh"
    reach = (0.0, 1.0)
    when_to_use = "Use it where a sigmoid would do, but a steeper one is wanted."
    formula = "y = (1 + tanh x) / 2"

    def bend(self, program: Builder, x: Value) -> Value:
        return program.apply("sigmoid", program.apply("line", x, 2.0, 0.0))


@dataclass(frozen=True)
class Softplus(Activation):
    """A smooth ReLU that is always positive."""

    kind = "softplus"
    title = "Softplus"
    reach = (0.0, math.inf)
    when_to_use = "Use it where a value must be above 0, such as a variance."
    formula = "y = ln(1 + exp(beta · x)) / beta"

    beta: Annotated[
        float, Setting("How sharp the bend is.", minimum=1e-6, tip="Raise it to come closer to a ReLU.")
    ] = 1.0
    threshold: Annotated[
        float,
        Setting(
            "Once beta · x is above this, x passes unchanged.",
            minimum=0,
            tip="It only guards against overflow, so leave it.",
        ),
    ] = 20.0

    def bend(self, program: Builder, x: Value) -> Value:
        return program.apply("softplus", x, self.beta, self.threshold)


@dataclass(frozen=True)
class Softsign(Activation):
    """Squashes each value into −1 to 1, more gently than tanh."""

    kind = function = "softsign"
    title = "Softsign"
    reach = (-1.0, 1.0)
    when_to_use = "Use it in place of tanh on a device where exponentials are slow."
    formula = "y = x / (1 + |x|)"


@dataclass(frozen=True)
class Asinh(Activation):
    """Leaves small values almost as they are, and grows like a logarithm for large ones."""

    kind = function = "asinh"
    title = "Asinh"
    levels = _SIGNED_LEVELS
    when_to_use = "Use it to tame values that span many orders of magnitude, of either sign."
    formula = "y = ln(x + √(x² + 1))"


@dataclass(frozen=True)
class Identity(Activation):
    """Passes each value on unchanged. Put it in an activation's place to see what that does."""

    kind = "identity"
    title = "Identity"
    keywords = "none linear"
    when_to_use = "Use it to hold a place, or to name a point in the network."
    formula = "y = x"

    def bend(self, program: Builder, x: Value) -> Value:
        return program.alias(x)
