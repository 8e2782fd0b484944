"""Aligned memory."""

import numpy as np
from numpy.typing import DTypeLike

from layerloom.core.arrays import Array
from layerloom.core.engine.arena import CACHE_LINE


def aligned_zeros(size: int, dtype: DTypeLike) -> Array:
    itemsize = np.dtype(dtype).itemsize
    spare = np.zeros(size + CACHE_LINE // itemsize, dtype)
    start = -spare.ctypes.data % CACHE_LINE // itemsize
    return spare[start : start + size]
