"""Laying tiles out in the room that a panel has."""

import math
from dataclasses import dataclass, replace

import numpy as np

from layerloom.core.arrays import Array, Shape

GAP = 2
WIDE_GAP = 7  # between large tiles, whose own pixels would swamp a thin one
COARSE = 5  # pixels to a value, from which a thin gap looks like one more edge between values
LEAST_TILE = 30  # pixels along a tile's longer side, below which it is better to show fewer tiles
LEAST_CELL = 15  # the same for the cells of a table, which only make sense when there are many
MOST_TILES = 256


@dataclass(frozen=True)
class Grid:
    """Tiles of `height`×`width` screen pixels, filled in row by row."""

    rows: int
    columns: int
    height: int
    width: int
    gap: int = GAP
    tiles: int = 1

    def box(self, tile: int) -> tuple[slice, slice]:
        """Where a tile lies in the drawn image."""
        row, column = divmod(tile, self.columns)
        top, left = row * (self.height + self.gap), column * (self.width + self.gap)
        return slice(top, top + self.height), slice(left, left + self.width)

    def draw(self, tiles: Array) -> Array:
        """N×H×W×3 colours as one RGBA image, clear between the tiles. Each pixel takes its nearest value's colour."""
        count, height, width, _ = tiles.shape
        opaque = np.zeros((self.rows * self.columns, height + 1, width + 1, 4), np.uint8)
        opaque[:count, :height, :width, :3] = tiles
        opaque[:count, :height, :width, 3] = 255
        # The spare row and column of each tile are clear, and are what the gaps are drawn from.
        words = opaque.view(np.uint32).reshape(self.rows, self.columns, height + 1, width + 1)
        sheet = words.transpose(0, 2, 1, 3).reshape(self.rows * (height + 1), -1)
        image: Array = sheet.take(self._sources(self.rows, height, self.height), 0)
        image = image.take(self._sources(self.columns, width, self.width), 1)
        return image.view(np.uint8).reshape(*image.shape, 4)

    def _sources(self, tiles: int, values: int, pixels: int) -> Array:
        within = np.concatenate([(2 * np.arange(pixels) + 1) * values // (2 * pixels), np.full(self.gap, values)])
        sources: Array = (np.arange(tiles)[:, None] * (values + 1) + within).ravel()
        return sources[: len(sources) - self.gap]


def flow(count: int, tile: Shape, room: Shape, least: int = LEAST_TILE) -> Grid:
    """The grid that shows `count` tiles largest. It has fewer tiles than that if they would be too small to read."""
    count = min(count, math.prod(_places(tile, room, least / max(tile))), MOST_TILES)
    shapes = [(math.ceil(count / columns), columns) for columns in range(1, count + 1)]
    rows, columns = max(shapes, key=lambda shape: _zoom(shape, tile, room, GAP))
    return replace(_sized((rows, columns), tile, room), tiles=count)


def table(rows: int, columns: int, tile: Shape, room: Shape) -> Grid:
    """A grid in which rows and columns have a meaning. It leaves out the last of each if they don't fit."""
    least = max(1.0, LEAST_CELL / max(tile))
    most_rows, most_columns = _places(tile, room, least)
    return _sized((min(rows, most_rows), min(columns, most_columns)), tile, room)


def _places(tile: Shape, room: Shape, zoom: float) -> list[int]:
    return [max(1, (space + GAP) // (math.ceil(side * zoom) + GAP)) for side, space in zip(tile, room, strict=True)]


def _zoom(shape: Shape, tile: Shape, room: Shape, gap: int) -> float:
    return min(((space + gap) // count - gap) / side for count, side, space in zip(shape, tile, room, strict=True))


def _sized(shape: Shape, tile: Shape, room: Shape) -> Grid:
    parted = _zoom(shape, tile, room, WIDE_GAP)
    gap = WIDE_GAP if parted * min(tile) >= (LEAST_TILE if parted >= COARSE else 1.5 * LEAST_TILE) else GAP
    zoom = _zoom(shape, tile, room, gap)
    if zoom >= 4:
        zoom = math.floor(zoom)  # large pixels look wrong unless they are all the same size
    height, width = (max(1, int(side * zoom + 1e-9)) for side in tile)
    return Grid(shape[0], shape[1], height, width, gap, math.prod(shape))
