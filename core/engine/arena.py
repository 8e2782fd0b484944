"""The sharing of one arena among buffers that are never in use together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

CACHE_LINE = 64
_LINE_NUMBERS = CACHE_LINE // 4


@dataclass(eq=False)
class Buffer:
    """A stretch of an arena, counted in numbers. `learns` says that a trainable weight lies upstream of it."""

    size: int
    learns: bool = False


def whole_lines(size: int) -> int:
    return -(-size // _LINE_NUMBERS) * _LINE_NUMBERS


def place_buffers(uses: Sequence[Iterable[Buffer]]) -> tuple[dict[Buffer, int], int]:
    """From the buffers that each instruction uses, their offsets and the arena's size."""
    last_use = {buffer: number for number, buffers in enumerate(uses) for buffer in buffers}
    offsets: dict[Buffer, int] = {}
    live: list[Buffer] = []
    size = 0
    for number, buffers in enumerate(uses):
        live = [buffer for buffer in live if last_use[buffer] >= number]
        for buffer in buffers:
            if buffer in offsets:
                continue
            start = 0
            for other in sorted(live, key=offsets.__getitem__):
                if start + buffer.size <= offsets[other]:
                    break
                start = offsets[other] + whole_lines(other.size)
            offsets[buffer] = start
            live.append(buffer)
            size = max(size, start + whole_lines(buffer.size))
    # A vector that starts on a buffer's last number reads on past it.
    return offsets, size + _LINE_NUMBERS
