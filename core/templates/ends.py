"""What a template needs to know of the data."""

import math
from dataclasses import dataclass

from layerloom.core.arrays import Shape
from layerloom.core.data.fitting import EIGHT_BIT
from layerloom.core.data.schema import BoxSchema, Schema
from layerloom.core.layers.ends import Output


@dataclass(frozen=True)
class Ends:
    """The shapes of a sample and of its target, if it has one. 8-bit values reach the network as 0..1."""

    sample: Shape
    target: Shape | None
    classes: bool
    eight_bit: bool
    boxes: BoxSchema | None = None

    @classmethod
    def of(cls, schema: Schema) -> "Ends":
        source = schema.inputs[0]
        target = schema.targets[0].shape if schema.targets else None
        return cls(source.shape, target, bool(schema.classes), source.scaling == EIGHT_BIT, schema.boxes)

    @property
    def units(self) -> int:
        return math.prod(self.target or ())

    @property
    def output(self) -> Output:
        return Output("cross-entropy" if self.classes else "mse")


GREY_DIGITS = Ends((1, 28, 28), (10,), classes=True, eight_bit=True)
