"""What kernels are written in. One source serves both number types, every tile, the card and the simulator.

`cuda`, `real` and the constants here are stand-ins, which `Variant.build` replaces in a copy of each function.
"""

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import FunctionType
from typing import Any, TypeVar

import numpy as np

from layerloom.core.engine.cuda import kernels
from layerloom.core.engine.cuda.geometry import CARD, Geometry, Tile

Function = TypeVar("Function", bound=Callable[..., Any])

cuda: Any = None
real: Any = float  # a bare literal would turn float32 arithmetic into float64, so write real(1)
# Numba computes in 64 bits. These casts tell the compiler that 32 will do, which saves registers and time.
short: Callable[[int], int] = int
unsigned: Callable[[int], int] = int
# An array looks for negative indices at each use, which a pointer doesn't.
address_of: Any = None
THREADS = ALIGNMENT = 0
ROWS = COLUMNS = DEPTH = HIGH = WIDE = SUMS = A_TILE = B_TILE = A_LOADS = B_LOADS = 0
SKEW = 4  # added to the length of a tile's lines, so that a column's numbers lie in different banks

_helpers: set[Callable[..., Any]] = set()


class Pointer:
    """An address on the device."""

    def __getitem__(self, at: int) -> Any: ...
    def __setitem__(self, at: int, value: float) -> None: ...


class Reals(Pointer): ...


class Bytes(Pointer): ...


class Shorts(Pointer): ...


class Indices(Pointer): ...


class Longs(Pointer): ...


class Singles(Pointer): ...


class Doubles(Pointer): ...


_TYPES: dict[type, type] = {
    Bytes: np.uint8,
    Shorts: np.uint16,
    Indices: np.int32,
    Longs: np.int64,
    Singles: np.float32,
    Doubles: np.float64,
    int: np.int64,
    bool: np.int64,
}


def helper(function: Function) -> Function:
    """Lets kernels call it."""
    _helpers.add(function)
    return function


class Kernel:
    """Use it as a decorator. Arguments are `int`, `bool`, `float` or pointers. One that uses `ROWS` is tiled."""

    def __init__(self, function: Callable[..., None]) -> None:
        self.function, self.name = function, function.__name__
        self.parameters = {name: each.annotation for name, each in inspect.signature(function).parameters.items()}
        self.is_tiled = "ROWS" in function.__code__.co_names


@dataclass(frozen=True)
class Variant:
    """A kernel as it is compiled."""

    kernel: Kernel
    dtype: np.dtype[Any]
    tile: Tile | None = None

    @property
    def name(self) -> str:
        return f"{self.kernel.name}-{self.dtype.name}" + (f"-{self.tile.rows}x{self.tile.columns}" if self.tile else "")

    @property
    def arguments(self) -> list[tuple[bool, np.dtype[Any]]]:
        """For each, whether it is a pointer, and its number type."""
        kinds = self.kernel.parameters.values()
        return [(issubclass(kind, Pointer), np.dtype(_TYPES.get(kind, self.dtype))) for kind in kinds]

    def build(self, geometry: Geometry, names: dict[str, Any], wrap: Callable[[Any], Any]) -> FunctionType:
        """The function, with `names` in place of the stand-ins and each helper passed through `wrap`."""
        space = {"real": self.dtype.type, "THREADS": geometry.threads, **names}
        if tile := self.tile:
            # Numba takes an array's size only as a plain constant.
            space |= {"ROWS": tile.rows, "COLUMNS": tile.columns, "DEPTH": tile.depth}
            space |= {"HIGH": tile.high, "WIDE": tile.wide, "SUMS": tile.high * tile.wide}
            for side, lines in (("A", tile.rows), ("B", tile.columns)):
                space[f"{side}_TILE"] = tile.depth * (lines + SKEW)
                space[f"{side}_LOADS"] = tile.depth * lines // geometry.threads

        def copy(function: Any) -> FunctionType:
            for name in function.__code__.co_names:
                if name in function.__globals__ and name not in space:
                    found = function.__globals__[name]
                    space[name] = wrap(copy(found)) if callable(found) and found in _helpers else found
            return FunctionType(function.__code__, space)

        space["__name__"] = self.kernel.function.__module__
        return copy(self.kernel.function)


def every_variant() -> Iterator[Variant]:
    modules = (
        importlib.import_module(f"{kernels.__name__}.{each.name}") for each in pkgutil.iter_modules(kernels.__path__)
    )
    for kernel in dict.fromkeys(
        each for module in modules for each in vars(module).values() if isinstance(each, Kernel)
    ):
        for dtype in (np.dtype(np.float32), np.dtype(np.float64)):
            yield from (Variant(kernel, dtype, tile) for tile in (CARD.tiles if kernel.is_tiled else [None]))
