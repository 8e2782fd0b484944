"""Whether two networks have the same weights."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array, format_shape
from layerloom.core.errors import SettingError

TOLERANCE = 1e-6


@dataclass(frozen=True)
class Difference:
    """`name` is `layer.weight`. `largest` is None where the two can't be subtracted, and `message` says why."""

    name: str
    largest: float | None
    message: str


@dataclass(frozen=True)
class Comparison:
    """`compared` counts the arrays that either side has."""

    differences: tuple[Difference, ...]
    compared: int

    @property
    def same(self) -> bool:
        return not self.differences

    def __bool__(self) -> bool:
        return self.same


def compare_arrays(first: Mapping[str, Array], second: Mapping[str, Array], tolerance: float) -> Comparison:
    if not tolerance >= 0:
        raise SettingError(f"Tolerance must be a number of at least 0, not {tolerance}.")
    names = dict.fromkeys([*first, *second])
    found = (_difference(name, first.get(name), second.get(name), tolerance) for name in names)
    return Comparison(tuple(difference for difference in found if difference), len(names))


def _difference(name: str, first: Array | None, second: Array | None, tolerance: float) -> Difference | None:
    if first is None or second is None:
        return Difference(name, None, f"Only the {'second' if first is None else 'first'} has “{name}”.")
    if first.shape != second.shape:
        shapes = f"{format_shape(first.shape)} in the first and {format_shape(second.shape)} in the second"
        return Difference(name, None, f"“{name}” is {shapes}.")
    if unsound := [side for side, array in (("first", first), ("second", second)) if not np.isfinite(array).all()]:
        return Difference(name, None, f"“{name}” has NaN or infinite values in the {' and the '.join(unsound)}.")
    gaps = np.abs(np.subtract(first, second, dtype=np.float64))
    largest = float(gaps.max(initial=0))
    if largest <= tolerance:
        return None
    count = f"{np.count_nonzero(gaps > tolerance):,} of {gaps.size:,} numbers"
    return Difference(name, largest, f"“{name}” differs by up to {largest:.3g}, in {count}.")
