"""Layers that rearrange values without changing them."""

from dataclasses import dataclass

from layerloom.core.layers.base import Layer
from layerloom.core.program.builder import Builder
from layerloom.core.program.values import Value


@dataclass(frozen=True)
class Flatten(Layer):
    """Lays an image out as one row of values, channel after channel."""

    kind = "flatten"
    title = "Flatten"
    family = "Shape"
    keywords = "vector"

    def lower(self, program: Builder, *inputs: Value) -> Value:
        return program.flatten(inputs[0])
