"""Bringing arrays into the one form that the rest relies on: channels first, and of three number types."""

import math
from collections.abc import Sequence

import numpy as np

from layerloom.core.arrays import Array, Shape, format_shape
from layerloom.core.data.errors import DataError
from layerloom.core.data.media.mapping import contiguous
from layerloom.core.graph.data_fit import same_numbers
from layerloom.core.settings import MOST_AXES

_MOST_COLOURS = 4
_NUMBERS_AT_A_TIME = 1 << 19


def as_numbers(array: Array, place: str) -> Array:
    """The array as C-contiguous, native uint8, uint16 or float32. It is copied only if it has to be."""
    if array.dtype.kind not in "biuf":
        held = "text" if array.dtype.kind in "US" else f"values of the type {array.dtype}"
        raise DataError(f"{place}: it holds {held}, but a network needs real numbers.")
    narrow = array.dtype.kind == "u" and array.dtype.itemsize <= 2
    # A number too large for float32 becomes infinite, and is then reported with the other non-finite ones.
    with np.errstate(over="ignore"):
        return contiguous(array, array.dtype.newbyteorder("=") if narrow else np.float32)


def channels_first(batch: Array, place: str, expected: Sequence[Shape] = ()) -> Array:
    """A view whose samples are rows or channels-first images. Samples of an `expected` shape stay as they are."""
    sample = batch.shape[1:]
    if batch.ndim == 0 or len(sample) > MOST_AXES or 0 in sample:
        raise DataError(
            f"{place}: its shape is {batch.shape}. It needs one entry per sample, each with at most {MOST_AXES} axes, "
            "none of them empty."
        )
    if sample in expected:
        return batch
    if len(sample) in (0, 2):
        return batch[:, None]
    if len(sample) == 3:
        moved = np.moveaxis(batch, -1, 1)
        if moved.shape[1:] in expected or _looks_channels_last(sample):
            return moved
    return batch


def fit_samples(batch: Array, shape: Shape, place: str, what: str = "samples") -> Array:
    """The batch with samples of exactly `shape`, or a `DataError` that states both shapes."""
    batch = channels_first(batch, place, [shape])
    sample = batch.shape[1:]
    unrolled_grey_image = shape[0] == 1 and sample == (math.prod(shape),)
    if not (same_numbers(sample, shape) or shape == (math.prod(sample),) or unrolled_grey_image):
        raise DataError(f"{place}: its {what} are {format_shape(sample)}, but {format_shape(shape)} is needed.")
    return as_numbers(batch.reshape(len(batch), *shape), place)


def finite_samples(batch: Array) -> Array:
    """For each sample, whether all its numbers are finite."""
    if batch.dtype.kind != "f":
        return np.ones(len(batch), bool)
    finite = np.empty(len(batch), bool)
    for piece in in_pieces(batch):
        finite[piece] = np.isfinite(batch[piece]).all(axis=tuple(range(1, batch.ndim)))
    return finite


def in_pieces(batch: Array) -> list[slice]:
    """For going through an array that may be larger than memory."""
    rows = max(1, _NUMBERS_AT_A_TIME // max(1, math.prod(batch.shape[1:])))
    return [slice(start, start + rows) for start in range(0, len(batch), rows)]


def _looks_channels_last(sample: Shape) -> bool:
    first, middle, last = sample
    if first <= _MOST_COLOURS:
        return False
    return last <= _MOST_COLOURS or (first == middle and last < first)
