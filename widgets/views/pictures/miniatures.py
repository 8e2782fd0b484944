"""Bars as pixels, and the small pictures that nodes carry."""

import numpy as np

from layerloom.core.arrays import Array
from layerloom.widgets.theme import DARK, LIGHT, Theme
from layerloom.widgets.views.pictures.colours import NOT_FINITE, activity_scale, as_words, finite_range
from layerloom.widgets.views.pictures.grid import Grid
from layerloom.widgets.views.pictures.kinds import Mosaic, Paper
from layerloom.widgets.views.pictures.outputs import image_picture, is_image_shape
from layerloom.widgets.views.pictures.plain import unnamed_axes

WIDEST_BAR = 28
MOST_ROWS = 2  # of channels in a miniature


def bar_axis(values: Array) -> tuple[float, float]:
    low, high = finite_range(values)
    low, high = min(low, 0.0), max(high, 0.0)
    return (low, high) if low < high else (0.0, 1.0)


def bar_pixels(
    values: Array,
    size: tuple[int, int],
    theme: Theme,
    axis: tuple[float, float],
    part: tuple[float, float] = (0.0, 1.0),
    verdicts: tuple[str, ...] | None = None,
) -> Array:
    """RGBA of `size`, for the bars from the share `part[0]` on, for a share of `part[1]`.

    A bar that is not finite, or has a verdict, takes the whole height.
    """
    (height, width), (low, high) = size, axis
    pitch = width / (part[1] * len(values))
    edges = part[0] * len(values) + (np.arange(width + 1) + 0.5 * (pitch >= 1)) / pitch
    starts = np.minimum(edges[:-1], len(values) - 1).astype(np.intp)
    end = max(int(np.ceil(edges[-1])), starts[-1] + 1) if pitch < 1 else starts[-1] + 1
    highest, lowest = (each.reduceat(values[:end], starts).astype(float) for each in (np.maximum, np.minimum))
    flags = np.where(np.isfinite(highest) & np.isfinite(lowest), 0, as_words(np.array([NOT_FINITE])))
    if verdicts:
        colours = {"dead": _word(theme.error), "saturated": _word(theme.series[4])}
        flags = np.maximum.reduceat(np.array([colours.get(each, 0) for each in verdicts[:end]], np.uint32), starts)
    heights = (high - (np.arange(height) + 0.5) * ((high - low) / height))[:, None]
    sides = np.where(heights > 0, _word(theme.accent if verdicts else theme.positive), _word(theme.negative))
    words = ((heights <= np.maximum(highest, 0)) & (heights >= np.minimum(lowest, 0))) * sides
    words[:, flags > 0] = flags[flags > 0]
    if pitch >= 3:
        words[:, np.abs(edges[:-1] % 1 - 0.5) * pitch > min(pitch * 0.8, pitch - 1, WIDEST_BAR) / 2] = 0
    pixels: Array = words.view(np.uint8).reshape(height, width, 4)
    return pixels


def miniature(values: Array, paper: Paper, *, is_an_end: bool, steps_first: bool) -> Array:
    """RGBA that fits the paper: an image at either end of the network, bars, a strip, or the first few channels."""
    height, width = paper.room
    if sum(length > 1 for length in values.shape) <= 1:
        return bar_pixels(values.ravel(), (height, width), DARK if paper.dark else LIGHT, bar_axis(values))
    if is_an_end and is_image_shape(values.shape):
        return image_picture(values, paper).pixels
    if values.ndim == 2 or 1 in values.shape[-2:]:
        tiles = (values.T if steps_first else values.reshape(-1, values.squeeze().shape[-1]))[None]
        grid = Grid(1, 1, height, width)
    else:
        tiles = values.reshape(-1, *values.shape[-2:])
        rows = min(MOST_ROWS, int(len(tiles) ** 0.5))
        columns = max(1, min(width * rows // height, len(tiles) // rows))
        # Channels that are all zero come last, since they say nothing.
        tiles = tiles[np.sort(np.argsort(~tiles.any((1, 2)), kind="stable")[: rows * columns])]
        zoom = min(((height + 1) // rows - 1) / tiles.shape[1], ((width + 1) // columns - 1) / tiles.shape[2])
        down, across = (max(1, int(side * zoom)) for side in tiles.shape[1:])
        grid = Grid(rows, columns, down, across, 1, len(tiles))
    scale = activity_scale(tiles, paper.diverging)
    return Mosaic(tiles, unnamed_axes(tiles.shape), np.asarray, grid, scale, paper).pixels


def _word(colour: str) -> np.uint32:
    word: np.uint32 = np.frombuffer(bytes.fromhex(f"{colour[1:]}ff"), np.uint32)[0]
    return word
