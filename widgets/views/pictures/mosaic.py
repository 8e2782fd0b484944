"""An array as tiles of colour. Only the part that is in sight is ever coloured, however large the array."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from layerloom.core.arrays import Array
from layerloom.widgets.views.pictures.colours import ColourScale, as_words
from layerloom.widgets.views.pictures.grid import GAP, Grid, Ruler, ruler
from layerloom.widgets.views.pictures.paper import Paper

Arrangement: TypeAlias = Callable[[Array], Array]

# Gaps that could pass for a line of values are grey: the panel's own colour is too like that of zero.
RULE = (128, 137, 151)
_RULE_WORD = as_words(np.array([RULE]))[0]


@dataclass(frozen=True, eq=False)
class Mosaic:
    """`arrange` turns an array of the shape of `values` into tiles: N×H×W, or N×H×W×3 for colour.

    `axes` names those of `values`. `marker` is a place to ring in every tile, as shares of its width and height.
    """

    values: Array
    axes: tuple[str, ...]
    arrange: Arrangement
    grid: Grid
    scale: ColourScale
    paper: Paper
    caption: str = ""
    marker: tuple[float, float] | None = None

    @cached_property
    def tiles(self) -> Array:
        return np.ascontiguousarray(self.arrange(self.values))

    @cached_property
    def rulers(self) -> tuple[Ruler, Ruler]:
        """Down, and across."""
        grid, (height, width), view = self.grid, self.paper.room, self.paper.viewport
        return (
            ruler(grid.rows, grid.height, grid.gap, self.tiles.shape[1], height, view.zoom, view.top),
            ruler(grid.columns, grid.width, grid.gap, self.tiles.shape[2], width, view.zoom, view.left),
        )

    @cached_property
    def pixels(self) -> Array:
        """RGBA at the screen's resolution. Each pixel takes its nearest value's colour."""
        (down, across), grid, tiles = self.rulers, self.grid, self.tiles
        height, width = tiles.shape[1:3]
        rows = (down.cells * grid.columns * height + down.places) * width
        columns = across.cells * (height * width) + across.places
        shown = tiles.reshape(-1, *tiles.shape[3:]).take(rows[:, None] + columns, 0, mode="clip")
        words = as_words(self.scale.paint_rgb(shown)) if tiles.ndim == 4 else self.scale.words(shown)
        is_ruled = grid.gap == GAP or grid.width >= width * (grid.gap - 1)
        words[down.gaps] = words[:, across.gaps] = _RULE_WORD if is_ruled else 0
        last_row, spare = divmod(grid.tiles, grid.columns)
        words[np.searchsorted(down.cells, last_row) :, np.searchsorted(across.cells, spare) :] = 0
        image: Array = words.take(across.runs, 1).take(down.runs, 0)
        return image.view(np.uint8).reshape(*image.shape, 4)

    def places_at(self, row: int, column: int) -> list[int]:
        """The flat places in `values` of what a pixel shows: one, three for a colour, or none in a gap."""
        down, across = self.rulers
        if not (0 <= row < len(down.runs) and 0 <= column < len(across.runs)):
            return []
        y, x = down.runs[row], across.runs[column]
        tile = down.cells[y] * self.grid.columns + across.cells[x]
        if down.gaps[y] or across.gaps[x] or tile >= self.grid.tiles:
            return []
        return [int(place) for place in self._places[tile, down.places[y], across.places[x]].ravel()]

    @cached_property
    def _places(self) -> Array:
        return self.arrange(np.arange(self.values.size, dtype=np.int32).reshape(self.values.shape))
