"""Gathers a step's batch, and augments it as `program/augmentation.py` does. `clock` counts the call's steps."""

import numpy as np

from layerloom.core.engine.cuda.kernel import (
    THREADS,
    Bytes,
    Doubles,
    Indices,
    Kernel,
    Longs,
    Reals,
    Shorts,
    Singles,
    cuda,
    helper,
    real,
)
from layerloom.core.engine.cuda.kernels.common import (
    block_share,
    block_total,
    scramble,
    split,
    thread_share,
    uniform,
    within_block,
)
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

SOURCE_TYPES = tuple(np.dtype(kind) for kind in (np.uint8, np.uint16, np.float32, np.float64))


@Kernel
def tick(clock: Indices) -> None:
    for _ in thread_share(1):
        clock[0] += 1


@Kernel
def gather_numbers(
    as_bytes: Bytes,
    as_shorts: Shorts,
    as_singles: Singles,
    as_doubles: Doubles,
    clock: Indices,
    rows: Longs,
    out: Reals,
    scale: Reals,
    offset: Reals,
    samples: int,
    size: int,
    source_type: int,
) -> None:
    """The first four are one address, of which `source_type` picks the reading."""
    for at in thread_share(samples * size):
        sample, place = split(at, size)
        source = rows[clock[0] * samples + sample] * size + place
        if source_type == 0:
            value = real(as_bytes[source]) * scale[place] + offset[place]
        elif source_type == 1:
            value = real(as_shorts[source]) * scale[place] + offset[place]
        elif source_type == 2:
            value = real(as_singles[source]) * scale[place] + offset[place]
        else:
            value = real(as_doubles[source] * scale[place] + offset[place])
        out[at] = value


@Kernel
def spread_labels(
    labels: Indices, clock: Indices, out: Reals, samples: int, size: int, low: float, high: float
) -> None:
    for at in thread_share(samples * size):
        sample, place = split(at, size)
        out[at] = high if labels[clock[0] * samples + sample] == place else low


@helper
def _source(
    draws: Doubles, by_row: int, by_column: int, move: int, row: float, column: float, side: int
) -> tuple[int, float]:
    """The pixel before the place that a pixel comes from, along one axis, and the way on to the next."""
    last = real(side - 1)
    place = real(draws[by_row]) * row + real(draws[by_column]) * column + real(draws[move]) + last * real(0.5)
    place = min(max(place, real(0)), last)
    return int(place), place - real(int(place))


@Kernel
def move_pixels(
    x: Reals, y: Reals, clock: Indices, draws: Doubles, samples: int, channels: int, height: int, width: int
) -> None:
    for at in thread_share(samples * channels * height * width):
        plane, place = split(at, height * width)
        line, step = split(place, width)
        row, column = real(2 * line - height + 1) * real(0.5), real(2 * step - width + 1) * real(0.5)
        draw = (clock[0] * samples + split(plane, channels)[0]) * DRAW_WORDS
        top, down = _source(draws, draw + ROW_BY_ROW, draw + ROW_BY_COLUMN, draw + ROW_MOVE, row, column, height)
        left, across = _source(
            draws, draw + COLUMN_BY_ROW, draw + COLUMN_BY_COLUMN, draw + COLUMN_MOVE, row, column, width
        )
        corner = (plane * height + top) * width + left
        below, beside = width if top + 1 < height else 0, 1 if left + 1 < width else 0
        upper = x[corner] * (real(1) - across) + x[corner + beside] * across
        lower = x[corner + below] * (real(1) - across) + x[corner + below + beside] * across
        y[at] = upper * (real(1) - down) + lower * down


@Kernel
def change_light(
    x: Reals, black: Reals, clock: Indices, draws: Doubles, samples: int, channels: int, plane: int
) -> None:
    room = cuda.shared.array(THREADS, real)
    for task in block_share(samples * channels):
        sample, channel = split(task, channels)
        draw, total = (clock[0] * samples + sample) * DRAW_WORDS, real(0)
        brightness, contrast = real(draws[draw + BRIGHTNESS]), real(draws[draw + CONTRAST])
        for at in within_block(plane):
            total += x[task * plane + at]
        mean = block_total(total, room) / real(plane)
        lift = black[channel * plane] * (real(1) - brightness) + mean * brightness * (real(1) - contrast)
        for at in within_block(plane):
            x[task * plane + at] = x[task * plane + at] * (brightness * contrast) + lift


@Kernel
def add_noise(x: Reals, place_keys: Longs, clock: Indices, draws: Doubles, samples: int, size: int) -> None:
    for at in thread_share(samples * size):
        sample, place = split(at, size)
        draw, noise = (clock[0] * samples + sample) * DRAW_WORDS, real(-NOISE_TERMS / 2)
        for term in range(NOISE_TERMS):
            noise += uniform(scramble(int(draws[draw + NOISE_KEY]) + term), place_keys[place])
        x[at] += noise * real(draws[draw + NOISE]) * real(NOISE_FACTOR)
