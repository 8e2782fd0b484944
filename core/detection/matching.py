"""Pairing one picture's predicted boxes with its true ones, by COCO's rules."""

from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.boxes.geometry import areas, real
from layerloom.core.detection.figures import MATCH
from layerloom.core.program.boxes.found import Found


@dataclass(frozen=True, eq=False)
class Match:
    """For each predicted box, whether it is `right`, and whether it is `excused` for lying on an ignored one.

    `missed` marks the true boxes that nothing found.
    """

    right: Array
    excused: Array
    missed: Array


def match(found: Found, truth: Array, ignored: Array | None = None) -> Match:
    """Best first, each box takes the free true box of its class that it overlaps most. Padding rows are dropped."""
    truth = real(truth)
    right, missed = _taken(_overlaps(found.boxes, truth[:, 1:5]) * (found.classes[:, None] == truth[:, 0]))
    excused = np.zeros(len(found), bool)
    if ignored is not None and len(ignored := real(ignored)):
        crowds = ignored[:, 5] > 0
        overlap = _overlaps(found.boxes, ignored[:, 1:5], crowds) * (found.classes[:, None] == ignored[:, 0])
        excused, _ = _taken(overlap * ~right[:, None], crowds)
    return Match(right, excused, missed)


def covered(proposals: Array, truth: Array) -> Array:
    """For each true box, whether some proposal overlaps it enough."""
    return np.asarray(first_covers(proposals, truth) < len(proposals))


def first_covers(proposals: Array, truth: Array) -> Array:
    """For each true box, the place of the first proposal that overlaps it enough, or else the number of proposals."""
    enough = _overlaps(proposals, real(truth)[:, 1:5]) >= MATCH
    return np.asarray(np.vstack([enough, np.ones(enough.shape[1], bool)]).argmax(0))


def _overlaps(boxes: Array, others: Array, crowds: Array | bool = False) -> Array:
    """Intersection over union. With a crowd, it is the share of the box that lies within."""
    ours, theirs = boxes.astype(np.float64)[:, None], others.astype(np.float64)
    inner = np.concatenate([np.maximum(ours[..., :2], theirs[:, :2]), np.minimum(ours[..., 2:], theirs[:, 2:])], -1)
    shared = areas(inner)
    whole = np.where(crowds, areas(ours), areas(ours) + areas(theirs) - shared)
    return np.asarray(np.divide(shared, whole, out=np.zeros_like(shared), where=whole > 0))


def _taken(overlap: Array, reusable: Array | None = None) -> tuple[Array, Array]:
    """Which rows get a column, and which columns are left. Of equal ones, COCO takes the last."""
    paired, free = np.zeros(len(overlap), bool), np.ones(overlap.shape[1], bool)
    for row in np.flatnonzero((overlap >= MATCH).any(1)).tolist():
        offers = overlap[row] * free
        best = len(offers) - 1 - int(offers[::-1].argmax())
        if offers[best] >= MATCH:
            paired[row], free[best] = True, reusable is not None and reusable[best]
    return paired, free
