"""The working size that suits a detector."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from layerloom.core.data.boxes.labelling import Labels
from layerloom.core.data.media.picture_codec import OTHER_PROPORTIONS, Sizer

# A network may halve its pictures five times.
_STRIDE = 32
_USUAL_PIXELS, _MOST_PIXELS = 192 * 256, 640 * 640
_LONGEST_SIDE = 2048
# The side, in working pixels, that all but the smallest tenth of the boxes should have.
_ENOUGH_SIDE, _SMALL_SHARE = 10, 0.1


def sizer_for(pictures: Sequence[Labels], relative: bool) -> Sizer:
    """Pictures keep their proportions, and shrink less if their boxes are small. They grow only by rounding."""
    corners = np.array([box.corners for labels in pictures for box in labels.boxes]).reshape(-1, 4)
    sides = np.sqrt(np.abs((corners[:, 2:] - corners[:, :2]).prod(1)))
    small = float(np.quantile(sides[sides > 0], _SMALL_SHARE)) if sides.any() else math.inf

    def sizer(height: int, width: int) -> tuple[int, int]:
        side = math.sqrt(height * width)
        wanted = max(math.sqrt(_USUAL_PIXELS) / side, _ENOUGH_SIDE / (small * side if relative else small))
        zoom = min(1, wanted, math.sqrt(_MOST_PIXELS) / side, _LONGEST_SIDE / max(height, width))

        def misfit(size: tuple[int, int]) -> tuple[bool, float]:
            bent = abs(math.log(size[0] * width / (size[1] * height)))
            return bent > math.log(OTHER_PROPORTIONS), 3 * bent + abs(math.log(math.prod(size) / (side * zoom) ** 2))

        # Rounding each side by itself could bend the proportions twice over.
        return min(product(_near(height * zoom), _near(width * zoom)), key=misfit)

    return sizer


def _near(side: float) -> list[int]:
    return [_STRIDE * steps for steps in range(max(1, math.floor(side / _STRIDE)), math.ceil(side / _STRIDE) + 2)]
