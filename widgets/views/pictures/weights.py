"""Pictures of weights, chosen by their shapes alone."""

import math

import numpy as np

from layerloom.core.arrays import Array, Shape, format_shape
from layerloom.widgets.views.pictures.captions import caption, counted
from layerloom.widgets.views.pictures.colours import signed_scale
from layerloom.widgets.views.pictures.grid import flow, table
from layerloom.widgets.views.pictures.kinds import Bars, Mosaic, Paper
from layerloom.widgets.views.pictures.plain import bars, heat_map

LEAST_FILTER = 40  # pixels; patterns in weights are fainter than those in outputs, so they get larger tiles


def weight_picture(weight: Array, paper: Paper, sample: Shape | None = None) -> Mosaic | Bars:
    """`sample` is the shape in which the data reaches this layer, if no other layer with weights comes first."""
    if weight.ndim < 2:
        return bars(weight)
    noun = "filter"
    if weight.ndim == 2 and sample and len(sample) > 1 and math.prod(sample) == weight.shape[1]:
        weight, noun = weight.reshape(len(weight), *sample), "unit"
    if weight.ndim == 2 or math.prod(weight.shape[2:]) == 1:
        return heat_map(weight.reshape(len(weight), -1), paper, signed_scale)
    filters = weight.reshape(len(weight), -1, *weight.shape[-2:])
    if filters.shape[1] == 1:
        return _tiles(filters, paper, noun)
    if weight.ndim == 4 and filters.shape[1] == 3 and sample and sample[0] == 3:
        return _tiles(filters, paper, noun)
    return _table(filters, paper, noun)


def by_output_channel(weight: Array, groups: int) -> Array:
    """A transposed convolution's weight, which is kept by input channel, in the order of a plain convolution's."""
    grouped = weight.reshape(groups, -1, *weight.shape[1:]).swapaxes(1, 2)
    return grouped.reshape(-1, *grouped.shape[2:])


def _tiles(filters: Array, paper: Paper, noun: str) -> Mosaic:
    """One tile for each filter, which has one channel, or three for red, green and blue."""
    grid = flow(len(filters), filters.shape[2:], paper.room, LEAST_FILTER)
    shown = filters[: grid.tiles]
    each = " in the input's shape," if noun == "unit" else " of"
    description = f"{counted(len(shown), len(filters), noun)}{each} {format_shape(filters.shape[2:])}"
    if filters.shape[1] == 3:
        scale = signed_scale(shown, "grey")
        colours = scale.paint_rgb(np.moveaxis(shown, 1, -1))
        description += ", in colour"
    else:
        scale = signed_scale(shown, paper.diverging)
        colours = scale.paint(shown[:, 0])
    return Mosaic(grid.draw(colours), grid, scale, caption(description, filters))


def _table(filters: Array, paper: Paper, noun: str) -> Mosaic:
    """A column for each filter, and a row for each channel that it reads."""
    count, channels, *tile = filters.shape
    grid = table(channels, count, tuple(tile), paper.room)
    shown = filters[: grid.columns, : grid.rows].swapaxes(0, 1).reshape(-1, *tile)
    scale = signed_scale(shown, paper.diverging)
    description = f"{counted(grid.columns, count, noun)} across, {counted(grid.rows, channels, 'channel')} down"
    return Mosaic(grid.draw(scale.paint(shown)), grid, scale, caption(description, filters))
