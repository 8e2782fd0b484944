"""How far an export's outputs are from the engine's."""

import math
from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array

TOLERANCE = 1e-4

# Rounding decides a near tie of two boxes, or a box that lies just at a limit.
_MOST_STRAY_BOXES = 0.02
_ROWS_AT_A_TIME = 256


@dataclass(frozen=True)
class Gap:
    """`size` is the largest of the values themselves. Above 1, the tolerance grows with it."""

    largest: float
    passed: bool
    size: float = 1.0
    remark: str = ""


def gap(ours: Array, theirs: Array) -> Gap:
    if ours.shape != theirs.shape:
        return Gap(math.inf, False)
    with np.errstate(invalid="ignore"):
        gaps = np.nan_to_num(np.abs(ours.astype(np.float64) - theirs), nan=math.inf, posinf=math.inf)
    gaps[(ours == theirs) | (np.isnan(ours) & np.isnan(theirs))] = 0
    largest, size = float(gaps.max()), float(np.abs(ours[np.isfinite(ours)]).max(initial=1))
    return Gap(largest, largest <= TOLERANCE * size, size)


def box_gap(ours: Array, theirs: Array) -> Gap:
    """Each box is held against the one that is most like it, since those of equal confidence may swap places."""
    if ours.shape != theirs.shape:
        return Gap(math.inf, False)
    size = float(ours[..., :4].max(initial=1))
    units, gaps, matched = np.array([size] * 4 + [1, 1]), [], []
    for pair in zip(ours, theirs, strict=True):
        first, second = (rows[rows[:, -1] >= 0] for rows in pair)
        for boxes, others in ((first, second), (second, first)):
            gaps.append(_from_nearest(boxes, others, units))
            matched.append((gaps[-1] <= TOLERANCE * units).all(1))
    every, found = np.concatenate(gaps), np.concatenate(matched)
    total = int((ours[..., -1] >= 0).sum())
    strays = int(max(sum((~each).sum() for each in matched[side::2]) for side in (0, 1)))
    if strays > _MOST_STRAY_BOXES * total:
        return Gap(float(every.max()), False, size, f"{strays:,} of {total:,} boxes differ.")
    if strays:
        remark = f"That leaves out {strays:,} of {total:,} boxes, which differ, as a near tie can fall either way."
    else:
        remark = f"All {total:,} boxes are the same." if total else "Neither finds any box, so this shows little."
    return Gap(float(every[found].max(initial=0)), True, size, remark)


def _from_nearest(boxes: Array, others: Array, units: Array) -> Array:
    gaps = np.full(boxes.shape, math.inf)
    for start in range(0, len(boxes) if len(others) else 0, _ROWS_AT_A_TIME):
        pairs = np.abs(boxes[start : start + _ROWS_AT_A_TIME, None] - others)
        gaps[start : start + len(pairs)] = pairs[np.arange(len(pairs)), (pairs / units).max(2).argmin(1)]
    return gaps
