"""The sharing of one arena among buffers that are never in use together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

CACHE_LINE = 64
_LINE_NUMBERS = CACHE_LINE // 4


@dataclass(eq=False)
class Buffer:
    """A stretch of an arena, counted in numbers. `learns` says that a trainable weight lies upstream of it.

    `slack` is room after the last number, for a vector that reads on past it.
    """

    size: int
    learns: bool = False
    slack: int = 0

    @property
    def reach(self) -> int:
        return self.size + self.slack


def whole_lines(size: int) -> int:
    return -(-size // _LINE_NUMBERS) * _LINE_NUMBERS


def place_buffers(uses: Sequence[Iterable[Buffer]], guarded: bool = False) -> tuple[dict[Buffer, int], int]:
    """From the buffers that each instruction uses, their offsets and the arena's size.

    If `guarded`, each has a cache line or more to itself on either side.
    """
    last_use = {buffer: number for number, buffers in enumerate(uses) for buffer in buffers}
    band = _LINE_NUMBERS * guarded
    offsets: dict[Buffer, int] = {}
    live: list[Buffer] = []
    size = _LINE_NUMBERS
    for number, buffers in enumerate(uses):
        live = [buffer for buffer in live if last_use[buffer] >= number]
        for buffer in buffers:
            if buffer in offsets:
                continue
            start = band
            for other in sorted(live, key=offsets.__getitem__):
                if start + buffer.reach + 2 * band <= offsets[other]:
                    break
                start = offsets[other] + whole_lines(other.reach) + 2 * band
            offsets[buffer] = start
            live.append(buffer)
            size = max(size, start + whole_lines(buffer.reach) + band)
    return offsets, size
