"""Bringing one picture to a format: its channels, its size and its bit depth."""

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.media.decoding import Unusable
from layerloom.core.data.media.formats import DEPTH_NAMES, FULL_SCALE, PictureFormat
from layerloom.core.data.media.picture import Picture
from layerloom.core.data.media.pictures import pillow

# Filters and sharpening leave values a little outside 0 to 1.
ABOUT_ONE, ABOUT_ZERO = 1.5, -0.5

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_TWELVE_BITS = 4095


def brought_to(picture: Picture, format: PictureFormat, low: float, high: float) -> Array:
    """`low` and `high` are the least and greatest of its values. Raises `Unusable` if only a guess would do it."""
    _check_channels(picture, format)
    gain = _gain(picture, format, low, high)
    pixels = _resized(picture, format, exactly=gain != 1)
    if len(pixels) > format.channels:
        pixels = np.einsum("c,chw->hw", _LUMA, pixels)[None]
    if gain != 1:
        pixels = pixels * np.float32(gain)
    if pixels.dtype != format.depth and format.depth != "float32":
        pixels = np.clip(np.rint(pixels, dtype=np.float32), 0, FULL_SCALE[format.depth])
    if len(pixels) < format.channels:
        pixels = np.broadcast_to(pixels, format.shape)
    return np.ascontiguousarray(pixels, format.depth)


def _check_channels(picture: Picture, format: PictureFormat) -> None:
    """Grey and colour stand in for each other. Nothing stands in for a stain or a slice that isn't there."""
    count = len(picture.pixels)
    if count != format.channels and (picture.planes or format.planes):
        has = f"{count} channels or pages" if count > 1 else "1 channel"
        raise Unusable(f"it has {has}, and {format.channels} {'is' if format.channels == 1 else 'are'} needed")


def _gain(picture: Picture, format: PictureFormat, low: float, high: float) -> float:
    """What its values must be multiplied by."""
    white = format.full_scale
    if picture.depth == format.depth:
        return 1
    if picture.depth == "uint8":
        return white / 255
    if picture.depth == "uint16" and format.depth == "float32":
        return 1 / 65535 if white == 1 else 1
    if picture.depth == "uint16":
        if high <= 255:
            return 1
        if high <= _TWELVE_BITS:
            raise Unusable(
                f"its 16-bit values reach only {high:,.0f}, which would be nearly black among 8-bit pictures. "
                "Save it with 8 bits, in the way that the others were"
            )
        return white / 65535
    if low >= ABOUT_ZERO and high <= ABOUT_ONE:
        return white
    if low >= ABOUT_ZERO and high <= FULL_SCALE[format.depth] + 0.5:
        return 1
    raise Unusable(
        f"its values run from {low:.4g} to {high:.4g}, and {DEPTH_NAMES[format.depth]} pictures are needed, "
        f"from 0 to {FULL_SCALE[format.depth]:,.0f}"
    )


def _resized(picture: Picture, format: PictureFormat, exactly: bool) -> Array:
    """`exactly` keeps the fractions of 8-bit values, which matter if they are about to be scaled up."""
    pixels, box = picture.pixels, picture.box
    if pixels.shape[1:] == format.shape[1:]:
        return pixels
    width, height, size = box[2] - box[0], box[3] - box[1], (format.width, format.height)
    zooms = format.width / width, format.height / height
    if format.fit == "crop":
        left, top = max(0, width - size[0] / max(zooms)) / 2, max(0, height - size[1] / max(zooms)) / 2
        box = box[0] + left, box[1] + top, box[2] - left, box[3] - top
    elif format.fit == "pad":
        size = max(1, round(width * min(zooms))), max(1, round(height * min(zooms)))

    def resize(plane: Array) -> Array:
        image = pillow().fromarray(np.ascontiguousarray(plane))
        return np.asarray(image.resize(size, pillow().Resampling.BILINEAR, box))

    if pixels.dtype != np.uint8 or exactly:
        pixels = np.stack([resize(plane.astype(np.float32, copy=False)) for plane in pixels])
    elif len(pixels) == 3:
        pixels = resize(pixels.transpose(1, 2, 0)).transpose(2, 0, 1)
    else:
        pixels = np.stack([resize(plane) for plane in pixels])
    spare = format.height - size[1], format.width - size[0]
    return np.pad(pixels, [(0, 0), *((gap // 2, gap - gap // 2) for gap in spare)]) if any(spare) else pixels
