"""What a C file is made of: calls of kernels, the arrays between them, and constant tables.

Sizes follow from shapes alone. A table's numbers are worked out only when they are asked for, so planning needs no
weights.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from layerloom.core.arrays import Array, Shape
from layerloom.core.program.functions import Function

# No struct has padding or a pointer, so each is the same size on every target.
TYPES: Mapping[str, np.dtype[np.generic]] = {
    "float": np.dtype("f4"),
    "int8_t": np.dtype("i1"),
    "struct axis": np.dtype([("length", "i4"), ("from", "i4"), ("to", "i4")]),
    "struct band": np.dtype([("first", "i4"), ("count", "i4")]),
    "struct channel": np.dtype([("bias", "i4"), ("multiplier", "i2"), ("shift", "i2")]),
    "struct column": np.dtype([("categories", "i4"), ("origin", "f4"), ("missing", "f4")]),
}


@dataclass(frozen=True, eq=False)
class Tensor:
    """Room for numbers. One that a function takes as a `parameter` is never written over; the `caller` owns some."""

    size: int
    type: str = "float"
    parameter: str = ""
    caller: bool = False

    @property
    def itemsize(self) -> int:
        return TYPES[self.type].itemsize

    @property
    def bytes(self) -> int:
        return self.size * self.itemsize


@dataclass(frozen=True)
class Place:
    tensor: Tensor
    start: int
    size: int

    @classmethod
    def new(cls, size: int, type: str = "float", parameter: str = "", *, caller: bool = False) -> "Place":
        return cls(Tensor(size, type, parameter, caller), 0, size)

    @property
    def whole(self) -> bool:
        return self.size == self.tensor.size

    def part(self, start: int, size: int) -> "Place":
        return Place(self.tensor, self.start + start, size)


@dataclass(frozen=True, eq=False)
class Table:
    """A constant array. `role` ends its name."""

    role: str
    type: str
    size: int
    make: Callable[[], Array | Sequence[tuple[float, ...]]]

    @property
    def bytes(self) -> int:
        return self.size * TYPES[self.type].itemsize

    @cached_property
    def array(self) -> Array:
        with np.errstate(over="ignore"):
            return np.asarray(self.make(), TYPES[self.type]).reshape(self.size)


@dataclass(frozen=True, eq=False)
class Record:
    """A constant struct whose members are all int32, alone or in small structs."""

    role: str
    type: str
    members: Mapping[str, int | Shape]

    @property
    def bytes(self) -> int:
        return 4 * sum(len(member) if isinstance(member, tuple) else 1 for member in self.members.values())


@dataclass(frozen=True)
class Curve:
    """An activation, which becomes a small C function."""

    function: Function
    a: float = 0.0
    b: float = 0.0


# A string names a function of the kernel library.
Argument: TypeAlias = Table | Record | Curve | str | int | float | None


@dataclass(frozen=True, eq=False)
class Call:
    """`kernel(*reads, *writes, *arguments)`. The first of `writes` is the result, and any others are for its own use.

    The result may take the place of a read that nothing needs afterwards: of any one if `in_place`; of the first if it
    starts at the same address (`same_start`), or at least `lead` bytes before it.
    """

    layers: tuple[str, ...]
    kernel: str
    reads: tuple[Place, ...]
    writes: tuple[Place, ...]
    arguments: tuple[Argument, ...]
    _: KW_ONLY
    in_place: bool = False
    same_start: bool = False
    lead: int | None = None
    note: str = ""

    @property
    def constants(self) -> list[Table | Record]:
        return [each for each in self.arguments if isinstance(each, Table | Record)]


def typed(kernel: str, place: Place) -> str:
    """The name of a kernel that comes in both types."""
    return kernel if place.tensor.type == "float" else f"{kernel}_int8"


def copy_call(layers: tuple[str, ...], x: Place, y: Place, *, in_place: bool = False) -> Call:
    return Call(layers, typed("copy", x), (x,), (y,), (x.size,), in_place=in_place)
