"""How far an export's outputs are from the engine's."""

import math
from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.formats.exporting.signature import ExportedOutput

TOLERANCE = 1e-4
_ROUNDING = 4 * float(np.finfo(np.float32).eps)

# Rounding decides a near tie of two boxes, or a box that lies just at a limit.
_MOST_STRAY_BOXES = 0.02
_ROWS_AT_A_TIME = 256


@dataclass(frozen=True)
class Gap:
    """`size` is the largest of the values themselves."""

    largest: float
    passed: bool
    size: float = 1.0
    remark: str = ""


def allowance(output: ExportedOutput, ours: Array) -> Array:
    """How far each number of a sample may be from the engine's batch, in the output's own units.

    It is judged as the network gives it, before a target's units are put back. Otherwise any answer would do for a
    target in millionths, or for one beside a target in millions.
    """
    scale, offset = (part.reshape(output.shape) for part in output.scaling.spread(output.target_shape))
    size = _largest(ours.astype(np.float64) * scale + offset)
    return np.asarray((TOLERANCE * size + _ROUNDING * np.abs(offset)) / np.abs(scale))


def gap(ours: Array, theirs: Array, allowed: Array) -> Gap:
    if ours.shape != theirs.shape:
        return Gap(math.inf, False)
    with np.errstate(invalid="ignore"):
        gaps = np.nan_to_num(np.abs(ours.astype(np.float64) - theirs), nan=math.inf, posinf=math.inf)
    gaps[(ours == theirs) | (np.isnan(ours) & np.isnan(theirs))] = 0
    return Gap(float(gaps.max()), bool((gaps <= allowed).all()), _largest(ours))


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
        remark = (
            f"That leaves out {strays:,} of {total:,} boxes, which have no match. "
            f"Up to {_MOST_STRAY_BOXES:.0%} may have none, since rounding decides a near tie."
        )
    else:
        remark = f"All {total:,} boxes match." if total else "Neither finds any box, so this shows little."
    return Gap(float(every[found].max(initial=0)), True, size, remark)


def _largest(values: Array) -> float:
    return float(np.abs(values[np.isfinite(values)]).max(initial=1))


def _from_nearest(boxes: Array, others: Array, units: Array) -> Array:
    gaps = np.full(boxes.shape, math.inf)
    for start in range(0, len(boxes) if len(others) else 0, _ROWS_AT_A_TIME):
        pairs = np.abs(boxes[start : start + _ROWS_AT_A_TIME, None] - others)
        gaps[start : start + len(pairs)] = pairs[np.arange(len(pairs)), (pairs / units).max(2).argmin(1)]
    return gaps
