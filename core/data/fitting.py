"""Choosing a scaling from the training samples."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.progress import report_progress
from layerloom.core.data.raw import RawArray
from layerloom.core.data.schema import InputSchema, Scaling, TargetSchema

EIGHT_BIT = Scaling((1 / 255,), (0.0,))

_LARGEST_MODEST_VALUE = 10
_SMALLEST_MODEST_SPREAD = 0.1
_NUMBERS_AT_A_TIME = 1 << 21
_ENOUGH_NUMBERS, _ENOUGH_SAMPLES = 1 << 25, 200


def fit_input(name: str, array: Array, rows: Array) -> InputSchema:
    scaling, beyond_unit = _fit(array, rows)
    return InputSchema(name, array.shape[1:], scaling, beyond_unit=beyond_unit)


def fit_raw_input(name: str, raw: RawArray, rows: Array) -> InputSchema:
    """Pictures and sounds may be larger than memory, so evenly spread ones stand for them all."""
    if raw.scaling:
        return InputSchema(name, raw.array.shape[1:], raw.scaling, beyond_unit=True, features=raw.features)
    if raw.media:
        rows = rows[:: max(1, len(rows) // max(_ENOUGH_SAMPLES, _ENOUGH_NUMBERS // raw.array[0].size))]
    return replace(fit_input(name, raw.array, rows), media=raw.media)


def fit_target(name: str, array: Array, rows: Array, classes: tuple[str, ...] | None) -> TargetSchema:
    if classes:
        return TargetSchema(name, (len(classes),), classes)
    scaling, beyond_unit = _fit(array, rows)
    return TargetSchema(name, array.shape[1:], None, scaling, beyond_unit=beyond_unit)


def _fit(array: Array, rows: Array) -> tuple[Scaling, bool]:
    """x/255 for 8-bit values, nothing for a modest range, and else mean 0 and spread 1 per channel or feature.

    Also whether some values end up outside 0 to 1.
    """
    if array.dtype == np.uint8:
        return EIGHT_BIT, False
    # A sequence is channels×length or steps×features. Either way, time is as good as always the longer axis.
    axis: Literal[0, -1] = -1 if array.ndim == 3 and array.shape[2] < array.shape[1] else 0
    mean, spread, low, high = _statistics(array.swapaxes(1, 2) if axis else array, rows)
    near_zero = max(-low, high) <= _LARGEST_MODEST_VALUE and (np.abs(mean) <= np.maximum(1, 3 * spread)).all()
    # Masks and rare yes-or-no answers have hardly any spread, and must stay 0 and 1 all the same.
    if (near_zero and spread.max() >= _SMALLEST_MODEST_SPREAD) or (low, high) == (0, 1):
        return Scaling(), low < 0 or high > 1
    # Dividing a constant by its spread would only magnify rounding errors.
    spread = np.where(spread > 1e-7 * np.abs(mean) + 1e-30, spread, 1.0)
    return Scaling(tuple((1 / spread).tolist()), tuple((-mean / spread).tolist()), axis), low < high


def _statistics(array: Array, rows: Array) -> tuple[Array, Array, float, float]:
    """Each channel's mean and standard deviation, and the least and greatest value, without copying the array."""
    channels = array.reshape(len(array), array.shape[1], -1)
    pieces = np.array_split(rows, min(len(rows), math.ceil(len(rows) * array[0].size / _NUMBERS_AT_A_TIME)))
    report_progress("Measuring the values")
    count = len(rows) * channels.shape[2]
    mean = np.sum([channels[piece].sum((0, 2), np.float64) for piece in pieces], 0) / count
    squares = np.sum([np.square(channels[piece] - mean[:, None]).sum((0, 2)) for piece in pieces], 0)
    ends = [(float(part.min()), float(part.max())) for part in (channels[piece] for piece in pieces)]
    return mean, np.sqrt(squares / count), min(low for low, _ in ends), max(high for _, high in ends)
