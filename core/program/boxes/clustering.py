"""Anchors that suit a set of boxes."""

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.program.boxes.geometry import likeness, sizes_of

_MOST_BOXES, _STARTS, _MOST_ROUNDS = 2000, 3, 25


def box_sizes(boxes: Array) -> Array:
    """The widths and heights of the real ones among rows of class and corners."""
    rows = boxes.reshape(-1, 5).astype(np.float64)
    sizes = sizes_of(rows[rows[:, 0] >= 0, 1:])
    return sizes[(sizes > 0).all(1)]


def mean_fit(anchors: Array, sizes: Array) -> float:
    """How much a box overlaps the anchor that is most like it, on average."""
    return float(likeness(anchors, sizes).max(0).mean())


def clustered(boxes: Array, count: int) -> Array:
    """Widths and heights by k-means, with 1 − overlap as the distance, smallest first. It needs a box.

    Each class counts alike, so that a rare one of its own size still gets an anchor. The result always repeats.
    """
    rows, random = boxes.reshape(-1, 5), np.random.default_rng(0)
    groups = [sizes for label in np.unique(rows[:, 0]) if len(sizes := box_sizes(rows[rows[:, 0] == label]))]
    most = -(-_MOST_BOXES // len(groups))
    groups = [group if len(group) <= most else random.choice(group, most, replace=False) for group in groups]
    sizes = np.concatenate(groups)
    shares = np.concatenate([np.full(len(group), 1 / len(group)) for group in groups])
    tries = [_settled(_spread(sizes, shares, count, random), sizes, shares) for _ in range(_STARTS)]
    best = max(tries, key=lambda anchors: float(likeness(anchors, sizes).max(0) @ shares))
    return best[np.argsort(best.prod(1), kind="stable")]


def _spread(sizes: Array, shares: Array, count: int, random: np.random.Generator) -> Array:
    """The start of k-means++: each next one is likely to be far from the others."""
    anchors = np.zeros((0, 2))
    for _ in range(count):
        chances = shares * (1 - likeness(anchors, sizes).max(0, initial=0)) ** 2 + 1e-12
        anchors = np.vstack([anchors, random.choice(sizes, p=chances / chances.sum())])
    return anchors


def _settled(anchors: Array, sizes: Array, shares: Array) -> Array:
    for _ in range(_MOST_ROUNDS):
        members = (likeness(anchors, sizes).argmax(0) == np.arange(len(anchors))[:, None]) * shares
        totals = members.sum(1, keepdims=True)
        before, anchors = anchors, np.where(totals > 0, members @ sizes / np.where(totals > 0, totals, 1), anchors)
        if np.array_equal(before, anchors):
            break
    return anchors
