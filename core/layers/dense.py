"""The fully connected layer."""

from dataclasses import dataclass
from typing import Annotated

from layerloom.core.layers.weighted import Weighted
from layerloom.core.program.builder import Builder
from layerloom.core.program.values import Value
from layerloom.core.settings import Setting


@dataclass(frozen=True)
class Dense(Weighted):
    """Connects every input value to every output unit. An image is flattened first."""

    kind = "dense"
    title = "Dense"
    family = "Dense"
    keywords = "fully connected linear fc"

    units: Annotated[int, Setting("How many values come out.", minimum=1, maximum=1_000_000)] = 128
    bias: Annotated[bool, Setting("Add a learned offset to each unit.")] = True

    @property
    def summary(self) -> str:
        return f"{self.units} units" if self.units > 1 else "1 unit"

    def lower(self, program: Builder, *inputs: Value) -> Value:
        x = program.flatten(inputs[0])
        weight = self.make_weight(program, (self.units, x.size), x.size, self.units)
        return program.product(x, weight, self.make_bias(program, self.units) if self.bias else None)
