"""The arithmetic of int8: which number each integer stands for, and how sums get from one grid to the next."""

from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.formats.c_out.calls import TYPES

_LARGEST_SUM = 2**30
_MULTIPLIER_BITS = 14
_LONGEST_SHIFT = 62
_FINEST_STEP = 1e-30


@dataclass(frozen=True)
class Grid:
    """The integer q stands for (q − zero) · step."""

    step: float = 1.0
    zero: int = 0

    @classmethod
    def covering(cls, low: float, high: float) -> "Grid":
        """It always holds 0 exactly, since padding and ReLU need it."""
        low, high = min(low, 0.0), max(high, 0.0)
        step = float(np.float32(max((high - low) / 255, _FINEST_STEP))) if high > low else 1 / 255
        return cls(step, round(-low / step) - 128)

    def nearest(self, numbers: Array | float) -> Array:
        levels = np.nan_to_num(np.asarray(numbers, np.float64) / self.step, posinf=256, neginf=-256)
        return np.asarray(np.clip(np.rint(levels) + self.zero, -128, 127), np.int8)


def channel_table(bias: Array | int, factor: Array | float) -> Array:
    """Entries of `struct channel`, which multiply by `factor` with integers alone."""
    factor = np.atleast_1d(factor)
    shift = np.clip(_MULTIPLIER_BITS - np.frexp(factor)[1], 1, _LONGEST_SHIFT)
    table = np.zeros(len(factor), TYPES["struct channel"])
    table["bias"], table["shift"] = bias, shift
    table["multiplier"] = np.minimum(np.rint(np.ldexp(factor, shift)), 2**_MULTIPLIER_BITS)
    return table


def quantise_rows(rows: Array, bias: Array, x: Grid, y: Grid, *, zero_in_bias: bool) -> tuple[Array, Array]:
    """Each output channel's weights on a grid of their own, and the channels' table.

    With `zero_in_bias`, the kernel need not take the input's zero from each value.
    """
    sizes = np.abs(rows)
    # A coarser step keeps the sum within int32, for very many inputs or a bias that dwarfs the weights. Rounding at
    # most doubles a weight.
    widest = (2 * 255 * sizes.sum(1) + np.abs(bias) / x.step) / _LARGEST_SUM
    steps = np.maximum(np.maximum(sizes.max(1) / 127, widest), _FINEST_STEP)
    integers = np.rint(rows / steps[:, None])
    offsets = np.rint(bias / (steps * x.step)) - (x.zero * integers.sum(1) if zero_in_bias else 0)
    return integers.astype(np.int8), channel_table(offsets, steps * x.step / y.step)
