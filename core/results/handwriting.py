"""Turning strokes of the pointer into a picture like MNIST's, whatever their size and place."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from layerloom.core.arrays import Array, Shape
from layerloom.core.data.dataset import Split
from layerloom.core.data.schema import InputSchema

# Points as (x, y), from 0 to 1 across the pad.
Stroke: TypeAlias = Sequence[tuple[float, float]]

# MNIST fits each digit into 20 of its 28 pixels, and puts its centre of mass on pixel 14.
_BOX, _PEN = 20 / 28, 2.5 / 28
_LEAST_SPAN = 0.2  # anything smaller is the start of a digit, and isn't blown up to fill the picture
_SIDES = range(8, 65)
_SAMPLES_LOOKED_AT = 64


def can_draw(shape: Shape) -> bool:
    return len(shape) == 3 and shape[0] in (1, 3) and shape[1] in _SIDES and shape[2] in _SIDES


@dataclass(frozen=True)
class Shades:
    """The raw values of the blank page and of the pen."""

    paper: float
    ink: float

    @classmethod
    def of(cls, part: InputSchema, split: Split | None) -> "Shades":
        """As in the data, whose edges show its paper. With no data, light on dark."""
        if split is None or not len(split):
            scale, offset = (float(np.mean(each)) for each in (part.scaling.scale, part.scaling.offset))
            if not offset:
                return cls(0.0, 1 / scale)
            top = (1 - offset) / scale  # one standard deviation above the mean
            return cls(0.0, next((white for white in (1.0, 255.0) if top <= white), 65535.0))
        pictures = np.asarray(split.inputs[part.name][split.rows[:_SAMPLES_LOOKED_AT]]).reshape(-1, *part.shape[1:])
        low, high = float(pictures.min()), float(pictures.max())
        edge = float(np.median(np.hstack([pictures[:, 0], pictures[:, -1], pictures[:, :, 0], pictures[:, :, -1]])))
        return cls(edge, high if edge - low <= high - edge else low)


def drawn_sample(strokes: Sequence[Stroke], shape: Shape, shades: Shades) -> Array:
    height, width = shape[1:]
    side = min(height, width)
    lines = [np.array(stroke, np.float64) for stroke in strokes if stroke]
    ink = np.zeros((height, width))
    if lines:
        points = np.concatenate(lines)
        low, high = points.min(0), points.max(0)
        zoom = side * (_BOX - _PEN) / max(float((high - low).max()), _LEAST_SPAN)
        middle, radius = np.array([width, height]) / 2, side * _PEN / 2
        lines = [(line - (low + high) / 2) * zoom + middle for line in lines]
        ink = _inked(lines, (height, width), radius)
        mass = np.array([ink.sum(0) @ np.arange(width), ink.sum(1) @ np.arange(height)]) / ink.sum()
        ink = _inked([line + middle - mass for line in lines], (height, width), radius)
    return np.broadcast_to(shades.paper + ink * (shades.ink - shades.paper), shape).astype(np.float32)


def _inked(lines: Sequence[Array], extent: Shape, radius: float) -> Array:
    """How much of each pixel a round pen covers."""
    segments = np.array([pair for line in lines for pair in pairwise([line[0], *_thinned(line)])], np.float32)
    starts, runs = segments[:, 0], segments[:, 1] - segments[:, 0]
    y, x = np.indices(extent, np.float32)
    across, down = x[..., None] - starts[:, 0], y[..., None] - starts[:, 1]
    along = np.clip((across * runs[:, 0] + down * runs[:, 1]) / np.maximum((runs**2).sum(1), 1e-12), 0, 1)
    distance = np.hypot(across - along * runs[:, 0], down - along * runs[:, 1]).min(-1)
    return np.asarray(np.clip(radius + 0.5 - distance, 0, 1))


def _thinned(line: Array) -> list[Array]:
    """A pointer reports far more points than there are pixels."""
    kept = [line[0]]
    for point in line[1:]:
        if math.dist(point, kept[-1]) >= 0.7:
            kept.append(point)
    return [*kept, line[-1]]
