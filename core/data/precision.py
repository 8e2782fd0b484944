"""Noticing numbers that float32 can't tell apart, such as timestamps that are seconds from each other."""

from collections.abc import Iterator

import numpy as np

from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.raw import RawArray
from layerloom.core.wording import list_some

# As shares of the numbers' size. The first is about 100 steps of float32; below the second, float64 has only rounded.
_NARROW, _CONSTANT = 1e-5, 1e-14


def precision_problems(raw: RawArray) -> Iterator[DataProblem]:
    """Rows are judged column by column, and anything else as a whole."""
    array = raw.array
    if array.dtype.kind not in "iuf" or np.can_cast(array.dtype, np.float32) or not array.size:
        return
    axis = 0 if array.ndim == 2 else None
    low, high = (np.atleast_1d(end.reduce(array, axis)).astype(np.float64) for end in (np.fmin, np.fmax))
    with np.errstate(over="ignore", invalid="ignore"):
        size, spread = np.maximum(-low, high), high - low
        narrow = (spread > _CONSTANT * size) & (spread < _NARROW * size)
    if array.dtype.kind != "f":
        narrow &= size > 2**24  # float32 holds smaller whole numbers exactly
    if columns := np.flatnonzero(narrow).tolist():
        where = f", column{'s' if len(columns) > 1 else ''} {list_some(columns)}" if array.ndim == 2 else ""
        yield DataProblem(
            raw.place + where,
            f"The values lie within {spread[columns[0]]:.3g} of {low[columns[0]]:.10g}, and float32 keeps about 7 "
            "digits, so their differences are blurred or lost. Subtract a constant from them first.",
        )
