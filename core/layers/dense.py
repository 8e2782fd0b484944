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
    when_to_use = (
        "Use it on rows of a table, and as the last layer, with one unit for each class or target. On a large picture "
        "it needs very many weights, so shrink that first."
    )
    formula = "y[j] = Σ w[j, i] · x[i] + b[j], over the inputs i"

    units: Annotated[
        int,
        Setting(
            "How many values come out.",
            minimum=1,
            maximum=1_000_000,
            tip="In the last layer, one for each class or target. Before that, 32 to 256 is usual.",
        ),
    ] = 128
    bias: Annotated[
        bool, Setting("Add a learned offset to each unit.", tip="Turn it off when batch normalisation follows.")
    ] = True
    last_axis: Annotated[
        bool,
        Setting(
            "Treat each row along the last axis by itself, as for the steps of a sequence.",
            tip="Turn it on inside a transformer block.",
        ),
    ] = False

    @property
    def summary(self) -> str:
        return f"{self.units} units" if self.units > 1 else "1 unit"

    def lower(self, program: Builder, *inputs: Value) -> Value:
        x = inputs[0] if self.last_axis else program.flatten(inputs[0])
        weights = self.make_weights(program, (self.units, x.shape[-1]), (self.units,) if self.bias else None)
        return program.product(x, *weights)
