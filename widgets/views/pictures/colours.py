"""Which colour stands for which number."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from layerloom.core.arrays import Array

Ramp = Literal["diverging", "diverging-dark", "sequential", "grey"]

NOT_FINITE = (255, 0, 255)  # magenta, which no ramp holds
LEVELS = 255  # odd, so that zero has a colour of its own

_ANCHORS: dict[Ramp, tuple[str, ...]] = {
    "diverging": ("0b3d91", "4f97d1", "f2f2f0", "ec8a50", "9c1c13"),
    "diverging-dark": ("9fd8ff", "2f7fd0", "14161a", "d9662a", "ffd9a0"),
    "sequential": ("1a1038", "3b528b", "21918c", "5ec962", "fde725"),
    "grey": ("000000", "ffffff"),
}


@cache
def ramp_colours(ramp: Ramp) -> Array:
    """LEVELS×3 bytes, from the lowest value to the highest."""
    anchors = np.array([list(bytes.fromhex(anchor)) for anchor in _ANCHORS[ramp]])
    places = np.linspace(0, len(anchors) - 1, LEVELS)
    channels = [np.interp(places, np.arange(len(anchors)), channel) for channel in anchors.T]
    return np.stack(channels, -1).round().astype(np.uint8)


def as_words(colours: Array) -> Array:
    """Opaque RGBA numbers, from colours on a last axis."""
    opaque = np.full((*colours.shape[:-1], 4), 255, np.uint8)
    opaque[..., :3] = colours
    return opaque.view(np.uint32)[..., 0]


@cache
def _ramp_words(ramp: Ramp) -> Array:
    return as_words(np.vstack([ramp_colours(ramp), NOT_FINITE]))


@dataclass(frozen=True)
class ColourScale:
    """`ramp` runs from `low` to `high`. If they are equal, every value takes its middle colour."""

    ramp: Ramp
    low: float
    high: float

    def paint(self, values: Array) -> Array:
        """The values' colours, on a new last axis."""
        colours: Array = np.ascontiguousarray(self.words(values)[..., None].view(np.uint8)[..., :3])
        return colours

    def words(self, values: Array) -> Array:
        """Each value's red, green, blue and alpha bytes as one number, which is far quicker to move about."""
        span = self.high - self.low
        with np.errstate(all="ignore"):
            levels = np.array(values, np.float64)
            levels -= self.low
            levels *= (LEVELS - 1) / span if span else 0
            levels += 0.5 if span else LEVELS / 2
            levels.clip(0, LEVELS - 1, levels)
            levels[~np.isfinite(values)] = LEVELS
        return _ramp_words(self.ramp).take(levels.astype(np.intp), mode="clip")

    def paint_rgb(self, values: Array) -> Array:
        """For values whose last axis is red, green and blue. The ramp must be grey."""
        colours = self.paint(values)[..., 0].copy()
        colours[~np.isfinite(values).all(-1)] = NOT_FINITE
        return colours


def finite_range(values: Array) -> tuple[float, float]:
    if values.size and math.isfinite(low := float(values.min())) and math.isfinite(high := float(values.max())):
        return low, high
    finite = values[np.isfinite(values)]
    return (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)


def signed_scale(values: Array, ramp: Ramp) -> ColourScale:
    """Has zero in the middle, so that a colour tells the sign."""
    reach = max(map(abs, finite_range(values))) or 1.0
    return ColourScale(ramp, -reach, reach)


def activity_scale(values: Array, diverging: Ramp) -> ColourScale:
    """Values that are never negative, as after a ReLU, get a whole ramp to themselves."""
    low, high = finite_range(values)
    return signed_scale(values, diverging) if low < 0 else ColourScale("sequential", 0.0, high or 1.0)
