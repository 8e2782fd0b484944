"""Where a box goes when its picture is turned upright and brought to the working size.

A box is x1, y1, x2, y2 in continuous pixels: a picture's top left corner is 0, 0, and a box is x2 − x1 wide.
"""

from collections.abc import Sequence

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.media.formats import PictureFormat
from layerloom.core.data.media.picture import MIRRORED, ON_ITS_SIDE, UPSIDE_DOWN

NO_BOX = -1


def placement(sizes: Array, format: PictureFormat) -> tuple[Array, Array]:
    """working = original · zoom + shift, for pictures of these heights and widths. Each has a box's four numbers."""
    own = np.maximum(np.asarray(sizes, np.float64)[..., ::-1], 1)
    frame = np.array([format.width, format.height], np.float64)
    zoom, shift = frame / own, np.zeros_like(own)
    if format.fit == "crop":
        zoom = np.broadcast_to(zoom.max(-1, keepdims=True), own.shape)
        shift = (frame - own * zoom) / 2
    elif format.fit == "pad":
        inner = np.maximum(1, np.rint(own * zoom.min(-1, keepdims=True)))
        zoom, shift = inner / own, (frame - inner) // 2
    return np.tile(zoom, 2), np.tile(shift, 2)


def to_working(corners: Array, sizes: Array, format: PictureFormat) -> Array:
    """`sizes` is one height and width, or one for each box. What cropping cuts off is not clipped."""
    zoom, shift = placement(sizes, format)
    return np.asarray(corners * zoom + shift)


def to_original(corners: Array, sizes: Array, format: PictureFormat) -> Array:
    """What lies on the padding is clipped to the picture."""
    zoom, shift = placement(sizes, format)
    return clipped((corners - shift) / zoom, sizes)


def clipped(corners: Array, sizes: Array | Sequence[int]) -> Array:
    return np.asarray(np.clip(corners, 0, np.tile(np.asarray(sizes)[..., ::-1], 2)))


def areas(corners: Array) -> Array:
    return np.asarray(np.maximum(corners[..., 2:] - corners[..., :2], 0).prod(-1))


def upright(corners: Array, size: Sequence[int], orientation: int) -> Array:
    """Boxes that were drawn on a picture as it is stored. `size` is its height and width once it is upright."""
    x1, y1, x2, y2 = (corners[:, [1, 0, 3, 2]] if orientation in ON_ITS_SIDE else corners).T
    if orientation in MIRRORED:
        x1, x2 = size[1] - x2, size[1] - x1
    if orientation in UPSIDE_DOWN:
        y1, y2 = size[0] - y2, size[0] - y1
    return np.stack([x1, y1, x2, y2], 1)


def padded(boxes: Array, owners: Array, pictures: int, least: int = 1) -> Array:
    """A row for each picture, from boxes whose first number is their class. `owners` must be sorted."""
    counts = np.bincount(owners, minlength=pictures)
    rows = np.zeros((pictures, max(least, counts.max(initial=0)), boxes.shape[1]), np.float32)
    rows[..., 0] = NO_BOX
    rows[owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]] = boxes
    return rows


def real(boxes: Array) -> Array:
    """Without the padding, and as one list."""
    return np.asarray(boxes[boxes[..., 0] != NO_BOX])


def class_counts(boxes: Array, classes: int) -> Array:
    """Pictures × classes, from padded boxes."""
    owners, places = np.nonzero(boxes[..., 0] != NO_BOX)
    pairs = owners * classes + boxes[owners, places, 0].astype(np.int64)
    return np.bincount(pairs, minlength=len(boxes) * classes).reshape(len(boxes), classes)
