"""For data with two inputs: the decision boundary, and each hidden unit's own map."""

import math
from dataclasses import replace

import numpy as np

from layerloom.app.window.views.look import BATCH_ARITHMETIC, BATCH_NUMBERS, Look, NothingToShowError
from layerloom.app.window.views.resolving import layer_of
from layerloom.app.window.views.sample_card import in_target_units
from layerloom.core.arrays import Array
from layerloom.widgets.views.pictures.planes import boundary_picture, unit_maps
from layerloom.widgets.views.scene import Sheet, View

BOUNDARY_SIDES = (48, 160)  # cells along a side, at least and at most
MAP_SIDES = (24, 72)
PIXELS_TO_A_CELL = 3


def draw_boundary(look: Look, sheet: Sheet, view: View) -> Sheet:
    layer, plane = layer_of(sheet), look.bench.plane
    look.probe_for(layer)
    target, size = look.bench.targets.get(layer), look.analysis.facts[layer].values[0].size
    if target is None or size != math.prod(target.shape):
        problem = next((each.message for each in look.bench.probe.errors), "")
        raise NothingToShowError(f"The network's output doesn't fit the data yet. {problem}")
    side = int(np.clip(min(view.paper.room) // PIXELS_TO_A_CELL, *BOUNDARY_SIDES))
    answers = _over_the_plane(look, layer, side)
    answers = in_target_units(look, layer, answers.reshape(-1, size)).reshape(answers.shape)
    picture = boundary_picture(plane, answers, target, _marker(look), view.paper)
    title = sheet.title if target.classes else "Prediction over the plane"
    return replace(sheet, picture=picture, title=title, note="Click anywhere to try that point.")


def draw_unit_maps(look: Look, sheet: Sheet, view: View) -> Sheet:
    layer = layer_of(sheet)
    units = look.analysis.facts[layer].values[0].size
    side = int(np.clip(math.sqrt(math.prod(view.paper.room) / units) // 2, *MAP_SIDES))
    maps = np.ascontiguousarray(np.moveaxis(_over_the_plane(look, layer, side), -1, 0))
    note = "" if view.wish.layer or look.scene.selected else "Select a layer to see its units."
    return replace(sheet, picture=unit_maps(maps, _marker(look), view.paper), note=note)


def _over_the_plane(look: Look, layer: str, side: int) -> Array:
    """Side×side×units. A large network gets a coarser lattice."""
    plane, value = look.bench.plane, look.analysis.facts[layer].values[0]
    affordable = min(BATCH_NUMBERS // value.size, BATCH_ARITHMETIC // max(look.analysis.multiply_adds, 1))
    side = max(4, min(side, math.isqrt(affordable)))
    values = look.probe_for(layer).values(look.weights, plane.batch(plane.lattice(side)), [value])[value]
    return values.reshape(side, side, -1)


def _marker(look: Look) -> tuple[float, float] | None:
    x, y = look.bench.plane.places(look.sample)[0].tolist()
    return (x, y) if math.isfinite(x + y) else None
