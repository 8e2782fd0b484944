"""Which colour stands for which number."""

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


@dataclass(frozen=True)
class ColourScale:
    """`ramp` runs from `low` to `high`. If they are equal, every value takes its middle colour."""

    ramp: Ramp
    low: float
    high: float

    def paint(self, values: Array) -> Array:
        """The values' colours, on a new last axis."""
        span = self.high - self.low
        finite = np.isfinite(values)
        numbers = np.where(finite, values, 0).astype(np.float64)
        places = (numbers - self.low) / span if span else np.full(values.shape, 0.5)
        levels = np.rint(np.clip(places, 0, 1) * (LEVELS - 1)).astype(np.intp)
        colours: Array = ramp_colours(self.ramp).take(levels, axis=0)
        colours[~finite] = NOT_FINITE
        return colours

    def paint_rgb(self, values: Array) -> Array:
        """For values whose last axis is red, green and blue. The ramp must be grey."""
        colours = self.paint(values)[..., 0]
        colours[~np.isfinite(values).all(-1)] = NOT_FINITE
        return colours


def finite_range(values: Array) -> tuple[float, float]:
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
