"""Choosing a scaling from the training samples."""

import math

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.schema import Scaling

EIGHT_BIT = Scaling((1 / 255,), (0.0,))

_LARGEST_MODEST_VALUE = 10
_SMALLEST_MODEST_SPREAD = 0.1
_NUMBERS_AT_A_TIME = 1 << 21


def fit_scaling(array: Array, rows: Array) -> Scaling:
    """x/255 for 8-bit values, nothing for a modest range, and else mean 0 and spread 1 per channel or feature."""
    if array.dtype == np.uint8:
        return EIGHT_BIT
    mean, spread, peak = _statistics(array, rows)
    near_zero = peak <= _LARGEST_MODEST_VALUE and (np.abs(mean) <= np.maximum(1, 3 * spread)).all()
    if near_zero and spread.max() >= _SMALLEST_MODEST_SPREAD:
        return Scaling()
    # Dividing a constant by its spread would only magnify rounding errors.
    spread = np.where(spread > 1e-7 * np.abs(mean) + 1e-30, spread, 1.0)
    return Scaling(tuple((1 / spread).tolist()), tuple((-mean / spread).tolist()))


def _statistics(array: Array, rows: Array) -> tuple[Array, Array, float]:
    """Each channel's mean and standard deviation, and the largest size of any value, without copying the array."""
    channels = array.reshape(len(array), array.shape[1], -1)
    pieces = np.array_split(rows, min(len(rows), math.ceil(len(rows) * array[0].size / _NUMBERS_AT_A_TIME)))
    count = len(rows) * channels.shape[2]
    mean = np.sum([channels[piece].sum((0, 2), np.float64) for piece in pieces], 0) / count
    squares = np.sum([np.square(channels[piece] - mean[:, None]).sum((0, 2)) for piece in pieces], 0)
    return mean, np.sqrt(squares / count), max(float(np.abs(channels[piece]).max()) for piece in pieces)
