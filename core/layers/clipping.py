"""Activations made of straight pieces, which small devices compute cheaply."""

from dataclasses import dataclass
from typing import Annotated

from layerloom.core.errors import SettingError
from layerloom.core.layers.activations import Activation
from layerloom.core.program.builder import Builder
from layerloom.core.program.values import Value
from layerloom.core.settings import Setting

NO_LIMIT = 1e30


@dataclass(frozen=True)
class Clamp(Activation):
    """Keeps each value between two limits."""

    kind = "clamp"
    title = "Clamp"
    keywords = "clip hardtanh limit"
    when_to_use = "Use it where values must stay in a range, or as a cheap tanh."
    formula = "y = min(max(x, low), high)"

    low: Annotated[float, Setting("The least that comes out.", tip="For no limit, use -1e30.")] = -1.0
    high: Annotated[float, Setting("The most that comes out.", tip="For no limit, use 1e30.")] = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.low > self.high:
            raise SettingError(f"Low must be at most High, which is {self.high:g}, not {self.low:g}.")

    @property
    def summary(self) -> str:
        if (self.low <= -NO_LIMIT) != (self.high >= NO_LIMIT):
            return f"at most {self.high:g}" if self.low <= -NO_LIMIT else f"at least {self.low:g}"
        return f"{self.low:g} to {self.high:g}"

    def bend(self, program: Builder, x: Value) -> Value:
        return program.apply("clamp", x, self.low, self.high)


@dataclass(frozen=True)
class HardSigmoid(Activation):
    """A sigmoid made of three straight pieces."""

    kind = "hard-sigmoid"
    title = "Hard sigmoid"
    reach = (0.0, 1.0)
    when_to_use = "Use it to make a gate in a model for a small device, as MobileNetV3 does."
    formula = "y = min(max(x / 6 + 1/2, 0), 1)"

    def bend(self, program: Builder, x: Value) -> Value:
        return _hard_sigmoid(program, x)


@dataclass(frozen=True)
class HardSwish(Activation):
    """Almost a SiLU, with no exponential: x times its hard sigmoid."""

    kind = "hard-swish"
    title = "Hard swish"
    keywords = "mobilenet"
    when_to_use = "Use it in place of SiLU in a model for a small device."
    formula = "y = x · min(max(x / 6 + 1/2, 0), 1)"

    def bend(self, program: Builder, x: Value) -> Value:
        return program.multiply(x, _hard_sigmoid(program, x))


def _hard_sigmoid(program: Builder, x: Value) -> Value:
    return program.apply("clamp", program.apply("line", x, 1 / 6, 0.5), 0.0, 1.0)
