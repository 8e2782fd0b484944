"""Converting an array that may be larger than memory."""

import tempfile
from contextlib import suppress

import numpy as np
from numpy.typing import DTypeLike

from layerloom.core.arrays import Array
from layerloom.core.data.media.cache import cache_folder, has_room
from layerloom.core.data.progress import report_progress

_MOST_BYTES_COPIED_IN_MEMORY = 1 << 28
_BYTES_AT_A_TIME = 1 << 24


def contiguous(array: Array, dtype: DTypeLike) -> Array:
    """As `numpy.ascontiguousarray`, but a large copy of a mapped file goes into a temporary file."""
    size = array.size * np.dtype(dtype).itemsize
    if (
        size > _MOST_BYTES_COPIED_IN_MEMORY
        and _is_mapped(array)
        and (array.dtype != dtype or not array.flags.c_contiguous)
    ):
        with suppress(OSError):
            cache_folder().mkdir(parents=True, exist_ok=True)
            if has_room(cache_folder(), size):
                return _copied_to_disk(array, dtype, max(1, _BYTES_AT_A_TIME * len(array) // size))
    return np.ascontiguousarray(array, dtype)


def _is_mapped(array: object) -> bool:
    return isinstance(array, np.memmap) or (isinstance(array, np.ndarray) and _is_mapped(array.base))


def _copied_to_disk(array: Array, dtype: DTypeLike, rows_at_a_time: int) -> Array:
    with tempfile.TemporaryFile(dir=cache_folder()) as file:
        for start in range(0, len(array), rows_at_a_time):
            report_progress("Converting the samples", start, len(array))
            file.write(np.ascontiguousarray(array[start : start + rows_at_a_time], dtype).data)
        file.flush()
        return np.asarray(np.memmap(file, dtype, "r", shape=array.shape))
