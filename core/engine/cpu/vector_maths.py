"""Runs the kernels of the vector functions, on arrays that `engine/vector_maths.py` has checked."""

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.cpu.kernels import vector_maths as kernels
from layerloom.core.engine.cpu.target import lanes_of


def map_numbers(function: str, x: Array, factor: float) -> Array:
    y, spare = np.empty_like(x), np.zeros(lanes_of(x.dtype), x.dtype)
    kernels.map_numbers.run(x.dtype, x, y, spare, np.array([factor], np.float64), x.size, kernels.MAPS.index(function))
    return y


def absolute_sum(x: Array) -> float:
    result = np.zeros(1)
    kernels.absolute_sum.run(x.dtype, x, result, x.size)
    return float(result[0])


def hamming_distance(x: Array, y: Array) -> int:
    result = np.zeros(1, np.int64)
    kernels.hamming_distance.run(x.dtype, x, y, result, x.size, 8 * x.itemsize)
    return int(result[0])
