"""How scores and corrections become a short list of boxes, as in Caffe2. These boxes include both corners."""

import math
from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.program.boxes.geometry import LARGEST_GROWTH, around, ranked, sizes_of, unsuppressed


@dataclass(frozen=True)
class ProposalRule:
    """`pre_top` and `post_top` cap the boxes before and after suppression, if they are above 0.

    `inclusive` takes a pixel off a decoded box's far corner, so that no correction gives the anchor back.
    """

    width: float
    height: float
    stride: float
    pre_top: int
    post_top: int
    overlap: float
    least_side: float
    inclusive: bool

    @property
    def last_pixel(self) -> tuple[int, int]:
        return math.floor(self.width) - 1, math.floor(self.height) - 1

    def decoded(self, anchors: Array, deltas: Array) -> Array:
        anchors, deltas = anchors.astype(np.float64), deltas.astype(np.float64)
        sizes = sizes_of(anchors) + 1
        with np.errstate(all="ignore"):
            centres = anchors[:, :2] + sizes / 2 + deltas[:, :2] * sizes
            boxes = around(centres, sizes * np.exp(np.minimum(deltas[:, 2:], LARGEST_GROWTH)))
        boxes[:, 2:] -= self.inclusive
        return boxes

    def candidates(self, anchors: Array, deltas: Array, scores: Array) -> tuple[Array, Array]:
        """The boxes that enter suppression, best first, and their places. Any with a NaN is left out."""
        boxes = np.maximum(np.minimum(self.decoded(anchors, deltas), self.last_pixel * 2), 0).astype(scores.dtype)
        sizes = sizes_of(boxes.astype(np.float64)) + 1
        sound = (sizes >= self.least_side) & (boxes[:, :2] + sizes / 2 < (self.width, self.height))
        places = np.flatnonzero(sound.all(1) & ~np.isnan(scores))
        places = places[ranked(scores[places])][: self.pre_top if self.pre_top > 0 else None]
        return boxes[places], places

    def proposals(self, anchors: Array, deltas: Array, scores: Array) -> tuple[Array, Array]:
        """The boxes that are left after suppression, and their scores."""
        boxes, places = self.candidates(anchors, deltas, scores)
        kept = unsuppressed(boxes, self.overlap, self.post_top, margin=1)
        return boxes[kept], scores[places[kept]]
