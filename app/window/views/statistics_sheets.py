"""Pictures that take a batch of samples, or a run's kept moments."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from layerloom.app.window.views.layer_sheets import chosen_weight
from layerloom.app.window.views.look import Look, NothingToShowError
from layerloom.app.window.views.resolving import GRADIENTS, OUTPUTS, layer_of
from layerloom.app.window.views.weight_figures import earlier_weight
from layerloom.core.arrays import Array, Weights
from layerloom.core.looking.gradients import judged_value
from layerloom.core.looking.over_time import (
    Chronicle,
    Counts,
    Summary,
    count_values,
    flipped_share,
    on_common_bins,
    update_ratio,
)
from layerloom.core.looking.structure import value_axes
from layerloom.core.looking.units import activation_of, unit_health
from layerloom.core.program.values import Weight
from layerloom.core.wording import counted
from layerloom.widgets.views.pictures.captions import caption, format_number
from layerloom.widgets.views.pictures.kinds import Bars, Histogram, Lines
from layerloom.widgets.views.scene import Sheet, View

UNIT_BATCH = 256
HISTOGRAM_BATCH = 16
READING_SECONDS = 0.05  # in one frame, so that a long history fills in while the other views go on


def draw_units(look: Look, sheet: Sheet, view: View) -> Sheet:
    layer = layer_of(sheet)
    activation = activation_of(look.analysis, layer)
    probe, value = look.probe_for(activation.layer), activation.value
    batch = look.bench.batch(UNIT_BATCH, value.size)
    health = unit_health(activation, probe.values(look.weights, batch, [value])[value])
    noun = value_axes(look.analysis, value)[activation.axis]
    verdicts = np.where(health.dead, "dead", np.where(health.saturated, "saturated", ""))
    description = (
        f"{health.dead.sum():,} dead and {health.saturated.sum():,} saturated, of {counted(len(verdicts), noun)}."
    )
    after = "" if activation.layer == layer else f" after {look.analysis.graph.node(activation.layer).name}"
    picture = Bars(health.responsive, description, axis=noun, verdicts=tuple(verdicts.tolist()))
    return replace(sheet, picture=picture, note=f"Share responding{after}; {counted(len(batch), 'sample')}.")


class Histories:
    """Keeps what was read of the moments, for the views that still show it."""

    def __init__(self) -> None:
        self._chronicles: dict[Hashable, Chronicle[Any]] = {}
        self._used: set[Hashable] = set()

    def forget_unused(self) -> None:
        self._chronicles = {key: each for key, each in self._chronicles.items() if key in self._used}
        self._used = set()

    def draw_histogram(self, look: Look, sheet: Sheet, view: View) -> Sheet:
        array_of, note = _histogram_source(look, sheet)

        def summarise(weights: Weights, earlier: object) -> Counts | None:
            array = array_of(weights)
            return None if array is None else count_values(array)

        present, step = array_of(look.weights), look.scene.step
        assert present is not None
        moments = dict([*self._read(look, sheet, summarise).items(), (step, count_values(present))])
        steps = tuple(sorted(moments, key=lambda each: np.inf if each is None else each))
        edges, counts = on_common_bins([moments[each] for each in steps])
        description = counted(present.size, "value")
        description += (
            f" at {len(steps):,} moments; brighter is commoner" if len(steps) > 1 else "; train to see them move"
        )
        picture = Histogram(steps, edges, counts, steps.index(step), caption(description, present))
        return replace(sheet, picture=picture, note=note)

    def draw_updates(self, look: Look, sheet: Sheet, view: View) -> Sheet:
        weight = chosen_weight(look, sheet)

        def summarise(weights: Weights, earlier: tuple[Weights, int] | None) -> tuple[float, float] | None:
            if (
                earlier is None
                or (before := _held(earlier[0], weight)) is None
                or (after := _held(weights, weight)) is None
            ):
                return None
            return update_ratio(before, after, earlier[1]), flipped_share(before, after)

        changes, note = self._read(look, sheet, summarise, paired=True), "About 0.001 a step is usual."
        if earlier := earlier_weight(look, weight):
            (before, steps), after = earlier, look.weights[weight.layer][weight.name]
            ratio, flipped = update_ratio(before, after, steps), flipped_share(before, after)
            note = f"Ratio {format_number(ratio)}, and {flipped:.2%} flipped, in {counted(steps, 'step')}"
            changes = changes or {look.scene.step or 0: (ratio, flipped)}
        if not changes:
            raise NothingToShowError("Train the network to see how fast these weights change.")
        names = ("update ÷ weight, each step", "share of signs flipped")
        values = np.array(list(changes.values())).T
        picture = Lines(
            np.array(list(changes)), values, names, "From each kept moment to the next.", 1, look.scene.step
        )
        return replace(sheet, picture=picture, note=note)

    def _read(
        self,
        look: Look,
        sheet: Sheet,
        summarise: Callable[[Weights, tuple[Weights, int] | None], Summary | None],
        *,
        paired: bool = False,
    ) -> dict[int, Summary]:
        if (moments := look.scene.moments) is None:
            return {}
        # The chronicle holds the moments, so their id can't pass to another run's.
        key = id(moments), look.bench, sheet.shown.aspect, sheet.shown.layer, sheet.shown.choice
        self._used.add(key)
        chronicle = self._chronicles.setdefault(key, Chronicle(moments, paired=paired))
        summaries = chronicle.read(summarise, READING_SECONDS)
        look.unfinished |= not chronicle.is_complete
        return summaries


def _histogram_source(look: Look, sheet: Sheet) -> tuple[Callable[[Weights], Array | None], str]:
    """What to count at a moment, which is None if its weights no longer fit, and a note on it."""
    layer, choice = layer_of(sheet), sheet.shown.choice
    if choice not in (OUTPUTS, GRADIENTS):
        weight = chosen_weight(look, sheet)
        return lambda weights: _held(weights, weight), f"Of “{weight.name}”. The title's menu has outputs too."
    probe, value = look.probe_for(layer), look.analysis.facts[layer].values[0]
    batch = look.bench.batch(HISTOGRAM_BATCH, value.size)
    layers = [node.id for node in look.analysis.network if node.id in probe.layers]
    declared = [weight for each in layers for weight in look.analysis.facts[each].weights]

    def array_of(weights: Weights) -> Array | None:
        if any(_held(weights, weight) is None for weight in declared):
            return None
        weights = {**look.weights, **{weight.layer: weights[weight.layer] for weight in declared}}
        if choice == OUTPUTS:
            return probe.values(weights, batch, [value])[value]
        return look.trace_of(weights, batch, [value]).gradients[judged_value(look.analysis, value)]

    return array_of, f"Of the {choice}, for {counted(len(batch), 'sample')}."


def _held(weights: Weights, weight: Weight) -> Array | None:
    array = weights.get(weight.layer, {}).get(weight.name)
    return weight.masked(array) if array is not None and array.shape == weight.shape else None
