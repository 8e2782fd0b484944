"""Pictures of what a layer gives for one sample, and of the sample itself."""

import numpy as np

from layerloom.core.arrays import Array, format_shape
from layerloom.widgets.views.pictures.captions import caption, counted
from layerloom.widgets.views.pictures.colours import ColourScale, activity_scale, finite_range
from layerloom.widgets.views.pictures.grid import Grid, flow
from layerloom.widgets.views.pictures.kinds import Bars, Mosaic, Paper
from layerloom.widgets.views.pictures.plain import bars, heat_map


def output_picture(values: Array, paper: Paper) -> Mosaic | Bars:
    if sum(length > 1 for length in values.shape) <= 1:
        return bars(values)
    if values.ndim == 2 or 1 in values.shape[-2:]:
        return heat_map(values.reshape(-1, values.squeeze().shape[-1]), paper, activity_scale)
    channels = values.reshape(-1, *values.shape[-2:])
    grid = flow(len(channels), channels.shape[1:], paper.room)
    shown = channels[: grid.tiles]
    scale = activity_scale(shown, paper.diverging)
    description = f"{counted(len(shown), len(channels), 'channel')} of {format_shape(channels.shape[1:])}"
    return Mosaic(grid.draw(scale.paint(shown)), grid, scale, caption(description, values))


def colour_picture(image: Array, paper: Paper) -> Mosaic:
    """Three channels as red, green and blue."""
    grid, scale = flow(1, image.shape[1:], paper.room), ColourScale("grey", *finite_range(image))
    pixels = grid.draw(scale.paint_rgb(np.moveaxis(image, 0, -1))[None])
    return Mosaic(pixels, grid, scale, caption(f"{format_shape(image.shape)}, in colour", image))


def class_picture(scores: Array, classes: tuple[str, ...], truth: int | None, most: int) -> Bars:
    """A named bar for each class. Of more than `most`, it keeps the highest, and always the right answer."""
    scores = scores.ravel()
    kept = list(range(len(classes)))
    description = "a score for each class"
    if len(classes) > most:
        ranked = sorted(kept, key=lambda place: (place != truth, -np.nan_to_num(scores[place], nan=np.inf)))
        kept = sorted(ranked[:most])
        description = f"the {most} leading classes of {len(classes):,}"
    marked = kept.index(truth) if truth in kept else None
    if marked is not None:
        description += "; ✓ marks the right answer"
    return Bars(scores[kept].astype(float), caption(description, scores), tuple(classes[at] for at in kept), marked)


def thumbnail(sample: Array, paper: Paper) -> Mosaic:
    """A raw sample in grey, or in colour if it has three channels. Of any other number, the first is shown."""
    coloured = sample.ndim == 3 and len(sample) == 3
    plane = np.moveaxis(sample, 0, -1) if coloured else np.atleast_2d(sample[(0,) * (sample.ndim - 2)])
    height, width = paper.room
    if sample.ndim >= 3:
        grid = flow(1, plane.shape[:2], paper.room)
    else:
        grid = Grid(1, 1, height if sample.ndim == 2 else max(1, height // 3), width)
    scale = ColourScale("grey", *finite_range(plane))
    return Mosaic(grid.draw((scale.paint_rgb(plane) if coloured else scale.paint(plane))[None]), grid, scale)
