"""TIFF files as microscopes, scanners and analysis programs write them."""

import io
import logging
from functools import cache
from itertools import islice
from types import ModuleType
from typing import Any

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.media.decoding import Unusable
from layerloom.core.data.media.formats import MOST_CHANNELS
from layerloom.core.data.media.picture import DAMAGED, Oddity, Picture, check_size, finished, full_scale_of

TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

# Values of the tags PhotometricInterpretation, Compression and ExtraSamples.
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _PALETTE, _CMYK, _YCBCR = 0, 1, 2, 3, 5, 6
_JPEG = 7
_PREMULTIPLIED_ALPHA, _ALPHA = 1, 2


def decode_tiff(data: bytes) -> Picture | None:
    """Pages of one size become channels. None for a colour space that is better left to Pillow, such as Lab."""
    with _tifffile().TiffFile(io.BytesIO(data)) as file:
        # Each page may have a thumbnail after it.
        every = [page.aspage() for page in islice(file.pages, 2 * MOST_CHANNELS + 1)]
        full = [page for page in every if not (page.is_reduced or page.is_mask)] or every
        first = max(full, key=lambda page: page.imagelength * page.imagewidth)
        pages = [page for page in full if (page.shape, page.dtype) == (first.shape, first.dtype)]
        _check(file, pages, len(data))
        photometric = _RGB if (first.photometric, first.compression) == (_YCBCR, _JPEG) else first.photometric
        if photometric not in (_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _PALETTE, _CMYK):
            return None
        pixels = _stack(file, pages)
        alpha, planes = False, len(pixels) > first.samplesperpixel
        if photometric == _PALETTE and not planes and first.bitspersample <= 8:
            pixels = _through_palette(pixels[0], first.colormap)
        elif photometric == _CMYK and not planes and len(pixels) >= 4:
            pixels = _from_inks(pixels)
        else:
            pixels = _black_at_zero(pixels, first.bitspersample, photometric == _WHITE_IS_ZERO)
            colours = 3 if photometric == _RGB else 1
            alpha = len(pixels) == colours + 1 and not planes and _ends_in_alpha(first, pixels)
            planes = len(pixels) > colours + alpha
            if alpha and first.extrasamples[0] == _PREMULTIPLIED_ALPHA:
                pixels = _undo_premultiplying(pixels)
        oddities = Oddity.OTHER_PAGES if len(pages) < len(full) else Oddity.NONE
        orientation = first.tags.valueof("Orientation")
        return finished(pixels, alpha=alpha, planes=planes, orientation=orientation, oddities=oddities)


@cache
def _tifffile() -> ModuleType:
    import tifffile

    # Without a handler, its remarks on makers' odd tags go to the terminal, with no word of which file has them.
    logging.getLogger("tifffile").addHandler(logging.NullHandler())
    return tifffile


def _check(file: Any, pages: list[Any], file_size: int) -> None:
    first = pages[0]
    check_size(first.imagelength, first.imagewidth, len(pages) * first.samplesperpixel * first.imagedepth)
    for page in pages:
        ends = [start + count for start, count in zip(page.dataoffsets, page.databytecounts, strict=False)]
        # Zeiss gives the size before compression.
        if not ends or (max(ends) > file_size and not file.is_lsm):
            raise Unusable(DAMAGED)
    # tifffile takes a chain of pages that leads past the file's end as ending there.
    file.filehandle.seek(file.pages.next_page_offset)
    onward = file.filehandle.read(file.tiff.offsetsize)
    if int.from_bytes(onward, "little" if file.byteorder == "<" else "big") >= file_size:
        raise Unusable(DAMAGED)
    if first.compression not in _tifffile().TIFF.DECOMPRESSORS:
        raise Unusable(f"its compression, {getattr(first.compression, 'name', first.compression)}, can't be decoded")


def _stack(file: Any, pages: list[Any]) -> Array:
    first = pages[0]
    # (samples stored apart, depth, height, width, samples stored together)
    _, _, height, width, together = first.shaped
    if _hides_planes(file):
        check_size(height, width, file.series[0].size // (height * width))
        stored = file.series[0].asarray(maxworkers=1)
    else:
        stored = np.stack([page.asarray(maxworkers=1) for page in pages])
    pixels: Array = np.moveaxis(stored.reshape(-1, height, width, together), 3, 1).reshape(-1, height, width)
    return pixels


def _hides_planes(file: Any) -> bool:
    """MetaMorph, and ImageJ for a large stack, describe only the first plane, and put the rest straight after it."""
    # OME's and Micro-Manager's descriptions may count planes that lie in other files.
    if len(file.pages) > 1 or file.is_ome or file.is_micromanager:
        return False
    return bool(file.is_stk or file.is_imagej or '"truncated"' in file.pages.first.description)


def _through_palette(places: Array, palette: Array) -> Array:
    # The entries should have 16 bits, but some programs write 8.
    colours = (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)
    return np.take(colours[:1] if (colours == colours[0]).all() else colours, places.astype(np.uint8), axis=1)


def _from_inks(inks: Array) -> Array:
    white = np.float32(full_scale_of(inks))
    light = (white - inks[:3]) * (white - inks[3]) / white
    return np.asarray(light if inks.dtype.kind == "f" else np.rint(light), inks.dtype)


def _black_at_zero(pixels: Array, bits: object, inverted: bool) -> Array:
    if pixels.dtype.kind == "b":
        return ~pixels if inverted else pixels
    if pixels.dtype.kind != "u" or not isinstance(bits, int):
        return pixels
    brightest = 2**bits - 1
    pixels = brightest - pixels if inverted else pixels
    return np.rint(pixels * (255 / brightest)).astype(np.uint8) if bits < 8 else pixels


def _ends_in_alpha(page: Any, pixels: Array) -> bool:
    """tifffile marks the last of any four channels as alpha, so the tag alone would lose a fourth stain."""
    if not page.extrasamples or page.extrasamples[0] not in (_PREMULTIPLIED_ALPHA, _ALPHA):
        return False
    interleaved = page.shaped[-1] > 1
    if (pixels.dtype == np.uint8 and interleaved) or not page.parent.is_shaped:
        return True
    return bool(np.mean(pixels[-1] == full_scale_of(pixels)) > 0.5) and interleaved


def _undo_premultiplying(pixels: Array) -> Array:
    white = full_scale_of(pixels)
    colours = np.minimum(pixels[:-1] / np.maximum(pixels[-1] / np.float32(white), 1e-6), white)
    return np.concatenate([colours.astype(pixels.dtype), pixels[-1:]])
