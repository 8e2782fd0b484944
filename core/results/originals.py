"""A picture as its file has it, which is sharper than what the network is given."""

from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.boxes.geometry import to_working
from layerloom.core.data.dataset import Split
from layerloom.core.data.media.decoding import Unusable, read_bytes
from layerloom.core.data.media.formats import PictureFormat
from layerloom.core.data.media.pictures import picture_in
from layerloom.core.data.schema import InputSchema
from layerloom.core.detection.annotating import as_colour

_LONGEST_SIDE = 2048


@dataclass(frozen=True, eq=False)
class Original:
    """`pixels` is RGB, and `corners` says where it lies in pixels of the working size."""

    pixels: Array
    corners: tuple[float, ...]


def original_of(part: InputSchema, split: Split, index: int) -> Original | None:
    """None if it came from no file, or the file can't be read any more."""
    files = split.origins.files
    if not (files and isinstance(part.media, PictureFormat) and (file := files[split.rows[index]])):
        return None
    try:
        pixels = picture_in(read_bytes(file), _LONGEST_SIDE).pixels
    except Unusable:
        return None
    height, width = pixels.shape[1:]
    corners = to_working(np.array([0, 0, width, height]), np.array([height, width]), part.media)
    step = max(1, max(height, width) // _LONGEST_SIDE)
    return Original(as_colour(pixels[:, ::step, ::step]), tuple(corners.tolist()))
