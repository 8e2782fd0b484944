"""Pictures of vectors and matrices whose axes have no special meaning."""

from layerloom.core.arrays import Array, Shape
from layerloom.core.wording import counted
from layerloom.widgets.views.pictures.captions import caption
from layerloom.widgets.views.pictures.colours import ColourScale
from layerloom.widgets.views.pictures.grid import Grid
from layerloom.widgets.views.pictures.kinds import Bars, Mosaic, Paper
from layerloom.widgets.views.pictures.mosaic import Arrangement

LARGEST_CELL = 48


def bars(values: Array, axis: str = "unit") -> Bars:
    return Bars(values.ravel(), caption(counted(values.size, "value"), values), axis=axis)


def heat_map(
    values: Array, axes: tuple[str, ...], arrange: Arrangement, scale: ColourScale, paper: Paper, nouns: tuple[str, str]
) -> Mosaic:
    """Stretched to fill the paper. Each value gets a pixel at least, since averaging would hide outliers."""
    rows, columns = arrange(values).shape[1:]
    height, width = (
        max(side, min(room, side * LARGEST_CELL)) for side, room in zip((rows, columns), paper.room, strict=True)
    )
    description = f"{counted(rows, nouns[0])} down, {counted(columns, nouns[1])} across"
    return tiled(values, axes, arrange, Grid(1, 1, height, width), scale, paper, description)


def tiled(
    values: Array,
    axes: tuple[str, ...],
    arrange: Arrangement,
    grid: Grid,
    scale: ColourScale,
    paper: Paper,
    description: str,
) -> Mosaic:
    if any(side > room for side, room in zip(grid.extent, paper.room, strict=True)):
        description += "; drag for more"
    return Mosaic(values, axes, arrange, grid, scale, paper, caption(description, values))


def unnamed_axes(shape: Shape) -> tuple[str, ...]:
    return (
        ("channel", "row", "column")[-len(shape) :]
        if len(shape) < 4
        else tuple(map("axis {}".format, range(len(shape))))
    )
