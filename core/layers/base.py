"""What every layer declares."""

import inspect
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal, TypeAlias

from layerloom.core.arrays import Shape
from layerloom.core.program.builder import Builder
from layerloom.core.program.values import Value, ValueType
from layerloom.core.settings import Configurable

Family: TypeAlias = Literal[
    "Input and output",
    "Dense",
    "Convolution",
    "Pooling",
    "Activation",
    "Regularisation",
    "Normalisation",
    "Merge",
    "Shape",
    "Enlarging",
    "Sequence",
    "Arithmetic",
    "Detection",
    "Other",
]
SHAPE_KEEPING: tuple[Family, ...] = ("Activation", "Regularisation", "Normalisation")


@dataclass(frozen=True)
class Port:
    name: str
    type: ValueType = "float"


@dataclass(frozen=True)
class Layer(Configurable, ABC):
    """A frozen record of settings that can say what it computes. Its docstring is its help."""

    kind: ClassVar[str]  # its lasting name in files
    title: ClassVar[str]  # its name in the palette
    family: ClassVar[Family] = "Other"
    stem: ClassVar[str] = ""  # what its layers are called, before their number; the kind if blank
    keywords: ClassVar[str] = ""  # other words that the palette finds it by
    when_to_use: ClassVar[str] = ""
    formula: ClassVar[str] = ""  # plain text, from the input x to the output y

    @classmethod
    def help(cls) -> str:
        return inspect.cleandoc(cls.__doc__ or "")

    @property
    def input_ports(self) -> tuple[Port, ...]:
        return (Port("in"),)

    @property
    def output_ports(self) -> tuple[Port, ...]:
        return (Port("out"),)

    @property
    def summary(self) -> str:
        """The settings that matter most, in a few words for the canvas."""
        return ""

    @property
    def frozen(self) -> bool:
        return False

    def grid_size(self, name: str, *inputs: Shape) -> tuple[int, int]:
        """The rows and columns that a setting of kind "grid" needs, given the shapes that arrive."""
        raise LookupError(f"{self.title} has no grid “{name}”")

    @abstractmethod
    def lower(self, program: Builder, *inputs: Value) -> Value | tuple[Value, ...]:
        """Adds the layer's operations and returns its outputs. Shapes, weights and costs all follow from this.

        It gets one value for each input port, and raises `MismatchError` if one has a shape that it can't take.
        """
