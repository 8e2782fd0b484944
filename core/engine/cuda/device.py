"""What the engine needs of a device."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Protocol

from layerloom.core.arrays import Array
from layerloom.core.engine.cuda.geometry import Geometry
from layerloom.core.engine.cuda.kernel import Variant


@dataclass(frozen=True)
class Span:
    """`size` bytes of the device's memory, from `start` on in the allocation `block`."""

    block: int
    start: int
    size: int

    def part(self, start: int, size: int) -> "Span":
        if not 0 <= start <= self.size - size:
            raise IndexError(f"{size} bytes from {start} on don't lie within {self.size}")
        return Span(self.block, self.start + start, size)


@dataclass(frozen=True)
class Launch:
    variant: Variant
    blocks: int
    arguments: tuple[Span | int | float, ...]


class Replay(Protocol):
    def __call__(self, times: int) -> None: ...
    def close(self) -> None: ...


class Device(Protocol):
    """Work is done in the order in which it is given. Closing frees everything."""

    geometry: Geometry

    def free_bytes(self) -> int: ...
    def allocate(self, size: int) -> Span: ...
    def free(self, span: Span) -> None: ...
    def upload(self, span: Span, array: Array) -> None: ...
    def download(self, span: Span, array: Array) -> None: ...
    def close(self) -> None: ...

    def prepare(self, launches: Sequence[Launch]) -> Replay:
        """A function that starts the launches, so many times over."""

    def fetch(self, span: Span, spare: Span, read: Callable[[Array], object]) -> "Future[object]":
        """Gives `read` the bytes as they are now, on another thread, while work goes on.

        `spare` is as large, and the span is the same each time.
        """
