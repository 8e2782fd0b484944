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
    when_to_use = (
        "Add it before a dense layer when the training loss falls but the validation loss rises. Never put it last."
    )
    formula = "in training: y = 0 with the chance rate, else x / (1 − rate)\nin predicting: y = x"

    rate: Annotated[
        float,
        Setting(
            "The share of values that is dropped.",
            minimum=0,
            below=1,
            tip="Use 0.1 to 0.2 after convolutions, and up to 0.5 between dense layers.",
        ),
    ] = 0.5

    @property
    def summary(self) -> str:
        return f"{100 * self.rate:g}%"

    def lower(self, program: Builder, *inputs: Value) -> Value:
        return program.dropout(inputs[0], self.rate)
