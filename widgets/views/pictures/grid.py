"""Laying tiles out in the room that a panel has. What doesn't fit lies beyond its edge, to be dragged into sight."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from layerloom.core.arrays import Array, Shape

GAP = 2
WIDE_GAP = 7  # between large tiles, whose own pixels would swamp a thin one
LARGE_TILE = 24
COARSE = 5  # pixels to a value, from which a thin gap looks like one more edge between values
LEAST_TILE = 22  # pixels along a tile's longer side, below which it is better to show fewer tiles at a time
LEAST_CELL = 9  # the same for the cells of a table, which only make sense when there are many
SQUEEZE = 0.7  # tiles may shrink to this share of their least size, if that brings them all into sight
MOST_TILES = 1024  # in sight at once


@dataclass(frozen=True)
class Grid:
    """Tiles of `height`×`width` screen pixels, filled in row by row."""

    rows: int
    columns: int
    height: int
    width: int
    gap: int = GAP
    tiles: int = 1

    @property
    def extent(self) -> tuple[int, int]:
        return self.rows * (self.height + self.gap) - self.gap, self.columns * (self.width + self.gap) - self.gap

    def box(self, tile: int) -> tuple[slice, slice]:
        """Where a tile lies, before any zoom."""
        row, column = divmod(tile, self.columns)
        top, left = row * (self.height + self.gap), column * (self.width + self.gap)
        return slice(top, top + self.height), slice(left, left + self.width)


@dataclass(frozen=True, eq=False)
class Ruler:
    """What the pixels along one side show. Pixel p belongs to run `runs[p]`.

    Each run is one line of values, `places` in the tiles of line `cells`, or else the gap after those tiles.
    """

    runs: Array
    cells: Array
    places: Array
    gaps: Array


@lru_cache(maxsize=256)
def ruler(cells: int, pixels: int, gap: int, values: int, room: int, zoom: float, start: float) -> Ruler:
    """For `cells` tiles of `pixels` that hold `values` each. The room begins at the share `start` of them all."""
    extent = cells * (pixels + gap) - gap
    size = max(1, round(extent * zoom))
    first = min(max(round(start * size), 0), max(size - room, 0))
    cell, within = np.divmod((first + np.arange(min(size, room)) + 0.5) * (extent / size), pixels + gap)
    place = np.minimum(within * values / pixels, values).astype(np.intp)
    kinds, runs = np.unique(cell.astype(np.intp) * (values + 1) + place, return_inverse=True)
    cell, place = np.divmod(kinds, values + 1)
    return Ruler(runs, cell, np.minimum(place, values - 1), place == values)


@lru_cache(maxsize=256)
def flow(count: int, tile: Shape, room: Shape, least: int = LEAST_TILE) -> Grid:
    """The grid that shows `count` tiles largest. If they would be too small to read, it goes on below the room."""
    fitting = min(count, math.prod(_places(tile, room, least / max(tile))), MOST_TILES)
    if count <= min(math.prod(_places(tile, room, SQUEEZE * least / max(tile))), MOST_TILES):
        fitting = count
    shapes = [(math.ceil(fitting / columns), columns) for columns in range(1, fitting + 1)]
    rows, columns = max(shapes, key=lambda shape: _zoom(shape, tile, room, GAP))
    return replace(_sized((rows, columns), tile, room), rows=math.ceil(count / columns), tiles=count)


def table(rows: int, columns: int, tile: Shape, room: Shape) -> Grid:
    """A grid in which rows and columns have a meaning."""
    most_rows, most_columns = _places(tile, room, max(1.0, LEAST_CELL / max(tile)))
    grid = _sized((min(rows, most_rows), min(columns, most_columns)), tile, room)
    return replace(grid, rows=rows, columns=columns, tiles=rows * columns)


def _places(tile: Shape, room: Shape, zoom: float) -> list[int]:
    return [max(1, (space + GAP) // (math.ceil(side * zoom) + GAP)) for side, space in zip(tile, room, strict=True)]


def _zoom(shape: Shape, tile: Shape, room: Shape, gap: int) -> float:
    return min(((space + gap) // count - gap) / side for count, side, space in zip(shape, tile, room, strict=True))


def _sized(shape: Shape, tile: Shape, room: Shape) -> Grid:
    parted = _zoom(shape, tile, room, WIDE_GAP)
    gap = WIDE_GAP if parted * min(tile) >= (LARGE_TILE if parted >= COARSE else 1.5 * LARGE_TILE) else GAP
    zoom = _zoom(shape, tile, room, gap)
    if zoom >= 4:
        zoom = math.floor(zoom)  # large pixels look wrong unless they are all the same size
    height, width = (max(1, int(side * zoom + 1e-9)) for side in tile)
    return Grid(shape[0], shape[1], height, width, gap, math.prod(shape))
