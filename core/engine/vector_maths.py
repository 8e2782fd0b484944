"""Caffe's vector functions on NumPy arrays of float32 or float64, computed by an engine's kernels."""

import importlib
from types import ModuleType

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.devices import DeviceName


def sign(x: Array, device: DeviceName = "cpu") -> Array:
    """1, −1 or 0. Both zeros and NaN give 0."""
    return _map("sign", x, device)


def sign_bit(x: Array, device: DeviceName = "cpu") -> Array:
    """1 or 0. Negative zero gives 1."""
    return _map("sign-bit", x, device)


def absolute(x: Array, device: DeviceName = "cpu") -> Array:
    return _map("abs", x, device)


def scale(factor: float, x: Array, device: DeviceName = "cpu") -> Array:
    return _map("scale", x, device, factor)


def copy(x: Array, device: DeviceName = "cpu") -> Array:
    return _map("copy", x, device)


def asum(x: Array, device: DeviceName = "cpu") -> float:
    """The sum of the absolute values: the L1 norm."""
    return float(_on(device).absolute_sum(_floats(x)))


def hamming_distance(x: Array, y: Array, device: DeviceName = "cpu") -> int:
    """The bits that differ, after each value is cut to a whole number and wrapped to the type's width."""
    x, y = _floats(x), _floats(y)
    if (x.shape, x.dtype) != (y.shape, y.dtype):
        raise ValueError(f"{x.shape} of {x.dtype} can't be compared with {y.shape} of {y.dtype}")
    return int(_on(device).hamming_distance(x, y))


def sign_flips(before: Array, after: Array, device: DeviceName = "cpu") -> int:
    return hamming_distance(sign_bit(before, device), sign_bit(after, device), device)


def _map(function: str, x: Array, device: DeviceName, factor: float = 1.0) -> Array:
    result: Array = _on(device).map_numbers(function, _floats(x), factor)
    return result


def _on(device: DeviceName) -> ModuleType:
    return importlib.import_module(f"layerloom.core.engine.{device}.vector_maths")


def _floats(x: Array) -> Array:
    if x.dtype not in (np.float32, np.float64):
        raise TypeError(f"The vector functions take float32 or float64, not {x.dtype}")
    return np.require(x, requirements=["C_CONTIGUOUS", "ALIGNED"])
