"""Pictures over a plane of two inputs: the network's answers, and each hidden unit's."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.schema import TargetSchema
from layerloom.core.looking.plane import Plane
from layerloom.core.wording import counted
from layerloom.widgets.theme import DARK, LIGHT
from layerloom.widgets.views.pictures.captions import caption
from layerloom.widgets.views.pictures.colours import NOT_FINITE, ColourScale, as_words, finite_range
from layerloom.widgets.views.pictures.grid import flow
from layerloom.widgets.views.pictures.kinds import Boundary, Dots, Mosaic, Paper
from layerloom.widgets.views.pictures.plain import tiled

FAINTEST, STRONGEST = 0.12, 0.55  # of a class's colour, so that its own dots still stand out


def class_colours(classes: int, dark: bool) -> list[str]:
    theme = DARK if dark else LIGHT
    first = (theme.negative, theme.positive, theme.series[2], theme.series[6], theme.series[5], theme.series[7])
    colours = (*first, theme.series[8], theme.series[9], theme.series[0], theme.series[4])
    return [colours[number % len(colours)] for number in range(classes)]


def boundary_picture(
    plane: Plane, answers: Array, target: TargetSchema, marker: tuple[float, float] | None, paper: Paper
) -> Boundary:
    """`answers` is side×side×outputs. A class's colour is the stronger, the further it leads the next."""
    dots, scale = _dots(plane, target, paper.dark)
    legend: tuple[tuple[str, str], ...] = ()
    if scale:
        colours = scale.paint(answers[..., 0])
        description = "the prediction, under the training data"
    else:
        classes = target.classes or ()
        names = class_colours(len(classes), paper.dark)
        finite = np.isfinite(answers).all(-1, keepdims=True)
        scores = np.where(finite, answers, 0)
        ranked = np.sort(scores, -1)
        lead = (ranked[..., -1] - ranked[..., -min(2, len(classes))]).clip(0, 1)[..., None]
        backdrop = _bytes([(DARK if paper.dark else LIGHT).panel])
        colours = backdrop + (_bytes(names)[scores.argmax(-1)] - backdrop) * (FAINTEST + (STRONGEST - FAINTEST) * lead)
        colours = np.where(finite, colours.round(), NOT_FINITE)
        legend = tuple(zip(classes, names, strict=True))
        description = "the predicted class; fainter is less sure"
    pixels = as_words(colours)[..., None].view(np.uint8)
    return Boundary(plane, answers, pixels, dots, legend, scale, marker, caption(description, answers))


def unit_maps(maps: Array, marker: tuple[float, float] | None, paper: Paper) -> Mosaic:
    """`maps` is units×side×side. Each is scaled to its own largest value, or faint ones would show no shape."""
    finite = np.where(np.isfinite(maps), maps, 0)
    reach = np.abs(finite).max((1, 2), keepdims=True)
    signed = bool(finite.min() < 0)
    scale = ColourScale(paper.diverging, -1, 1) if signed else ColourScale("sequential", 0, 1)
    grid = flow(len(maps), maps.shape[1:], paper.room)
    description = f"{counted(len(maps), 'unit')} over the plane, each scaled to its peak"

    def arrange(array: Array) -> Array:
        return array / np.where(reach > 0, reach, 1) if array is maps else array

    return replace(tiled(maps, ("unit", "row", "column"), arrange, grid, scale, paper, description), marker=marker)


@lru_cache(maxsize=2)
def _dots(plane: Plane, target: TargetSchema, dark: bool) -> tuple[Dots, ColourScale | None]:
    samples, scale = plane.samples, None
    truths = {**samples.inputs, **samples.targets}[target.name].reshape(len(samples), -1)[:, 0]
    if target.classes:
        colours = _bytes(class_colours(len(target.classes), dark))[truths]
    else:
        scale = ColourScale("sequential", *finite_range(truths))
        colours = scale.paint(truths)
    places = plane.places(samples)
    kept = np.isfinite(places).all(1)
    return Dots(places[kept], colours[kept]), scale


def _bytes(colours: list[str]) -> Array:
    return np.array([list(bytes.fromhex(colour[1:])) for colour in colours])
