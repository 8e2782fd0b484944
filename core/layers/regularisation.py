"""Layers that work against overfitting."""

from dataclasses import dataclass
from typing import Annotated

from layerloom.core.layers.base import Layer
from layerloom.core.program.builder import Builder
from layerloom.core.program.values import Value
from layerloom.core.settings import Setting


@dataclass(frozen=True)
class Dropout(Layer):
    """While training, sets random values to 0 so that no unit is relied on. It does nothing when predicting."""

    kind = "dropout"
    title = "Dropout"
    family = "Regularisation"
    keywords = "overfitting"

    rate: Annotated[float, Setting("The share of values that is dropped.", minimum=0, below=1)] = 0.5

    @property
    def summary(self) -> str:
        return f"{100 * self.rate:g}%"

    def lower(self, program: Builder, *inputs: Value) -> Value:
        return program.dropout(inputs[0], self.rate)
