"""The settings that all layers with weights share."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Literal, TypeAlias

from layerloom.core.arrays import Array, Shape
from layerloom.core.layers.base import Layer
from layerloom.core.program.builder import Builder
from layerloom.core.program.initialisers import Initialiser, Rule
from layerloom.core.program.values import Weight
from layerloom.core.settings import Setting

_SCALE_HELP = "Multiplies what the rule draws; for “constant” it is the value. “auto” is 1, or 0 for “constant”."

WeightRule: TypeAlias = Annotated[
    Rule,
    Setting(
        "How the weights are drawn at the start. Xavier suits most layers; He suits ReLU.",
        label="Weights start",
        tip="Change it if a deep network learns nothing at first.",
    ),
]
WeightScale: TypeAlias = Annotated[
    float | Literal["auto"], Setting(_SCALE_HELP, label="Weights scale", tip="Lower it if the first losses are huge.")
]


@dataclass(frozen=True, kw_only=True)
class Weighted(Layer):
    """A layer with weights, which can be frozen, and start from rules that the user picks."""

    trainable: Annotated[
        bool,
        Setting(
            "Let training change this layer's weights. Turn it off to freeze them.",
            tip="Freeze early layers that already work when you have few samples.",
        ),
    ] = True
    weight_init: WeightRule = "xavier"
    weight_scale: WeightScale = "auto"
    bias_init: Annotated[
        Rule,
        Setting(
            "How the biases are drawn at the start.", label="Biases start", tip="Constant suits nearly every network."
        ),
    ] = "constant"
    bias_scale: Annotated[
        float | Literal["auto"],
        Setting(_SCALE_HELP, label="Biases scale", tip="Lower it if the first losses are huge."),
    ] = "auto"

    @property
    def frozen(self) -> bool:
        return not self.trainable

    def applies(self, name: str) -> bool:
        return name not in ("bias_init", "bias_scale") or getattr(self, "bias", True)

    def make_weights(
        self,
        program: Builder,
        shape: Shape,
        bias: Shape | None,
        names: tuple[str, str] = ("weight", "bias"),
        fans: tuple[int, int] | None = None,
        mask: Array | None = None,
    ) -> tuple[Weight, Weight | None]:
        """A weight, and a bias if its shape is given. Fan-in and fan-out follow from the shape, as in PyTorch."""
        taps = math.prod(shape[2:])
        fans = fans or (math.prod(shape[1:]), shape[0] * taps)
        weight = program.weight(names[0], shape, _initialiser(self.weight_init, self.weight_scale, fans), mask)
        if bias is None:
            return weight, None
        return weight, program.weight(names[1], bias, _initialiser(self.bias_init, self.bias_scale, fans))


@dataclass(frozen=True, kw_only=True)
class Scaled(Weighted):
    """A layer whose weights scale each value, and so start at 1."""

    weight_init: WeightRule = "constant"
    weight_scale: WeightScale = 1.0


@lru_cache(1024)
def _initialiser(rule: Rule, scale: float | Literal["auto"], fans: tuple[int, int]) -> Initialiser:
    return Initialiser(rule, float(rule != "constant") if scale == "auto" else scale, *fans)
