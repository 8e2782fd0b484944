"""Activations: the bends that let a network learn more than straight lines."""

from dataclasses import dataclass
from typing import ClassVar

from layerloom.core.layers.base import Layer
from layerloom.core.program.builder import Builder
from layerloom.core.program.operations.elementwise import Function
from layerloom.core.program.values import Value


@dataclass(frozen=True)
class _Activation(Layer):
    family = "Activation"
    function: ClassVar[Function]

    def lower(self, program: Builder, *inputs: Value) -> Value:
        return program.apply(self.function, inputs[0])


@dataclass(frozen=True)
class ReLU(_Activation):
    """Keeps positive values and turns the rest to 0. The usual choice between layers."""

    kind = function = "relu"
    title = "ReLU"
    keywords = "rectifier"


@dataclass(frozen=True)
class Tanh(_Activation):
    """Squashes each value smoothly into −1 to 1."""

    kind = function = "tanh"
    title = "Tanh"


@dataclass(frozen=True)
class Sigmoid(_Activation):
    """Squashes each value smoothly into 0 to 1."""

    kind = function = "sigmoid"
    title = "Sigmoid"
    keywords = "logistic"


@dataclass(frozen=True)
class Softmax(Layer):
    """Turns scores into probabilities that add up to 1. In an image it does so across the channels of each pixel."""

    kind = "softmax"
    title = "Softmax"
    family = "Activation"
    keywords = "probability"

    def lower(self, program: Builder, *inputs: Value) -> Value:
        return program.softmax(inputs[0], 0)
