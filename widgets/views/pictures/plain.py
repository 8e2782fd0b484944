"""Pictures of vectors and matrices whose axes have no special meaning."""

from collections.abc import Callable

from layerloom.core.arrays import Array
from layerloom.widgets.views.pictures.captions import caption, counted
from layerloom.widgets.views.pictures.colours import ColourScale, Ramp
from layerloom.widgets.views.pictures.grid import Grid
from layerloom.widgets.views.pictures.kinds import Bars, Mosaic, Paper

MOST_BARS = 512
LARGEST_CELL = 48


def bars(values: Array) -> Bars:
    shown = values.ravel()[:MOST_BARS]
    return Bars(shown.astype(float), caption(counted(shown.size, values.size, "value"), values))


def heat_map(matrix: Array, paper: Paper, scaling: Callable[[Array, Ramp], ColourScale]) -> Mosaic:
    """Stretched to fill the paper. What has no pixel of its own is left out, since averaging would hide outliers."""
    height, width = paper.room
    shown = matrix[:height, :width]
    rows, columns = shown.shape
    grid = Grid(1, 1, min(height, rows * LARGEST_CELL), min(width, columns * LARGEST_CELL))
    scale = scaling(shown, paper.diverging)
    description = f"{counted(rows, matrix.shape[0], 'row')}, {counted(columns, matrix.shape[1], 'column')}"
    return Mosaic(grid.draw(scale.paint(shown)[None]), grid, scale, caption(description, matrix))
