"""Random changes to training samples: how they are drawn, and the NumPy twin of applying them.

A sample's changes are a function of the seed, the step and its place in the batch, like every other random number.
"""

import math
from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array, Shape
from layerloom.core.program.random_stream import FRACTION_BITS, place_keys, scramble, step_keys

# A sample's draw. The first six say where a pixel comes from: (row, column) = matrix · its place + move, with both
# places measured from the picture's centre.
ROW_BY_ROW, ROW_BY_COLUMN, COLUMN_BY_ROW, COLUMN_BY_COLUMN, ROW_MOVE, COLUMN_MOVE = range(6)
BRIGHTNESS, CONTRAST, NOISE, NOISE_KEY, DRAW_WORDS = range(6, 11)

# Noise is the sum of so many even numbers, which is bell-shaped and has no far outliers.
NOISE_TERMS = 4
NOISE_FACTOR = math.sqrt(12 / NOISE_TERMS)

# Layers number their streams from 0.
_DRAW_STREAM, NOISE_STREAM = 1 << 30, (1 << 30) + 1

_LARGEST_MOVE = 1e6


@dataclass(frozen=True)
class Augmentation:
    """`TrainingSettings` says what each number means. Only pictures, C×H×W, get anything but noise."""

    flip_rows: bool = False
    flip_columns: bool = False
    shift: float = 0.0
    crop: float = 0.0
    rotation: float = 0.0
    brightness: float = 0.0
    contrast: float = 0.0
    noise: float = 0.0

    def __post_init__(self) -> None:
        # Kernels find pixels by these, and no clamp would catch a NaN.
        if not all(abs(amount) <= _LARGEST_MOVE for amount in (self.shift, self.crop, self.rotation)):
            raise ValueError(f"Pictures can't be moved by {self}")

    def __bool__(self) -> bool:
        return self != Augmentation()

    @property
    def moves_pixels(self) -> bool:
        return bool(self.flip_rows or self.flip_columns or self.shift or self.crop or self.rotation)

    @property
    def changes_light(self) -> bool:
        return bool(self.brightness or self.contrast)

    def draw(self, seed: int, steps: Array, samples: int, shape: Shape) -> Array:
        """As [step, place in the batch, word], for samples of this shape."""
        keys = scramble(step_keys(seed, steps)[:, None] + np.arange(samples, dtype=np.uint32))
        words = scramble(keys ^ place_keys(_DRAW_STREAM, 11)[:, None, None])
        flips, shifts, places, (zoom, turn, bright, contrast, _) = np.split(words / 2**31 - 1, [2, 4, 6])
        sides = np.reshape(shape[1:] if is_picture(shape) else (1, 1), (2, 1, 1))
        signs = np.where((flips < 0) & np.reshape([self.flip_rows, self.flip_columns], (2, 1, 1)), -1, 1)
        kept, angle = 1 - self.crop * (zoom + 1) / 2, math.radians(self.rotation) * turn
        # Shifts are in whole pixels, so that they don't blur.
        moves = np.floor(shifts * (np.rint(self.shift * sides) + 0.5) + 0.5) + places * (1 - kept) * sides / 2
        cosine, sine = kept * np.cos(angle), kept * np.sin(angle)
        matrix = cosine * signs[0], sine * signs[1], -sine * signs[0], cosine * signs[1]
        light = 1 + self.brightness * bright, 1 + self.contrast * contrast
        return np.stack([*matrix, *moves, *light, np.full_like(zoom, self.noise), words[-1] >> 2], -1)


def is_picture(shape: Shape) -> bool:
    return len(shape) == 3


def moved(picture: Array, draw: Array) -> Array:
    """Blends the four nearest pixels. Beyond the edge, the edge goes on."""
    last = np.array(picture.shape[1:]).reshape(2, 1, 1) - 1
    places = np.tensordot(draw[:ROW_MOVE].reshape(2, 2), np.indices(picture.shape[1:]) - last / 2, 1)
    places = np.clip(places + draw[ROW_MOVE:BRIGHTNESS, None, None] + last / 2, 0, last)
    (top, left), (down, across) = low, _ = places.astype(int), places % 1
    bottom, right = np.minimum(low + 1, last)
    upper, lower = (picture[:, row, left] * (1 - across) + picture[:, row, right] * across for row in (top, bottom))
    return np.asarray(upper * (1 - down) + lower * down)


def augmented(sample: Array, black: Array | float, draw: Array) -> Array:
    """`sample` is scaled for the network, and `black` is what a raw 0 scales to."""
    if is_picture(sample.shape):
        sample = (moved(sample, draw) - black) * draw[BRIGHTNESS] + black
        mean = sample.mean((1, 2), keepdims=True)
        sample = (sample - mean) * draw[CONTRAST] + mean
    keys = scramble(np.arange(NOISE_TERMS, dtype=np.uint32) + np.uint32(draw[NOISE_KEY]))
    terms = (scramble(keys[:, None] ^ place_keys(NOISE_STREAM, sample.size)) >> (32 - FRACTION_BITS)) / 2**FRACTION_BITS
    noise = (terms.sum(0) - NOISE_TERMS / 2) * NOISE_FACTOR * draw[NOISE]
    return np.asarray(sample + noise.reshape(sample.shape), np.float32)
