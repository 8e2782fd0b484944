"""Pictures of what a layer gives for one sample, and of the sample itself."""

from dataclasses import replace

import numpy as np

from layerloom.core.arrays import Array, Shape, format_shape
from layerloom.core.wording import counted
from layerloom.widgets.views.pictures.captions import caption
from layerloom.widgets.views.pictures.colours import ColourScale, activity_scale, finite_range, signed_scale
from layerloom.widgets.views.pictures.grid import Grid, flow
from layerloom.widgets.views.pictures.kinds import Bars, Lines, Mosaic, Paper, Row
from layerloom.widgets.views.pictures.plain import bars, heat_map, tiled, unnamed_axes

MOST_TRACES = 4
LEAST_TRACE = 16  # steps
ROW_GAP = 8


def output_picture(
    values: Array, paper: Paper, axes: tuple[str, ...] | None = None, *, signed: bool = False
) -> Mosaic | Bars | Lines:
    """An axis called "step" runs across. With `signed`, zero is in the middle of the scale whatever the values."""
    axes = axes or unnamed_axes(values.shape)
    if values.ndim == 2 and "step" in axes:
        lanes = values.T if axes[0] == "step" else values
        if len(lanes) <= MOST_TRACES and lanes.shape[1] >= LEAST_TRACE:
            noun = axes[axes[0] == "step"]
            description = f"{counted(len(lanes), noun)} over {counted(lanes.shape[1], 'step')}"
            names = tuple(f"{noun} {number}" for number in range(len(lanes)))
            return Lines(
                np.arange(lanes.shape[1]), lanes, names, caption(description, values), transposed=axes[0] == "step"
            )
    if sum(length > 1 for length in values.shape) <= 1:
        return bars(values, axes[int(np.argmax(values.shape))])
    scale = (signed_scale if signed else activity_scale)(values, paper.diverging)
    if axes[0] == "step" and values.ndim == 2:
        return heat_map(values, axes, lambda array: array.T[None], scale, paper, (axes[1], axes[0]))
    if values.ndim == 2 or 1 in values.shape[-2:]:
        long = [axis for axis, length in zip(axes, values.shape, strict=True) if length > 1]
        width = values.squeeze().shape[-1]
        return heat_map(values, axes, lambda array: array.reshape(1, -1, width), scale, paper, (long[0], long[-1]))
    tile = values.shape[-2:]
    grid = flow(values.size // (tile[0] * tile[1]), tile, paper.room)
    description = f"{counted(grid.tiles, axes[0] if values.ndim == 3 else 'map')} of {format_shape(tile)}"
    return tiled(values, axes, lambda array: array.reshape(-1, *tile), grid, scale, paper, description)


def is_image_shape(shape: Shape) -> bool:
    return len(shape) == 3 and shape[0] in (1, 3) and min(shape[1:]) > 1


def image_picture(image: Array, paper: Paper, scale: ColourScale | None = None) -> Mosaic:
    """Three channels as red, green and blue. Of any other number, the first in grey."""
    coloured = len(image) == 3
    scale = scale or ColourScale("grey", *finite_range(image if coloured else image[0]))
    description = format_shape(image.shape) + (", in colour" if coloured else "")
    arrange = _in_colour if coloured else _first_plane
    grid = flow(1, image.shape[1:], paper.room)
    return tiled(image, unnamed_axes(image.shape), arrange, grid, scale, paper, description)


def image_row(source: Array | None, output: Array, target: Array | None, paper: Paper) -> Row:
    """The output takes the target's scale, so that the same grey is the same number in both."""
    images = {"Input": source, "Output": output, "Target": target}
    shown = {name: image for name, image in images.items() if image is not None}
    each = replace(paper, width=(paper.width + ROW_GAP) // len(shown) - ROW_GAP)
    low, high = finite_range(output if target is None else target)
    shared = ColourScale("grey", *((low, high) if low < high else finite_range(np.append(output, low))))
    parts = {name: image_picture(image, each, None if name == "Input" else shared) for name, image in shown.items()}
    return Row(parts, caption(f"an output of {format_shape(output.shape)}", output))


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
        description += "; ✓ is the right one"
    names = tuple(classes[at] for at in kept)
    return Bars(scores[kept].astype(float), caption(description, scores), names, marked, "class")


def thumbnail(sample: Array, paper: Paper) -> Mosaic:
    """A raw sample in grey, or in colour if it has three channels. Of any other number, the first is shown.

    A window of a few signals is drawn as traces.
    """
    if sample.ndim >= 3:
        return image_picture(sample.reshape(-1, *sample.shape[-2:]), paper)
    height, width = paper.room
    grid = Grid(1, 1, height if sample.ndim == 2 else max(1, height // 3), width)
    if sample.ndim == 2 and min(sample.shape) <= MOST_TRACES and max(sample.shape) >= LEAST_TRACE:
        sample = _traces(sample if len(sample) <= MOST_TRACES else sample.T, height, width)
    plane = np.atleast_2d(sample)[None]
    return Mosaic(
        plane, unnamed_axes(plane.shape), _first_plane, grid, ColourScale("grey", *finite_range(plane)), paper
    )


def _traces(signals: Array, height: int, width: int) -> Array:
    """A lane for each signal, in which each column is lit from its lowest value to its highest."""
    lane, lanes = np.arange(max(2, height // len(signals)))[:, None], []
    starts = np.arange(width + 1) * (signals.shape[1] - 1) // width
    for signal in signals.astype(float):
        low, high = finite_range(signal)
        rows = ((high - signal) / ((high - low) or 1) * (len(lane) - 2)).round()
        top, bottom = (each(each.reduceat(rows, starts[:-1]), rows[starts[1:]]) for each in (np.fmin, np.fmax))
        lanes.append((lane >= top) & (lane <= bottom))
    return np.vstack(lanes).astype(np.float32)


def _in_colour(image: Array) -> Array:
    return np.moveaxis(image, 0, -1)[None]


def _first_plane(image: Array) -> Array:
    return image[:1]
