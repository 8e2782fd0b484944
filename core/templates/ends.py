"""What a template needs to know of the data."""

import math
from dataclasses import dataclass, replace

from layerloom.core.arrays import Shape
from layerloom.core.data.dataset import Dataset
from layerloom.core.data.fitting import EIGHT_BIT
from layerloom.core.data.schema import BoxSchema, Schema
from layerloom.core.layers.ends import Output

_MEASURED_SAMPLES, _LEAST_SPREAD = 16, 1e-6


@dataclass(frozen=True)
class Ends:
    """The shapes of a sample and of its target, if it has one. 8-bit values reach the network as 0..1.

    `mean` and `spread` are those of the values that reach it, if they were measured.
    """

    sample: Shape
    target: Shape | None
    classes: bool
    eight_bit: bool
    boxes: BoxSchema | None = None
    mean: float = 0.0
    spread: float = 1.0

    @classmethod
    def of(cls, schema: Schema) -> "Ends":
        source = schema.inputs[0]
        target = schema.targets[0].shape if schema.targets else None
        return cls(source.shape, target, bool(schema.classes), source.scaling == EIGHT_BIT, schema.boxes)

    def measured(self, data: Dataset) -> "Ends":
        source = data.schema.inputs[0]
        rows = data.train.rows[:: math.ceil(len(data.train) / _MEASURED_SAMPLES) or 1]
        values = source.scaling.apply(data.train.inputs[source.name][rows].reshape(-1, *source.shape))
        mean, spread = (float(values.mean()), float(values.std())) if values.size else (0.0, 0.0)
        return replace(self, mean=mean, spread=spread) if spread > _LEAST_SPREAD else self

    @property
    def units(self) -> int:
        return math.prod(self.target or ())

    @property
    def output(self) -> Output:
        return Output("cross-entropy" if self.classes else "mse")


GREY_DIGITS = Ends((1, 28, 28), (10,), classes=True, eight_bit=True)
