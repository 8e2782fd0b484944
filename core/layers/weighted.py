"""The settings that all layers with weights share."""

from dataclasses import dataclass
from typing import Annotated

from layerloom.core.arrays import Shape
from layerloom.core.layers.base import Layer
from layerloom.core.program.builder import Builder
from layerloom.core.program.initialisers import Initialiser, Rule
from layerloom.core.program.values import Weight
from layerloom.core.settings import Setting


@dataclass(frozen=True, kw_only=True)
class Trainable(Layer):
    """A layer that can be frozen."""

    trainable: Annotated[bool, Setting("Let training change this layer's weights. Turn it off to freeze them.")] = True

    @property
    def frozen(self) -> bool:
        return not self.trainable


@dataclass(frozen=True, kw_only=True)
class Weighted(Trainable):
    """A layer whose weights start from a rule that the user picks."""

    weight_init: Annotated[
        Rule,
        Setting(
            "How the weights are drawn at the start. Xavier suits most layers; He suits ReLU.", label="Weights start"
        ),
    ] = "xavier"

    def make_weight(self, program: Builder, shape: Shape, fan_in: int, fan_out: int, name: str = "weight") -> Weight:
        return program.weight(name, shape, Initialiser(self.weight_init, 1.0, fan_in, fan_out))

    def make_bias(self, program: Builder, size: int, name: str = "bias") -> Weight:
        return program.weight(name, (size,), Initialiser())
