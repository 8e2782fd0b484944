"""A sample's thumbnail with its true boxes, and words for them."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtGui import QImage

from layerloom.core.arrays import Array
from layerloom.core.data.boxes.geometry import class_counts
from layerloom.core.data.schema import Schema
from layerloom.widgets.data.box_painter import BoxLayer, box_colours, with_boxes
from layerloom.widgets.data.grids import TileShape

_LINES_ACROSS = 13


def tile_shape(schema: Schema) -> TileShape:
    """Boxes need a larger picture than a class does."""
    if not schema.boxes:
        return TileShape()
    height, width = schema.inputs[0].shape[-2:]
    return TileShape(_LINES_ACROSS, min(1, height / width))


def with_true_boxes(
    image: QImage, schema: Schema, boxes: Array, ignored: Array | None = None, only: int = -1
) -> QImage:
    """Ignored boxes are dashed. With `only`, the other classes' are faint."""
    colours, width = box_colours(len(schema.classes or ())), max(1.5, max(image.width(), image.height()) / 180)
    layers = [
        BoxLayer(rows[chosen, 1:5], rows[chosen, 0], colours, dashed=rows is ignored, faint=faint, width=width)
        for faint in (True, False)
        for rows in (ignored, boxes)
        if rows is not None and (chosen := ((only >= 0) & (rows[:, 0] != only)) == faint).any()
    ]
    return with_boxes(image, schema.inputs[0].shape[-2:], *layers)


def boxes_in_words(boxes: Array, classes: Sequence[str]) -> str:
    """The commonest class first."""
    counts = class_counts(boxes[None], len(classes))[0]
    order = np.argsort(-counts, kind="stable")
    return ", ".join(f"{counts[at]:,} {classes[at]}" for at in order if counts[at]) or "no boxes"
