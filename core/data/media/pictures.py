"""Decoding a picture file of any type, by what it holds and whatever its suffix says."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from layerloom.core.data.media.decoding import Unusable
from layerloom.core.data.media.picture import DAMAGED, MOST_PIXELS, Oddity, Picture, as_draft, check_size, finished
from layerloom.core.data.media.tiff import TIFF_MARKS, decode_tiff

if TYPE_CHECKING:
    from PIL.Image import Image

# Pillow opens more, and some of it, such as EPS, by running other programs.
_COMMON_TYPES, _RARER_TYPES = ("PNG", "JPEG", "BMP", "GIF", "PPM"), ("WEBP", "TIFF", "AVIF", "JPEG2000", "DIB")
_PNG_MARK, _JPEG_MARK = b"\x89PNG", b"\xff\xd8\xff"
_ORIENTATION = 274
# JPEG can decode at a fraction of its size. Stopping well above the working size leaves the result as good.
_DRAFT_MARGIN = 3


def picture_in(data: bytes, longest_side: int | None = None) -> Picture:
    """If it will be shrunk to `longest_side`, saying so may save time."""
    with _any_fault_is_damage():
        if data.startswith(TIFF_MARKS) and (picture := decode_tiff(data)):
            return picture
        with _opened(data) as image:
            check_size(image.height, image.width)
            if image.format == "PNG" and data[24] == 16 and data[25]:
                return _deep_colour_png(data, image)
            if _is_padded_jpeg(data):
                raise Unusable(DAMAGED)
            return _from_pillow(image, longest_side)


@cache
def pillow() -> ModuleType:
    from PIL import Image

    # The limit here is `check_size`. Pillow's own is below what a phone writes.
    if Image.MAX_IMAGE_PIXELS:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MOST_PIXELS)
    # Such as “corrupt EXIF data”, with no word of which file has it.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    return Image


@contextmanager
def _any_fault_is_damage() -> Iterator[None]:
    try:
        yield
    except Unusable:
        raise
    except MemoryError:
        raise Unusable("it is too large for this computer's memory") from None
    except Exception as error:  # Decoders raise every kind of error for a damaged file.
        if isinstance(error, pillow().DecompressionBombError):
            raise Unusable(f"it has more than {MOST_PIXELS:,} pixels, which is the limit") from None
        raise Unusable(DAMAGED) from None


def _opened(data: bytes) -> "Image":
    for types in (_COMMON_TYPES, _RARER_TYPES):
        try:
            image: Image = pillow().open(io.BytesIO(data), formats=types)
            return image
        except pillow().UnidentifiedImageError:
            continue
    if data[4:8] == b"ftyp" and data[8:12] in (b"heic", b"heix", b"mif1", b"msf1"):
        raise Unusable("it is a HEIC picture, which must first be saved as JPEG")
    known = data.startswith((_PNG_MARK, _JPEG_MARK, b"BM", b"GIF8", *TIFF_MARKS)) or data[8:12] == b"WEBP"
    raise Unusable(DAMAGED if known else "it is not a picture of a type that Layerloom reads")


def _from_pillow(image: "Image", longest_side: int | None) -> Picture:
    size, draft = image.size, None
    if longest_side and min(size) >= 2 * _DRAFT_MARGIN * longest_side:
        draft = image.draft(None, (_DRAFT_MARGIN * longest_side,) * 2)
    # A phone's JPEG may hold a second picture, for depth or brightness, which is no animation.
    animated = image.format != "MPO" and getattr(image, "is_animated", False)
    image.load()
    orientation = _orientation(image)
    mode = _plain_mode(image)
    pixels = np.asarray(image if mode == image.mode else image.convert(mode))
    if mode == "I" and image.format in ("PNG", "PPM"):
        pixels = pixels.astype(np.uint16)
    picture = finished(
        pixels[None] if pixels.ndim == 2 else pixels.transpose(2, 0, 1),
        alpha=mode in ("LA", "RGBA"),
        orientation=orientation,
        oddities=Oddity.ANIMATED if animated else Oddity.NONE,
    )
    return as_draft(picture, size, draft[1][2:], orientation) if draft else picture


def _plain_mode(image: "Image") -> str:
    if image.mode in ("1", "I", "F") or image.mode.startswith("I;16"):
        return image.mode
    grey = image.mode in ("L", "LA", "La")
    if image.mode in ("P", "PA"):
        palette = image.getpalette() or []
        grey = palette[0::3] == palette[1::3] == palette[2::3]
    return ("L" if grey else "RGB") + ("A" if image.has_transparency_data else "")


def _orientation(image: "Image") -> object:
    if not any(key in image.info for key in ("exif", "xmp", "Raw profile type exif")):
        return 1
    try:
        return image.getexif().get(_ORIENTATION)
    except Exception:  # Damaged notes are no reason to refuse sound pixels.
        return 1


def _deep_colour_png(data: bytes, image: "Image") -> Picture:
    """Pillow would keep only the upper 8 of the 16 bits, which for a 12-bit camera is next to nothing."""
    import imagecodecs

    image.load()  # It is the stricter judge of a file that is cut short.
    pixels = imagecodecs.png_decode(data).transpose(2, 0, 1)
    return finished(pixels, alpha=len(pixels) in (2, 4), orientation=_orientation(image))


def _is_padded_jpeg(data: bytes) -> bool:
    """A copy that was broken off may have its full length, with zeros for the rest. Those decode without complaint."""
    start_of_scan, end_of_image = b"\xff\xda", b"\xff\xd9"
    return (
        data.startswith(_JPEG_MARK)
        and data.endswith(bytes(64))
        and data.rfind(end_of_image) < data.rfind(start_of_scan)
    )
