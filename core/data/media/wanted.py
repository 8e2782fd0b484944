"""The format that a network takes pictures or sounds in, even if it was trained on arrays."""

import math
from dataclasses import replace

from layerloom.core.arrays import format_shape
from layerloom.core.data.errors import DataError
from layerloom.core.data.media.formats import MediaFormat, PictureFormat
from layerloom.core.data.schema import InputSchema
from layerloom.core.errors import SettingError


def as_stored(part: InputSchema) -> InputSchema:
    """For a network with no preprocessing, which gets a picture's values from 0 to 255."""
    try:
        channels, height, width = part.shape
        return replace(part, media=PictureFormat(channels, height, width, "uint8", channels not in (1, 3)))
    except (ValueError, SettingError):
        return part


def format_of(wanted: InputSchema, place: str) -> MediaFormat:
    """Where the project doesn't say, the input's shape and scaling do. `place` names the file, for the refusal."""
    if wanted.media:
        return wanted.media
    shape, side = wanted.shape, math.isqrt(wanted.shape[0])
    if shape == (side * side,) and not wanted.features and len(wanted.scaling.scale) == 1 and side > 4:
        shape = (1, side, side)
    try:
        channels, height, width = shape
        planes = channels not in (1, 3)
        if wanted.scaling.scale == (1 / 255,):
            return PictureFormat(channels, height, width, "uint8", planes)
        # Numbers that needed no scaling ran from 0 to about 1. Any others are taken as the files store them.
        return PictureFormat(
            channels, height, width, "float32", planes, white=None if wanted.scaling.scale == (1,) else 255
        )
    except ValueError:
        raise DataError(
            f"{place}: the network takes {format_shape(wanted.shape)} numbers, not a picture or a sound."
        ) from None
