"""What trained weights expect of their data, once the network has been fitted to samples of another size."""

import math
from dataclasses import replace

from layerloom.core.data.media.formats import PictureFormat
from layerloom.core.data.schema import Schema
from layerloom.core.graph.analysis import Analysis


def schema_to_keep(trained: Schema, analysis: Analysis) -> Schema | None:
    """`analysis` is for the present data. Pictures keep their scaling at a new size; other samples keep nothing."""
    now = analysis.schema
    if now is None or analysis.errors or _sizes(now) == _sizes(trained):
        return trained
    old, new = trained.inputs[0], now.inputs[0]
    if not (isinstance(old.media, PictureFormat) and isinstance(new.media, PictureFormat)):
        return None
    media = replace(old.media, height=new.media.height, width=new.media.width)
    resized = replace(trained, inputs=(replace(old, shape=media.shape, media=media), *trained.inputs[1:]))
    if trained.boxes and now.boxes:
        boxes = replace(trained.boxes, scale=now.boxes.scale)
        resized = replace(resized, targets=(replace(trained.targets[0], boxes=boxes),))
    return resized if _sizes(resized) == _sizes(now) else None


def _sizes(schema: Schema) -> list[object]:
    """Other samples may be laid out in another way, and still fit."""
    return [part.shape if part.media else math.prod(part.shape) for part in schema.inputs]
