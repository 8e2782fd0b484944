"""The working size that suits a detector."""

import math
from collections.abc import Sequence

import numpy as np

from layerloom.core.data.boxes.labelling import Labels
from layerloom.core.data.media.picture_codec import Sizer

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

    def size(height: int, width: int) -> tuple[int, int]:
        side = math.sqrt(height * width)
        wanted = max(math.sqrt(_USUAL_PIXELS) / side, _ENOUGH_SIDE / (small * side if relative else small))
        zoom = min(1, wanted, math.sqrt(_MOST_PIXELS) / side, _LONGEST_SIDE / max(height, width))
        # Rounding both sides to the nearest could bend the proportions twice over.
        options = [(rows, columns) for rows in _near(height * zoom) for columns in _near(width * zoom)]
        return min(
            options,
            key=lambda each: (
                3 * abs(math.log(each[0] * width / (each[1] * height)))
                + abs(math.log(each[0] * each[1] / (side * zoom) ** 2))
            ),
        )

    return size


def _near(side: float) -> list[int]:
    return [_STRIDE * max(1, rounded(round(side / _STRIDE, 6))) for rounded in (math.floor, math.ceil)]
