"""How the learning rate changes over a run. Each follows PyTorch's scheduler of that name."""

from typing import Literal, TypeAlias

import numpy as np

from layerloom.core.arrays import Array

ScheduleName: TypeAlias = Literal["constant", "step", "cosine", "one-cycle"]

_RISE = 0.3
_START = 1 / 25
_END = _START / 1e4


def cosine(steps: Array, total: int) -> Array:
    return _ease(1.0, 0.0, steps / total)


def one_cycle(steps: Array, total: int) -> Array:
    """Rises from a 25th of the rate over the first 30% of the steps, then falls to almost nothing."""
    peak = _RISE * total - 1
    rising = _ease(_START, 1.0, steps / peak) if peak > 0 else 1.0
    return np.where(steps <= peak, rising, _ease(1.0, _END, (steps - peak) / (total - 1 - peak)))


def _ease(start: float, end: float, share: Array) -> Array:
    eased: Array = end + (start - end) * (1 + np.cos(np.pi * share)) / 2
    return eased
