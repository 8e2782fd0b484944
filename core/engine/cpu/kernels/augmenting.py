"""Applies each sample's draw, as `program/augmentation.py` does. Samples lie `size` apart, channels first."""

from layerloom.core.engine.cpu.native.kernel import Kernel
from layerloom.core.engine.cpu.native.maths import scramble, uniform
from layerloom.core.engine.cpu.native.pointers import Doubles, Indices, Reals, ahead
from layerloom.core.engine.cpu.native.vectors import fma, lanes, load, splat, store
from layerloom.core.program.augmentation import (
    BRIGHTNESS,
    COLUMN_BY_COLUMN,
    COLUMN_BY_ROW,
    COLUMN_MOVE,
    CONTRAST,
    DRAW_WORDS,
    NOISE,
    NOISE_FACTOR,
    NOISE_KEY,
    NOISE_TERMS,
    ROW_BY_COLUMN,
    ROW_BY_ROW,
    ROW_MOVE,
)


@Kernel
def move_pixels(
    x: Reals, y: Reals, draws: Doubles, samples: int, size: int, channels: int, height: int, width: int
) -> None:
    middle_row, middle_column, plane = (height - 1) / 2, (width - 1) / 2, height * width
    for sample in range(samples):
        source, target, draw = ahead(x, sample * size), ahead(y, sample * size), sample * DRAW_WORDS
        for row in range(height):
            first_row = draws[draw + ROW_BY_ROW] * (row - middle_row) + draws[draw + ROW_MOVE] + middle_row
            first_column = draws[draw + COLUMN_BY_ROW] * (row - middle_row) + draws[draw + COLUMN_MOVE] + middle_column
            for column in range(width):
                down = first_row + draws[draw + ROW_BY_COLUMN] * (column - middle_column)
                across = first_column + draws[draw + COLUMN_BY_COLUMN] * (column - middle_column)
                down, across = min(max(down, 0.0), height - 1.0), min(max(across, 0.0), width - 1.0)
                top, left = int(down), int(across)
                down, across = down - top, across - left
                below, beside = width * (top + 1 < height), int(left + 1 < width)
                for channel in range(channels):
                    corner = ahead(source, channel * plane + top * width + left)
                    upper = corner[0] * (1 - across) + corner[beside] * across
                    lower = corner[below] * (1 - across) + corner[below + beside] * across
                    target[channel * plane + row * width + column] = upper * (1 - down) + lower * down
        for at in range(channels * plane, size):
            target[at] = 0


@Kernel
def move_upright(
    x: Reals, y: Reals, room: Reals, draws: Doubles, samples: int, size: int, channels: int, height: int, width: int
) -> None:
    """`move_pixels` where nothing turns, so that all rows share their columns. `room` holds 3 · width + 1 numbers."""
    lefts, shares, line = room, ahead(room, width), ahead(room, 2 * width)
    middle_row, middle_column, plane = (height - 1) / 2, (width - 1) / 2, height * width
    line[width] = 0
    for sample in range(samples):
        source, target, draw = ahead(x, sample * size), ahead(y, sample * size), sample * DRAW_WORDS
        for column in range(width):
            across = draws[draw + COLUMN_BY_COLUMN] * (column - middle_column) + draws[draw + COLUMN_MOVE]
            across = min(max(across + middle_column, 0.0), width - 1.0)
            lefts[column], shares[column] = int(across), across - int(across)
        for channel in range(channels):
            for row in range(height):
                down = draws[draw + ROW_BY_ROW] * (row - middle_row) + draws[draw + ROW_MOVE]
                down = min(max(down + middle_row, 0.0), height - 1.0)
                upper = ahead(source, channel * plane + int(down) * width)
                lower, out = ahead(upper, width * (down < height - 1)), ahead(target, channel * plane + row * width)
                down, whole = down - int(down), width - width % lanes(x)
                for at in range(0, whole, lanes(x)):
                    store(line, at, load(upper, at) * (1 - down) + load(lower, at) * down)
                for at in range(whole, width):
                    line[at] = upper[at] * (1 - down) + lower[at] * down
                for column in range(width):
                    left = ahead(line, int(lefts[column]))
                    out[column] = left[0] - left[0] * shares[column] + left[1] * shares[column]
        for at in range(channels * plane, size):
            target[at] = 0


@Kernel
def change_light(x: Reals, black: Reals, draws: Doubles, samples: int, size: int, channels: int, plane: int) -> None:
    for sample in range(samples):
        brightness, contrast = draws[sample * DRAW_WORDS + BRIGHTNESS], draws[sample * DRAW_WORDS + CONTRAST]
        for channel in range(channels):
            pixels, zero, mean = ahead(x, sample * size + channel * plane), black[channel * plane], 0.0
            # Four sums, since each addition waits for the one before it.
            second = third = fourth = 0.0
            for at in range(0, plane - 3, 4):
                mean, second = mean + pixels[at], second + pixels[at + 1]
                third, fourth = third + pixels[at + 2], fourth + pixels[at + 3]
            for at in range(plane - plane % 4, plane):
                mean += pixels[at]
            mean += second + third + fourth
            lift = zero * (1 - brightness) + mean / plane * brightness * (1 - contrast)
            for at in range(plane):
                pixels[at] = pixels[at] * (brightness * contrast) + lift


@Kernel
def add_noise(x: Reals, place_keys: Indices, real: Reals, draws: Doubles, samples: int, size: int) -> None:
    """`real` is 0 in the padding, which stays as it is."""
    for sample in range(samples):
        spread, key = draws[sample * DRAW_WORDS + NOISE] * NOISE_FACTOR, int(draws[sample * DRAW_WORDS + NOISE_KEY])
        for at in range(0, size, lanes(x)):
            noise = splat(x, -NOISE_TERMS / 2)
            for term in range(NOISE_TERMS):
                noise += uniform(place_keys, at, scramble(key + term), x)
            store(x, sample * size + at, fma(noise * spread, load(real, at), load(x, sample * size + at)))
