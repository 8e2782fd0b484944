"""What all operations share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from layerloom.core.arrays import Array
from layerloom.core.program.values import Value, Weight

# From the gradient of an operation's first output to those of its inputs.
Pullback: TypeAlias = Callable[[Array], tuple[Array | None, ...]]
Twin: TypeAlias = tuple[tuple[Array, ...], Pullback]


@dataclass
class TwinRun:
    """What the NumPy twins need beside their inputs, and where they leave the weights' gradients."""

    weights: dict[Weight, Array]
    training: bool = False
    seed: int = 0
    step: int = 0
    gradients: dict[Weight, Array] = field(default_factory=dict)
    samples: int = 1

    def add_gradient(self, weight: Weight, gradient: Array) -> None:
        self.gradients[weight] = self.gradients.get(weight, 0) + weight.masked(gradient.reshape(weight.shape))


@dataclass(frozen=True, eq=False)
class Operation(ABC):
    """One step of a program. `layer` is the id of the layer that it came from."""

    layer: str
    inputs: tuple[Value, ...]
    outputs: tuple[Value, ...]

    @property
    def x(self) -> Value:
        return self.inputs[0]

    @property
    def y(self) -> Value:
        return self.outputs[0]

    @property
    def weights(self) -> tuple[Weight, ...]:
        return tuple(item for item in vars(self).values() if isinstance(item, Weight))

    @property
    def multiply_adds(self) -> int:
        """The arithmetic for one sample, forward."""
        return self.y.size

    @property
    def mixes_samples(self) -> bool:
        """Whether, in training, a sample's result depends on the others in its batch."""
        return False

    @abstractmethod
    def twin(self, run: TwinRun, *inputs: Array) -> Twin:
        """The operation in plain NumPy, on batches: the definition that every engine is held to."""
