"""Samples made from 8-bit grey pictures. Whole-number arithmetic keeps them the same on every platform."""

from dataclasses import replace

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.generated.repeatable import stream
from layerloom.core.data.raw import RawData

_SIDE = 32


def coloured(grey: RawData) -> RawData:
    """Each picture somewhere on 3×32×32, in a random light colour on a random dark one."""
    random = stream(6)
    return replace(grey, splits={name: replace(each, x=_paint(each.x, random)) for name, each in grey.splits.items()})


def noisy(clean: RawData) -> RawData:
    """Each picture under heavy noise, with the clean one as its target."""
    random = stream(7)
    splits = {name: replace(each, x=_spoil(each.x, random), y=each.x) for name, each in clean.splits.items()}
    return replace(clean, splits=splits, class_names=None)


def _paint(grey: Array, random: np.random.RandomState) -> Array:
    count, height, width = grey.shape
    cover = np.zeros((count, 1, _SIDE, _SIDE), np.uint16)
    corners = random.randint(0, _SIDE + 1 - max(height, width), (count, 2), np.int32)
    for canvas, picture, (top, left) in zip(cover, grey, corners, strict=True):
        canvas[0, top : top + height, left : left + width] = picture
    paper, ink = (random.randint(low, low + 160, (count, 3, 1, 1), np.int32).astype(np.uint16) for low in (0, 96))
    # One channel is always far apart, so that no picture vanishes into its background.
    clear = np.arange(count), random.randint(0, 3, count, np.int32)
    paper[clear], ink[clear] = paper[clear] // 2, 255 - (255 - ink[clear]) // 2
    painted: Array = (paper * (255 - cover) + ink * cover) // 255
    return painted.astype(np.uint8)


def _spoil(clean: Array, random: np.random.RandomState) -> Array:
    noise = random.randint(-192, 193, clean.shape, np.int32)
    spoiled: Array = np.clip(clean + noise, 0, 255)
    return spoiled.astype(np.uint8)
