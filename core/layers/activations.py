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


@dataclass(frozen=True)
class Tanh(Activation):
    """Squashes each value smoothly into −1 to 1."""

    kind = function = "tanh"
    title = "Tanh"
    reach = (-1.0, 1.0)
    levels = _SIGNED_LEVELS


@dataclass(frozen=True)
class Sigmoid(Activation):
    """Squashes each value smoothly into 0 to 1."""

    kind = function = "sigmoid"
    title = "Sigmoid"
    reach = (0.0, 1.0)
    keywords = "logistic"


@dataclass(frozen=True)
class Softmax(Activation):
    """Turns scores into probabilities that add up to 1. In an image it does so across the channels of each pixel."""

    kind = "softmax"
    title = "Softmax"
    reach = (0.0, 1.0)
    keywords = "probability"
    levels = (0.0, 1.0)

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

    def bend(self, program: Builder, x: Value) -> Value:
        return program.apply("clamp", x, 0.0, 6.0)


@dataclass(frozen=True)
class LeakyReLU(Activation):
    """Keeps positive values and shrinks the rest, so that no unit stops learning for good."""

    kind = "leaky-relu"
    title = "Leaky ReLU"

    slope: Annotated[float, Setting("What negative values are multiplied by.")] = 0.01

    def bend(self, program: Builder, x: Value) -> Value:
        return program.apply("leaky-relu", x, self.slope)


@dataclass(frozen=True)
class ELU(Activation):
    """Keeps positive values, and lets negative ones level off smoothly: alpha · (eˣ − 1)."""

    kind = "elu"
    title = "ELU"
    keywords = "exponential"

    alpha: Annotated[float, Setting("How far below 0 it levels off.", minimum=0)] = 1.0

    def bend(self, program: Builder, x: Value) -> Value:
        return program.apply("elu", x, self.alpha, 1.0)


@dataclass(frozen=True)
class SELU(Activation):
    """An ELU scaled so that dense layers with LeCun's start keep mean 0 and variance 1 by themselves."""

    kind = "selu"
    title = "SELU"

    def bend(self, program: Builder, x: Value) -> Value:
        return program.apply("elu", x, 1.6732632423543772, 1.0507009873554805)


@dataclass(frozen=True)
class GELU(Activation):
    """A smooth ReLU: x times the normal distribution's share below x. The usual choice in transformers."""

    kind = function = "gelu"
    title = "GELU"


@dataclass(frozen=True)
class SiLU(Activation):
    """A smooth ReLU: x times sigmoid(x)."""

    kind = function = "silu"
    title = "SiLU"
    keywords = "swish"


@dataclass(frozen=True)
class ScaledTanh(Activation):
    """Tanh moved into 0 to 1: (1 + tanh x) / 2."""

    kind = "scaled-tanh"
    title = "Scaled tanh"
    reach = (0.0, 1.0)

    def bend(self, program: Builder, x: Value) -> Value:
        return program.apply("sigmoid", program.apply("line", x, 2.0, 0.0))


@dataclass(frozen=True)
class Softplus(Activation):
    """A smooth ReLU that is always positive: ln(1 + e^(beta · x)) / beta."""

    kind = "softplus"
    title = "Softplus"
    reach = (0.0, math.inf)

    beta: Annotated[float, Setting("How sharp the bend is.", minimum=1e-6)] = 1.0
    threshold: Annotated[float, Setting("Once beta · x is above this, x passes unchanged.", minimum=0)] = 20.0

    def bend(self, program: Builder, x: Value) -> Value:
        return program.apply("softplus", x, self.beta, self.threshold)


@dataclass(frozen=True)
class Softsign(Activation):
    """Squashes each value into −1 to 1, more gently than tanh: x / (1 + |x|)."""

    kind = function = "softsign"
    title = "Softsign"
    reach = (-1.0, 1.0)


@dataclass(frozen=True)
class Asinh(Activation):
    """Leaves small values almost as they are, and grows like a logarithm for large ones."""

    kind = function = "asinh"
    title = "Asinh"
    levels = _SIGNED_LEVELS


@dataclass(frozen=True)
class Identity(Activation):
    """Passes each value on unchanged. Put it in an activation's place to see what that does."""

    kind = "identity"
    title = "Identity"
    keywords = "none linear"

    def bend(self, program: Builder, x: Value) -> Value:
        return program.alias(x)
