"""Boxes are rows of x1, y1, x2, y2. They are continuous unless said otherwise, so that a width is x2 − x1."""

import math
from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array

# The most by which a box's logarithmic size may exceed its anchor's, as in Caffe2.
LARGEST_GROWTH = math.log(1000 / 16)
# Engines keep a candidate's number in a float32.
MOST_CANDIDATES = 1 << 24
_BLOCK = 64  # so many boxes are compared at once in suppression


@dataclass(frozen=True, eq=False)
class Grid:
    """`anchors` holds the boxes of the first cell, and `stride` the pixels from cell to cell, down and across."""

    rows: int
    columns: int
    stride: tuple[float, float]
    anchors: Array

    @property
    def size(self) -> int:
        return self.rows * self.columns * len(self.anchors)

    def placed(self) -> Array:
        """Every cell's anchors. The anchor runs fastest, then the column, then the row."""
        down, across = np.indices((self.rows, self.columns)).reshape(2, -1) * np.reshape(self.stride, (2, 1))
        return np.asarray(np.column_stack([across, down, across, down])[:, None] + self.anchors).reshape(-1, 4)


def sizes_of(boxes: Array) -> Array:
    return np.asarray(boxes[..., 2:] - boxes[..., :2])


def centres_of(boxes: Array) -> Array:
    return np.asarray((boxes[..., :2] + boxes[..., 2:]) / 2)


def around(centres: Array, sizes: Array) -> Array:
    return np.concatenate(np.broadcast_arrays(centres - sizes / 2, centres + sizes / 2), -1)


def overlaps(first: Array, second: Array, margin: float = 0.0) -> Array:
    """Intersection over union, as [first, second]. A `margin` of 1 is for boxes that include both corners."""
    (x1, y1, x2, y2), (left, top, right, bottom) = first.T[..., None], second.T
    width = np.maximum(np.minimum(x2, right) - np.maximum(x1, left) + margin, 0)
    shared = width * np.maximum(np.minimum(y2, bottom) - np.maximum(y1, top) + margin, 0)
    union = (x2 - x1 + margin) * (y2 - y1 + margin) + (right - left + margin) * (bottom - top + margin) - shared
    return np.asarray(shared / np.where(shared > 0, union, 1))


def likeness(first: Array, second: Array) -> Array:
    """The overlap that boxes of these widths and heights would have about one centre, as [first, second]."""
    shared = np.minimum(first[:, None], second).prod(-1)
    return np.asarray(shared / (first.prod(-1)[:, None] + second.prod(-1) - shared))


def ranked(scores: Array) -> Array:
    """Places by falling score, the earlier first among equals."""
    return np.argsort(-scores, kind="stable")


def unsuppressed(boxes: Array, overlap: float, most: int, margin: float = 0.0, classes: Array | None = None) -> Array:
    """Goes down the boxes, and keeps each unless a kept one of its class overlaps it by more than `overlap`.

    Gives their places. A `most` of 0 or less keeps any number.
    """
    boxes, groups = boxes.astype(np.float64), np.zeros(len(boxes)) if classes is None else classes

    def covers(these: Array, those: Array) -> Array:
        same = groups[these, None] == groups[those]
        return np.asarray((overlaps(boxes[these], boxes[those], margin) > overlap) & same)

    kept: list[int] = []
    for first in range(0, len(boxes), _BLOCK):
        block = np.arange(first, min(first + _BLOCK, len(boxes)))
        block = block[~covers(np.array(kept, np.intp), block).any(0)]
        covered, gone = covers(block, block), np.zeros(len(block), bool)
        for at, place in enumerate(block.tolist()):
            if not gone[at]:
                kept.append(place)
                gone |= covered[at]
        if 0 < most <= len(kept):
            return np.array(kept[:most], np.intp)
    return np.array(kept, np.intp)
