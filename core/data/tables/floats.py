"""Turning millions of plainly written numbers into floats, with no Python between one and the next."""

import math
from collections.abc import Iterator

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.recipe import DecimalMark
from layerloom.core.data.tables.cells import END, Cells

# Up to 15 digits and their power of ten are exact in float64, so their quotient is what `float` gives.
_LONGEST_SHORT = 15
_POWERS = np.array([10**power for power in range(_LONGEST_SHORT + 1)], np.float64)
_CELLS_AT_A_TIME, _BYTES_AT_A_TIME, _FEWEST_WORTH_ARRAYS = 1 << 14, 1 << 14, 1000
# To `float`, 1_2 is 12.
_FOR_FLOAT = {".": bytes.maketrans(b"_", b"!"), ",": bytes.maketrans(b".,_", b",.!")}


def plain_floats(cells: Cells, mark: DecimalMark) -> Array:
    """NaN for each cell that `float` would not take, were the mark a point."""
    starts, ends = cells.spans()
    if len(cells) >= _FEWEST_WORTH_ARRAYS and np.mean(ends - starts > _LONGEST_SHORT) < 0.1:
        pieces = (slice(first, first + _CELLS_AT_A_TIME) for first in range(0, len(cells), _CELLS_AT_A_TIME))
        values = np.concatenate([_short_floats(cells.content, starts[at], ends[at], ord(mark)) for at in pieces])
        rest = np.flatnonzero(np.isnan(values) & (ends > starts))
        if 4 * len(rest) < len(cells):
            values[rest] = _any_floats(Cells.of(cells.take(rest)), mark)
            return values
    return _any_floats(cells, mark)


def _short_floats(content: Array, starts: Array, ends: Array, mark: int) -> Array:
    """Reads cells like -12.5, all of them one character at a time. Any other gives NaN."""
    negative = content[starts] == ord("-")
    at = starts + negative
    lengths = ends - at
    sound, past_mark, has_digit = lengths <= _LONGEST_SHORT, np.zeros_like(negative), np.zeros_like(negative)
    whole, decimals = np.zeros(len(at)), np.zeros(len(at), np.uint8)
    for _ in range(min(_LONGEST_SHORT, lengths.max())):
        character = content.take(at)
        digit = character - np.uint8(ord("0"))
        is_digit, is_mark, within = digit < 10, character == mark, character != 0
        sound &= is_digit | ~within | (is_mark & ~past_mark)
        whole *= is_digit * np.uint8(9) + np.uint8(1)
        whole += digit * is_digit
        decimals += is_digit & past_mark
        past_mark |= is_mark
        has_digit |= is_digit
        at += within
    return np.where(sound & has_digit, np.where(negative, -whole, whole) / _POWERS[decimals], np.nan)


def _any_floats(cells: Cells, mark: DecimalMark) -> Array:
    if not len(cells.content):
        return np.zeros(0)
    return np.concatenate(
        [_floats(texts) for texts in _pieces(cells.content[:-1].tobytes().translate(_FOR_FLOAT[mark]))]
    )


def _pieces(content: bytes) -> Iterator[list[str]]:
    """The cells, few enough at a time to stay in the processor's cache."""
    start = 0
    while (end := content.find(0, start + _BYTES_AT_A_TIME)) >= 0:
        yield content[start:end].decode(errors="replace").split(END)
        start = end + 1
    yield content[start:].decode(errors="replace").split(END)


def _floats(texts: list[str]) -> Array:
    plain: list[float] = []
    rest = iter(texts)
    while len(plain) < len(texts):
        try:
            plain.extend(map(float, rest))
        except ValueError:
            plain.append(math.nan)
    return np.fromiter(plain, np.float64, len(plain))
