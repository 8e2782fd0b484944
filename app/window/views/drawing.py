"""From a scene to its pictures. This is the heavy part of the views, so it runs on the artist's thread."""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from layerloom.app.window.training.wording import explain
from layerloom.app.window.views import box_sheets, layer_sheets, plane_sheets
from layerloom.app.window.views.look import Bench, Look
from layerloom.app.window.views.resolving import resolve
from layerloom.app.window.views.sample_card import answering_layer, sample_card
from layerloom.app.window.views.statistics_sheets import Histories, draw_units
from layerloom.core.arrays import Array
from layerloom.core.errors import LayerloomError
from layerloom.core.layers.ends import Input, Output
from layerloom.core.looking.gradients import gradient_size, wire_values
from layerloom.core.looking.structure import unit_axis
from layerloom.widgets.views.pictures.kinds import Mosaic, Notice, Paper, Row
from layerloom.widgets.views.pictures.miniatures import miniature
from layerloom.widgets.views.scene import Aspect, Frame, SampleCard, Scene, Sheet, View

WIRE_BATCH = 8


class Drawing:
    """Use it from one thread at a time."""

    def __init__(self) -> None:
        self._bench: Bench | None = None
        self._histories = Histories()
        self._drawers: dict[Aspect | None, Callable[[Look, Sheet, View], Sheet]] = {
            "weights": layer_sheets.draw_weights,
            "outputs": layer_sheets.draw_outputs,
            "weight gradients": layer_sheets.draw_weight_gradients,
            "output gradients": layer_sheets.draw_output_gradients,
            "images": layer_sheets.draw_images,
            "boundary": plane_sheets.draw_boundary,
            "unit maps": plane_sheets.draw_unit_maps,
            "boxes": box_sheets.draw_boxes,
            "candidates": box_sheets.draw_candidates,
            "objectness": box_sheets.draw_objectness,
            "units": draw_units,
            "histogram": self._histories.draw_histogram,
            "updates": self._histories.draw_updates,
        }

    def draw(self, scene: Scene) -> Frame:
        began = time.thread_time()
        # A network that has blown up is just what the views are there to show.
        with np.errstate(all="ignore"):
            look = Look(scene, self._bench_for(scene))
            sheets = [resolve(look, view.wish) for view in scene.views]
            nodes = _expect(look, sheets)
            sheets = [self._drawn(look, sheet, view) for sheet, view in zip(sheets, scene.views, strict=True)]
            card = _card(look, scene.card) if scene.card else None
            try:
                miniatures = {layer: _miniature(look, layer, scene.miniature) for layer in nodes if scene.miniature}
                sizes = _gradient_sizes(look) if scene.wires else {}
            except LayerloomError:  # the views say what is wrong, and the canvas goes without
                miniatures, sizes = {}, {}
        if scene.figures:
            self._histories.forget_unused()
        return Frame(tuple(sheets), card, miniatures, sizes, look.unfinished, time.thread_time() - began)

    def _bench_for(self, scene: Scene) -> Bench:
        subject, bench = scene.subject, self._bench
        wanted = subject.analysis, subject.seed, subject.schema, subject.data
        if bench is None or wanted != (bench.analysis, bench.seed, bench.schema, bench.data):
            bench = self._bench = Bench(*wanted)
        return bench

    def _drawn(self, look: Look, sheet: Sheet, view: View) -> Sheet:
        if sheet.picture.caption:
            return sheet
        try:
            sheet = self._drawers[sheet.shown.aspect](look, sheet, view)
            picture = sheet.picture
            for part in picture.parts.values() if isinstance(picture, Row) else [picture]:
                if isinstance(part, Mosaic):
                    _ = part.pixels  # coloured here, not on the window's thread
        except Exception as error:  # the other views are still worth showing
            return replace(sheet, picture=Notice(explain(error)))
        return sheet


def _expect(look: Look, sheets: list[Sheet]) -> list[str]:
    """Gathers what all the views need into one pass, and returns the nodes that can have a picture."""
    for sheet in sheets:
        if not sheet.picture.caption:
            layer_sheets.expect_values(look, sheet)
    nodes = [layer for layer in look.scene.nodes if look.reaches(layer)]
    answering = answering_layer(look) if look.scene.card else None
    for layer in [*nodes, answering] if answering and look.reaches(answering) else nodes:
        look.expect(layer, look.analysis.facts[layer].values[:1])
    if answering and (objective := look.box_objective(answering)):
        look.expect(answering, objective.wanted)
    return nodes


def _card(look: Look, paper: Paper) -> SampleCard | None:
    if look.scene.split is None or look.bench.schema is None:
        return None
    try:
        return sample_card(look, paper, answered=True)
    except LayerloomError:
        return sample_card(look, paper, answered=False)


def _miniature(look: Look, layer: str, paper: Paper) -> Array:
    analysis, value = look.analysis, look.analysis.facts[layer].values[0]
    is_an_end = isinstance(analysis.graph.node(layer).layer, Input | Output)
    return miniature(look.value(layer, value), paper, is_an_end=is_an_end, steps_first=bool(unit_axis(analysis, value)))


def _gradient_sizes(look: Look) -> dict[str, float]:
    if look.scene.waiting or look.bench.data is None or look.bench.probe.errors:
        return {}
    carried = wire_values(look.analysis)
    wanted = [value for values in carried.values() for value in values]
    batch = look.bench.batch(WIRE_BATCH, look.bench.numbers)
    gradients = look.trace_of(look.weights, batch, wanted).gradients
    return {layer: gradient_size(gradients[value] for value in values) for layer, values in carried.items()}
