"""The fully connected layer."""

from dataclasses import dataclass
from typing import Annotated

from layerloom.core.layers.weighted import Weighted
from layerloom.core.program.builder import Builder
from layerloom.core.program.values import Value
from layerloom.core.settings import Setting


@dataclass(frozen=True)
class Dense(Weighted):
    """Connects every input value to every output unit. An image is flattened first, unless “Last axis” is on."""

    kind = "dense"
    title = "Dense"
    family = "Dense"
    keywords = "fully connected linear fc"

    units: Annotated[int, Setting("How many values come out.", minimum=1, maximum=1_000_000)] = 128
    bias: Annotated[bool, Setting("Add a learned offset to each unit.")] = True
    last_axis: Annotated[
        bool, Setting("Treat each row along the last axis by itself, as for the steps of a sequence.")
    ] = False

    @property
    def summary(self) -> str:
        return f"{self.units} units" if self.units > 1 else "1 unit"

    def lower(self, program: Builder, *inputs: Value) -> Value:
        x = inputs[0] if self.last_axis else program.flatten(inputs[0])
        weights = self.make_weights(program, (self.units, x.shape[-1]), (self.units,) if self.bias else None)
        return program.product(x, *weights)
