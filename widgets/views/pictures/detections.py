"""From a detector's candidates for a picture to the views of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from layerloom.core.data.dataset import Split
from layerloom.core.data.schema import InputSchema, Schema
from layerloom.core.detection.finding import answer_classes
from layerloom.core.detection.reviewing import Review, Truth, answer_at, review
from layerloom.core.detection.scoring import FAINTEST
from layerloom.core.detection.thresholds import Thresholds
from layerloom.core.program.boxes.found import Found
from layerloom.core.program.boxes.objective import BoxObjective
from layerloom.core.wording import counted
from layerloom.widgets.results.sample_pictures import picture_pixels
from layerloom.widgets.views.pictures.boxed import ALL_SCALES, Boxed, Heat, Showing


def boxed_picture(
    objective: BoxObjective,
    found: Found,
    thresholds: Thresholds,
    schema: Schema,
    sample: tuple[Split, int],
    showing: Showing = "boxes",
    scale: int = 0,
) -> Boxed:
    """`scale` picks one of the objectness maps, or is `ALL_SCALES`."""
    split, index = sample
    source = picture_input(objective, schema)
    raw = np.asarray(split.inputs[source.name][split.rows[index]]).reshape(-1, *objective.picture)
    seen = review(objective, answer_at(objective, found, thresholds), Truth.of(schema, split, index))
    names, proposes = answer_classes(objective, schema), not objective.classes
    picture = Boxed(picture_pixels(raw), objective.picture, seen, names, schema.classes or (), proposes)
    if showing == "objectness":
        heats = [Heat(values, grid.stride) for values, grid in zip(found.objectness, objective.grids, strict=True)]
        heat = joined(heats) if scale == ALL_SCALES else heats[scale]
        (rows, columns), broken = heat.values.shape, int((~np.isfinite(heat.values)).sum())
        said = f"{broken:,} are NaN" if broken else "how sure each is of an object"
        return replace(picture, heat=heat, caption=f"{rows}×{columns} cells: {said}")
    if showing == "candidates":
        sure = found.at_least(thresholds.confidence)
        caption = f"{len(sure):,} before suppression, {len(seen.answer):,} after"
        return replace(picture, candidates=sure, caption=caption)
    if not proposes and seen.missed.any():
        # Early in a run nothing is sure enough yet, and these are what can be seen to learn.
        taken = len(seen.answer)
        more = found.kept(FAINTEST, thresholds.overlap, taken + int(seen.missed.sum()))
        picture = replace(picture, unsure=Found(more.boxes[taken:], more.confidence[taken:], more.classes[taken:]))
    return replace(picture, caption=_verdict(seen, names, proposes), only_mistakes=showing == "mistakes")


def joined(heats: Sequence[Heat]) -> Heat:
    """On the finest grid, the highest value that any scale has at each cell's middle."""
    finest = max(heats, key=lambda heat: heat.values.size)
    maps = []
    for heat in heats:
        axes = zip(finest.values.shape, finest.stride, heat.values.shape, heat.stride, strict=True)
        cells = [
            np.minimum((np.arange(length) + 0.5) * fine // coarse, own - 1).astype(int)
            for length, fine, own, coarse in axes
        ]
        maps.append(heat.values[np.ix_(*cells)])
    return Heat(np.max(maps, 0), finest.stride)


def picture_input(objective: BoxObjective, schema: Schema) -> InputSchema:
    return next((part for part in schema.inputs if part.shape[-2:] == objective.picture), schema.inputs[0])


def _verdict(seen: Review, names: tuple[str, ...], proposes: bool) -> str:
    answer, missed = seen.answer, int(seen.missed.sum())
    if seen.truth is None:
        counts = np.bincount(answer.classes, minlength=len(names)).tolist()
        each = ", ".join(f"{name}: {number:,}" for name, number in zip(names, counts, strict=True) if number)
        return counted(len(answer), "proposal") if proposes else f"{len(answer):,} found" + (each and f" ({each})")
    reached = f"{len(seen.missed) - missed:,} of {len(seen.missed):,}"
    if proposes:
        return f"{reached} covered by {counted(len(answer), 'proposal')}"
    return f"{reached} found, {missed:,} missed, {counted(int(seen.false.sum()), 'false alarm')}"
