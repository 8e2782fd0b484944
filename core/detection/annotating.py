"""Copies of pictures with their boxes drawn in."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.errors import DataError
from layerloom.core.data.media.decoding import Unusable, read_bytes
from layerloom.core.data.media.pictures import picture_in, pillow
from layerloom.core.data.progress import report_progress
from layerloom.core.detection.detections import Detections, PictureBoxes
from layerloom.core.formats.atomic import atomic_write, write_error
from layerloom.core.formats.errors import FileError

if TYPE_CHECKING:
    from PIL.Image import Image
    from PIL.ImageFont import FreeTypeFont, ImageFont

# Light enough for black writing, and told apart by most who are colour-blind.
_COLOURS = ("#56b4e9", "#e69f00", "#2fd1a0", "#f0e442", "#e79ac5", "#ff7b47", "#b3a2ff", "#d9d9d9")
_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
_FONTS = ("DejaVuSans.ttf", "arial.ttf", "Arial.ttf")


def check_folder(folder: Path, data: Sequence[str] = ()) -> None:
    """`data` holds the paths of the project's data, among which copies would pass for pictures to learn from."""
    if any(Path(os.path.realpath(folder)).is_relative_to(os.path.realpath(each)) for each in data):
        raise FileError(f"{folder}: it is within the project's data. Choose a folder outside that.")
    if folder.exists() and not folder.is_dir():
        raise write_error(folder, "it is a file, and annotated pictures need a folder")
    if not folder.parent.is_dir():
        raise write_error(folder, f"there is no folder {folder.parent}")


def destinations(folder: Path, detections: Detections) -> list[tuple[PictureBoxes, Path]]:
    """Pictures keep their names and subfolders. It refuses if one of them would be written over."""
    check_folder(folder)
    pictures = [each for each in detections if each.size]
    files = [Path(os.path.abspath(each.input)) for each in pictures if each.pixels is None]  # noqa: PTH100
    names = iter(distinct_names(files))
    found = []
    for picture in pictures:
        name = next(names) if picture.pixels is None else Path(re.sub(r"[^\w-]", "_", picture.input)[-100:])
        found.append((picture, folder / (name if name.suffix.lower() in _FORMATS else f"{name}.png")))
    originals = set(map(os.path.realpath, files))
    if taken := next((path for _, path in found if os.path.realpath(path) in originals), None):
        raise FileError(f"{taken}: it is one of the inputs, and would be written over. Choose another folder.")
    return found


def distinct_names(files: Sequence[PurePath]) -> list[Path]:
    """Each path without the folders that all share. Where they lie on several drives, each drive becomes a folder."""
    levels = zip(*(file.parent.parts for file in files), strict=False)
    if shared := len(list(takewhile(lambda names: len(set(names)) == 1, levels))):
        return [Path(*file.parts[shared:]) for file in files]
    return [Path(re.sub(r"\W+", " ", file.anchor).strip(), *file.parts[1:]) for file in files]


def write_annotated(folder: Path, detections: Detections) -> list[Path]:
    planned = destinations(folder, detections)
    for done, (picture, path) in enumerate(planned):
        report_progress("Drawing the boxes", done, len(planned))
        image = annotated(picture, detections)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise write_error(path, error.strerror or str(error)) from None
        with atomic_write(path) as file:
            image.save(file, _FORMATS[path.suffix.lower()], quality=92, subsampling=0, compress_level=3)
    return [path for _, path in planned]


def annotated(picture: PictureBoxes, detections: Detections) -> "Image":
    """At the picture's own size, in 8-bit colour. A box is named if the words fit it."""
    from PIL import ImageDraw

    try:
        pixels = picture_in(read_bytes(picture.input)).pixels if picture.pixels is None else picture.pixels
    except Unusable as fault:
        raise DataError(f"{picture.input}: {fault}.") from None
    image: Image = pillow().fromarray(as_colour(pixels))
    pen, line, font = ImageDraw.Draw(image), max(1, round(max(image.size) / 400)), _font(max(9, max(image.size) // 60))
    boxes = list(zip(detections.listed(picture), picture.labels.tolist(), strict=True))[::-1]
    for (_, _, (x1, y1, x2, y2)), label in boxes:
        pen.rectangle((x1, y1, max(x1, x2 - 1), max(y1, y2 - 1)), outline=_COLOURS[label % len(_COLOURS)], width=line)
    for (name, confidence, (x1, y1, x2, _)), label in boxes:
        wordings = (" ".join(f"{name} {confidence:.0%}".split()), " ".join(name.split()))
        if words := next((each for each in wordings if font.getlength(each) <= 2 * (x2 - x1)), None):
            width, height = font.getlength(words) + 2 * line, font.getbbox("Ag")[3] + line
            left, top = max(0, min(x1, image.width - width)), y1 - height if y1 >= height else y1
            pen.rectangle((left, top, left + width, top + height), _COLOURS[label % len(_COLOURS)])
            pen.text((left + line, top), words, "black", font)
    return image


@cache
def _font(size: int) -> "FreeTypeFont | ImageFont":
    """Pillow's own has few accents."""
    from PIL import ImageFont

    for name in _FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


def as_colour(pixels: Array) -> Array:
    """A 16-bit camera rarely fills its range, so it is stretched. A stack is shown as the brightest of its pages."""
    if len(pixels) != 3:
        pixels = pixels.max(0, keepdims=True)
    if pixels.dtype != np.uint8:
        low, high = float(pixels.min()), float(pixels.max())
        pixels = np.rint((pixels.astype(np.float32) - low) * (255 / (high - low or 1))).astype(np.uint8)
    return np.ascontiguousarray(np.broadcast_to(pixels, (3, *pixels.shape[1:])).transpose(1, 2, 0))
