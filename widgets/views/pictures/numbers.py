"""The numbers behind a picture, as the rows of a table. They are all there, whatever part of it is in sight."""

from collections.abc import Iterator, Sequence

import numpy as np

from layerloom.core.arrays import Array
from layerloom.widgets.views.painting.box_marks import marks_of
from layerloom.widgets.views.pictures.boxed import Heat
from layerloom.widgets.views.pictures.kinds import Bars, Boundary, Boxed, Histogram, Lines, Mosaic, Picture, Row


def rows_of(picture: Picture) -> Iterator[Sequence[object]]:
    """A header, then the rows. Indices count from 0."""
    match picture:
        case Mosaic():
            yield [*picture.axes, "value"]
            yield from _indexed(picture.values)
        case Row():
            yield ["picture", "channel", "row", "column", "value"]
            for name, part in picture.parts.items():
                yield from ([name, *row] for row in _indexed(part.values))
        case Bars(verdicts=tuple() as verdicts):
            yield [picture.axis, "responsive share", "verdict"]
            yield from zip(range(len(verdicts)), picture.values, verdicts, strict=True)
        case Bars():
            yield [picture.axis, "value"]
            yield from zip(picture.names or range(len(picture.values)), picture.values, strict=True)
        case Lines():
            yield ["step", *picture.names]
            yield from zip(picture.steps, *picture.values, strict=True)
        case Histogram():
            yield ["step", "from", "below", "count"]
            for step, counts in zip(picture.steps, picture.counts, strict=True):
                yield from ([step, *row] for row in zip(picture.edges, picture.edges[1:], counts, strict=False))
        case Boxed(heat=Heat() as heat):
            yield ["row", "column", "objectness"]
            yield from _indexed(heat.values)
        case Boxed():
            yield ["kind", "class", "confidence", "x1", "y1", "x2", "y2"]
            for mark in reversed(marks_of(picture, most_suppressed=None)):
                box = mark.box
                yield [mark.kind, mark.name, mark.confidence, box.left(), box.top(), box.right(), box.bottom()]
        case Boundary():
            plane, (side, _, outputs) = picture.plane, picture.answers.shape
            names = [name for name, _ in picture.legend] or [f"prediction {place}" for place in range(outputs)]
            yield [*plane.names, *names]
            points, answers = plane.readable(plane.lattice(side)), picture.answers.reshape(-1, outputs)
            yield from ([*point, *answer] for point, answer in zip(points, answers, strict=True))


def _indexed(values: Array) -> Iterator[Sequence[object]]:
    return ([*index, value] for index, value in zip(np.ndindex(values.shape), values.flat, strict=True))
