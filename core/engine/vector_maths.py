"""Caffe's vector functions on NumPy arrays of float32 or float64, computed by the engine's kernels."""

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.cpu.kernels import vector_maths as kernels
from layerloom.core.engine.cpu.target import lanes_of


def sign(x: Array) -> Array:
    """1, −1 or 0. Both zeros and NaN give 0."""
    return _map(kernels.SIGN, x)


def sign_bit(x: Array) -> Array:
    """1 or 0. Negative zero gives 1."""
    return _map(kernels.SIGN_BIT, x)


def absolute(x: Array) -> Array:
    return _map(kernels.ABS, x)


def scale(factor: float, x: Array) -> Array:
    return _map(kernels.SCALE, x, factor)


def copy(x: Array) -> Array:
    return _map(kernels.COPY, x)


def asum(x: Array) -> float:
    """The sum of the absolute values: the L1 norm."""
    x, result = _floats(x), np.zeros(1)
    kernels.absolute_sum.run(x.dtype, x, result, x.size)
    return float(result[0])


def hamming_distance(x: Array, y: Array) -> int:
    """The bits that differ, after each value is cut to a whole number and wrapped to the type's width."""
    x, y, result = _floats(x), _floats(y), np.zeros(1, np.int64)
    if (x.shape, x.dtype) != (y.shape, y.dtype):
        raise ValueError(f"{x.shape} of {x.dtype} can't be compared with {y.shape} of {y.dtype}")
    kernels.hamming_distance.run(x.dtype, x, y, result, x.size, 8 * x.itemsize)
    return int(result[0])


def sign_flips(before: Array, after: Array) -> int:
    return hamming_distance(sign_bit(before), sign_bit(after))


def _map(function: int, x: Array, factor: float = 1.0) -> Array:
    x = _floats(x)
    y, spare = np.empty_like(x), np.zeros(lanes_of(x.dtype), x.dtype)
    kernels.map_numbers.run(x.dtype, x, y, spare, np.array([factor], np.float64), x.size, function)
    return y


def _floats(x: Array) -> Array:
    if x.dtype not in (np.float32, np.float64):
        raise TypeError(f"The vector functions take float32 or float64, not {x.dtype}")
    return np.require(x, requirements=["C_CONTIGUOUS", "ALIGNED"])
