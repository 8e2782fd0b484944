"""Many pictures: the format that suits them, and what must be said about bringing them to it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.media.converting import ABOUT_ONE, brought_to
from layerloom.core.data.media.decoding import Decoded, Facts, Remark, Unusable, commonest, digest_of, read_bytes
from layerloom.core.data.media.formats import (
    BRIGHTEST_FLOAT,
    DEPTH_NAMES,
    LONGEST_WORKING_SIDE,
    Depth,
    Fit,
    PictureFormat,
    colour_name,
)
from layerloom.core.data.media.picture import DEPTHS, Oddity, Picture
from layerloom.core.data.media.pictures import picture_in

USUAL_SIDE = 128

Sizer: TypeAlias = Callable[[int, int], tuple[int, int]]

_FACTS = np.dtype(
    [(name, "<i4") for name in ("height", "width", "channels", "planes", "depth", "oddities", "orientation")]
    + [("high", "<f4")]
)
# Fewer than this share are strays, such as one screenshot, and don't decide what all the others become.
_STRAYS = 0.02
_CAMERA_BITS = (8, 10, 12, 14, 16)
_FAR_BRIGHTER = 2
OTHER_PROPORTIONS = 1.1
_ODDITIES = {
    Oddity.TRANSPARENT: "Transparent parts were filled with white, or with black behind a drawing that is all white.",
    Oddity.ANIMATED: "Only the first frame of the animation is used.",
    Oddity.OTHER_PAGES: "Pages of another size or bit depth than the largest page's are not used.",
    Oddity.NOT_FINITE: "Pixels that are NaN or infinite were set to 0.",
}
_FITS = {"stretch": "Stretched", "crop": "Cropped", "pad": "Padded"}


@dataclass(frozen=True)
class PictureCodec:
    """`size` and `fit` are what the user asked for, if a format is to be chosen.

    Without a size, `sizer` gives one for the pictures' usual height and width, in place of `working_size`.
    """

    size: tuple[int, int] | None = None
    fit: Fit = "stretch"
    sizer: Sizer | None = None

    noun = "picture"
    facts = _FACTS

    def read(self, path: str) -> bytes:
        return read_bytes(path)

    def survey(self, data: bytes) -> Facts:
        return _facts_of(picture_in(data, 1))

    def decode(self, data: bytes, format: PictureFormat) -> Decoded:
        picture = picture_in(data, max(format.height, format.width))
        facts, pixels = _facts_of(picture), picture.pixels
        # In the order that most decoders leave it in, which saves a copy.
        digest = digest_of(pixels.transpose(1, 2, 0) if len(pixels) == 3 else pixels)
        low = float(pixels.min()) if picture.depth == "float32" else 0
        try:
            return Decoded(facts, digest, brought_to(picture, format, low, facts[-1]))
        except Unusable as misfit:
            return Decoded(facts, digest, None, str(misfit))

    def choose(self, facts: Array) -> PictureFormat:
        # Three pages can stand in for a colour picture's channels. Any other stack goes only with its like.
        stacks = np.where(facts["planes"] | (facts["channels"] == 3), facts["channels"], 0)
        channels = commonest([stacks])[0][0][0]
        planes = bool(channels) and bool(facts["planes"][stacks == channels].mean() > 0.5)
        if planes:
            facts = facts[stacks == channels]
        else:
            facts = facts[facts["planes"] == 0]
            channels = 3 if (facts["channels"] == 3).mean() >= _STRAYS else 1
        depth = max(depth for depth in range(len(DEPTHS)) if (facts["depth"] == depth).mean() >= _STRAYS)
        white = _white(DEPTHS[depth], facts["high"][facts["depth"] == depth])
        height, width = self.size or (self.sizer or working_size)(*_usual_size(facts))
        return PictureFormat(channels, height, width, DEPTHS[depth], planes, self.fit, white)

    def remarks(self, facts: Array, format: PictureFormat) -> Iterator[Remark]:
        for oddity, message in _ODDITIES.items():
            yield Remark(facts["oddities"] & oddity.value != 0, message)
        yield Remark(facts["channels"] > format.channels, "Turned from colour to grey, which the network takes.")
        yield Remark(facts["channels"] < format.channels, "Grey, and so given to the network as three equal colours.")
        for number, depth in enumerate(DEPTHS):
            if depth != format.depth:
                yield Remark(
                    facts["depth"] == number,
                    f"Converted from {DEPTH_NAMES[depth]} to {DEPTH_NAMES[format.depth]}, where white is "
                    f"{format.full_scale:,g}. Check that the brightness matches that of the other pictures.",
                )
        if format.depth == "uint16":
            yield Remark(
                (facts["depth"] == DEPTHS.index("uint16")) & (facts["high"] > _FAR_BRIGHTER * format.full_scale),
                f"Far brighter than the pictures that the network knows, whose values stay under "
                f"{format.full_scale + 1:,g}. Check that the camera and its settings are the same.",
            )
        stretch = facts["width"] / facts["height"] * (format.height / format.width)
        yield Remark(
            np.abs(np.log(stretch)) > math.log(OTHER_PROPORTIONS),
            f"{_FITS[format.fit]} to the proportions of the working size, {format.height}×{format.width}.",
        )

    def kinds(self, facts: Array) -> list[tuple[str, int]]:
        found = commonest([facts[name] for name in ("height", "width", "depth", "channels", "planes")])
        return [
            (f"{height}×{width}, {DEPTH_NAMES[DEPTHS[depth]]} {colour_name(channels, bool(planes))}", count)
            for (height, width, depth, channels, planes), count in found
        ]

    def bytes_to_decode(self, facts: Array) -> int:
        # The file, the decoder's pixels, NumPy's, and a plane of float32 twice.
        each = 3 * facts["channels"] * 2.0 ** facts["depth"] + 8
        return int((each * facts["height"] * facts["width"]).max(initial=0))


def _usual_size(facts: Array) -> tuple[int, int]:
    """The commonest size, if a good part of the pictures have it, and else the middle height and width."""
    (height, width), count = commonest([facts["height"], facts["width"]])[0]
    if 3 * count > len(facts):
        return height, width
    return round(np.median(facts["height"])), round(np.median(facts["width"]))


def working_size(height: int, width: int) -> tuple[int, int]:
    """Small pictures keep their size. Large ones keep their proportions, with sides that can be halved thrice."""
    zoom = min(USUAL_SIDE / math.sqrt(height * width), LONGEST_WORKING_SIDE / max(height, width))
    if zoom >= 1:
        return height, width

    def shrunk(side: int) -> int:
        return 8 * round(side * zoom / 8) if side * zoom >= 64 else max(1, round(side * zoom))

    return shrunk(height), shrunk(width)


def _facts_of(picture: Picture) -> Facts:
    pixels = picture.pixels
    high = 255 if pixels.itemsize == 1 else float(pixels.max())
    return (
        *picture.size,
        len(pixels),
        picture.planes,
        pixels.itemsize // 2,
        picture.oddities.value,
        picture.orientation,
        high,
    )


def _white(depth: Depth, highs: Array) -> float | None:
    """A camera's 10, 12 or 14 bits are stored in 16, so white is the least of those scales that holds the values."""
    high = float(highs.max())
    if depth == "uint8" or (depth == "float32" and high <= ABOUT_ONE):
        return None
    return next((2.0**bits - 1 for bits in _CAMERA_BITS if high < 2**bits), min(high, BRIGHTEST_FLOAT))
