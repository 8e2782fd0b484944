"""One decoded picture, and the steps that all file types share."""

from dataclasses import dataclass, replace
from enum import IntFlag

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.media.decoding import Unusable
from layerloom.core.data.media.formats import FULL_SCALE, MOST_CHANNELS, Depth

MOST_PIXELS = 1 << 28
MOST_NUMBERS = 1 << 30

DEPTHS: tuple[Depth, ...] = ("uint8", "uint16", "float32")
DAMAGED = "the file is damaged or cut short"

_NEARLY_WHITE = 0.95
# EXIF's and TIFF's orientations, by the steps that undo them, in order.
ON_ITS_SIDE, MIRRORED, UPSIDE_DOWN = (5, 6, 7, 8), (2, 3, 6, 7), (3, 4, 7, 8)


class Oddity(IntFlag):
    NONE = 0
    TRANSPARENT = 1
    ANIMATED = 2
    OTHER_PAGES = 4
    NOT_FINITE = 8


@dataclass(frozen=True, eq=False)
class Picture:
    """`pixels` is channels×height×width, upright and opaque, of one of the `DEPTHS`.

    It may have been decoded at a fraction of its `size`. A row and a column then reach a little past the picture's
    edges, which `box` gives: left, top, right and bottom. `orientation` is EXIF's number for how it was stored.
    """

    pixels: Array
    size: tuple[int, int]
    box: tuple[float, float, float, float]
    planes: bool = False
    oddities: Oddity = Oddity.NONE
    orientation: int = 1

    @property
    def depth(self) -> Depth:
        return DEPTHS[self.pixels.itemsize // 2]


def check_size(height: int, width: int, channels: int = 1) -> None:
    """To be called on a header's word, before anything is decoded."""
    if not height * width:
        raise Unusable("it has no pixels")
    if height * width > MOST_PIXELS:
        raise Unusable(f"it is {height:,}×{width:,}, and the limit is {MOST_PIXELS:,} pixels")
    if channels > MOST_CHANNELS:
        raise Unusable(f"it has more than {MOST_CHANNELS:,} pages or channels, which is the limit")
    if channels * height * width > MOST_NUMBERS:
        raise Unusable(f"it has {channels} channels of {height:,}×{width:,}, and the limit is {MOST_NUMBERS:,} values")


def finished(
    pixels: Array,
    *,
    alpha: bool = False,
    planes: bool = False,
    orientation: object = 1,
    oddities: Oddity = Oddity.NONE,
) -> Picture:
    """From channels×height×width as stored. With `alpha`, the last channel is the opacity."""
    if not pixels.size:  # A decoder may give nothing for what the header promised.
        raise Unusable(DAMAGED)
    pixels = _of_known_depth(pixels)
    if pixels.dtype.kind == "f" and not (finite := np.isfinite(pixels)).all():
        if not finite.any():
            raise Unusable("every value in it is NaN or infinite")
        pixels, oddities = np.where(finite, pixels, np.float32(0)), oddities | Oddity.NOT_FINITE
    if alpha:
        pixels, opacity = pixels[:-1], pixels[-1]
        # Some programs leave an unused alpha channel at 0.
        if opacity.any() and opacity.min() < full_scale_of(pixels):
            pixels, oddities = _on_a_background(pixels, opacity), oddities | Oddity.TRANSPARENT
    pixels = _upright(pixels, orientation)
    size = pixels.shape[1], pixels.shape[2]
    known = next((each for each in range(2, 9) if each == orientation), 1)
    return Picture(pixels, size, (0, 0, size[1], size[0]), planes, oddities, known)


def full_scale_of(pixels: Array) -> float:
    return FULL_SCALE[DEPTHS[min(pixels.itemsize // 2, 2)]]


def as_draft(picture: Picture, size: tuple[int, int], extent: tuple[float, float], orientation: object) -> Picture:
    """For a picture that was decoded at a fraction. `size` and `extent` are a width and a height as stored."""
    width, height = extent[::-1] if orientation in ON_ITS_SIDE else extent
    left = picture.size[1] - width if orientation in MIRRORED else 0
    top = picture.size[0] - height if orientation in UPSIDE_DOWN else 0
    size = size if orientation in ON_ITS_SIDE else size[::-1]
    return replace(picture, size=size, box=(left, top, left + width, top + height))


def _of_known_depth(pixels: Array) -> Array:
    kind = pixels.dtype.kind
    if kind == "b":
        # Pillow's true is the byte 255, and NumPy's is 1.
        return np.where(pixels, np.uint8(255), np.uint8(0))
    if kind == "u" and pixels.itemsize <= 2:
        return pixels if pixels.dtype.isnative else pixels.astype(np.uint16)
    if kind not in "uif":
        raise Unusable(f"its pixels are of the type {pixels.dtype}, not real numbers")
    with np.errstate(over="ignore"):
        return pixels.astype(np.float32, copy=False)


def _on_a_background(pixels: Array, opacity: Array) -> Array:
    """White, as a viewer shows it, unless all that is drawn is white too."""
    white = full_scale_of(pixels)
    share = np.clip(opacity / np.float32(white), 0, 1)
    drawn = pixels[:, share >= share.max() / 2]
    background = 0 if drawn.size and drawn.min() >= _NEARLY_WHITE * white else white
    blended = pixels * share + background * (1 - share)
    return np.asarray(blended if pixels.dtype.kind == "f" else np.rint(blended), pixels.dtype)


def _upright(pixels: Array, orientation: object) -> Array:
    if orientation in ON_ITS_SIDE:
        pixels = pixels.swapaxes(1, 2)
    if orientation in MIRRORED:
        pixels = pixels[:, :, ::-1]
    return pixels[:, ::-1] if orientation in UPSIDE_DOWN else pixels
