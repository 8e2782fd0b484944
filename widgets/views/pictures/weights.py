"""Pictures of weights and of their gradients, chosen by their shapes alone."""

import math

import numpy as np

from layerloom.core.arrays import Array, Shape, format_shape
from layerloom.core.wording import counted
from layerloom.widgets.views.pictures.colours import signed_scale
from layerloom.widgets.views.pictures.grid import flow, table
from layerloom.widgets.views.pictures.kinds import Bars, Mosaic, Paper
from layerloom.widgets.views.pictures.plain import bars, heat_map, tiled

# Pixels along a small filter and a large one. Patterns in weights are faint, so they get larger tiles than outputs.
LEAST_FILTER = (28, 40)
_AXES = {2: ("unit", "input"), 3: ("filter", "channel", "tap"), 4: ("filter", "channel", "row", "column")}


def weight_picture(
    weight: Array, paper: Paper, sample: Shape | None = None, transposed_groups: int = 0
) -> Mosaic | Bars:
    """`sample` is the shape in which the data reaches this layer, if no other layer with weights comes first.

    A transposed convolution's weight is kept by input channel. Given its groups, it shows like a plain one's.
    """
    if weight.ndim < 2:
        return bars(weight)
    axes = _AXES.get(weight.ndim) or tuple(f"axis {axis}" for axis in range(weight.ndim))
    shape, noun = weight.shape, "filter"
    if transposed_groups:
        axes = (axes[1], axes[0], *axes[2:])
        shape = (shape[1] * transposed_groups, shape[0] // transposed_groups, *shape[2:])
    elif weight.ndim == 2 and sample and len(sample) > 1 and math.prod(sample) == shape[1]:
        shape, noun = (shape[0], *sample), "unit"

    def in_order(array: Array) -> Array:
        if transposed_groups:
            array = array.reshape(transposed_groups, -1, *array.shape[1:]).swapaxes(1, 2)
        return array.reshape(shape)

    scale = signed_scale(weight, paper.diverging)
    if math.prod(shape[2:]) == 1:
        nouns = ("unit", "input") if len(shape) == 2 else ("filter", "channel")
        return heat_map(weight, axes, lambda array: in_order(array).reshape(1, shape[0], -1), scale, paper, nouns)
    filters, tile = shape[0], shape[-2:]
    channels = math.prod(shape[1:]) // math.prod(tile)
    coloured = len(shape) == 4 and channels == 3 and sample is not None and sample[0] == 3

    def arrange(array: Array) -> Array:
        stacked = in_order(array).reshape(filters, channels, *tile)
        return np.moveaxis(stacked, 1, -1) if coloured else stacked.swapaxes(0, 1).reshape(-1, *tile)

    if channels > 1 and not coloured:
        description = f"{counted(filters, noun)} across, {counted(channels, 'channel')} down"
        return tiled(weight, axes, arrange, table(channels, filters, tile, paper.room), scale, paper, description)
    description = f"{counted(filters, noun)}{' as inputs of' if noun == 'unit' else ' of'} {format_shape(tile)}"
    if coloured:
        scale, description = signed_scale(weight, "grey"), f"{description}, in colour"
    grid = flow(filters, tile, paper.room, LEAST_FILTER[max(tile) > 5])
    return tiled(weight, axes, arrange, grid, scale, paper, description)
