"""The sample, with its true and predicted answer."""

import math

import numpy as np

from layerloom.app.window.views.box_sheets import boxed
from layerloom.app.window.views.look import Look
from layerloom.app.window.views.resolving import box_outputs, image_outputs
from layerloom.core.arrays import Array
from layerloom.core.data.schema import InputSchema
from layerloom.core.graph.data_fit import bind, rebuilds_input
from layerloom.core.looking.plane import as_in_the_table
from layerloom.widgets.views.pictures.captions import format_number
from layerloom.widgets.views.pictures.kinds import Bars, Notice, Paper, Picture
from layerloom.widgets.views.pictures.outputs import thumbnail
from layerloom.widgets.views.scene import SampleCard

MOST_WRITTEN = 3  # a sample of so few numbers says more as text


def answering_layer(look: Look) -> str | None:
    """The selected output layer, or else the first that gives an image or has a target of its own."""
    outputs, images = look.analysis.outputs, image_outputs(look.analysis)
    ends = [node.id for node in outputs if node.id in images or not rebuilds_input(node)]
    return look.scene.selected if look.scene.selected in ends else next(iter(ends), None)


def _part_of(look: Look, layer: str | None) -> InputSchema:
    schema = look.bench.schema
    assert schema is not None
    return bind(look.analysis.inputs, schema.inputs).get(layer or "", schema.inputs[0])


def source_of(look: Look, layer: str | None) -> Array:
    """The raw sample that an input layer gets, or else the first."""
    part = _part_of(look, layer)
    source: Array = look.sample.inputs[part.name][0].reshape(part.shape)
    return source


def _small_picture(part: InputSchema, source: Array, paper: Paper) -> Picture:
    """A table's columns are shown scaled, or the one with the largest numbers would be all that showed."""
    if not part.features:
        return thumbnail(source, paper)
    scaled = part.scaling.apply(source[None])[0]
    return Bars(scaled) if scaled.ndim == 1 else thumbnail(scaled, paper)


def in_target_units(look: Look, layer: str, predictions: Array) -> Array:
    target = look.bench.targets.get(layer)
    if target is None or target.classes or math.prod(target.shape) != predictions[0].size:
        return predictions
    return target.scaling.undo(predictions.reshape(-1, *target.shape)).reshape(predictions.shape)


def prediction_of(look: Look, layer: str) -> Array:
    prediction: Array = in_target_units(look, layer, look.value(layer, look.analysis.facts[layer].values[0])[None])[0]
    return prediction


def sample_card(look: Look, paper: Paper, *, answered: bool) -> SampleCard:
    source, layer = source_of(look, look.scene.selected), answering_layer(look)
    picture = _small_picture(_part_of(look, look.scene.selected), source, paper)
    schema = look.bench.schema
    assert schema is not None
    if source.size <= MOST_WRITTEN and len(schema.inputs) == 1:
        source = as_in_the_table(schema.inputs[0], source.ravel())
        picture = Notice("\n".join(format_number(value) for value in source.tolist()))
    if layer and layer in box_outputs(look.analysis):
        return _counted(look, layer, picture) if answered else SampleCard(picture, "", "")
    answer = prediction_of(look, layer) if layer and answered and look.reaches(layer) else None
    if answer is not None and layer in image_outputs(look.analysis):
        return SampleCard(picture, "", "", thumbnail(answer, paper))
    if not schema.targets or (layer is None and look.analysis.outputs):
        return SampleCard(picture, "", "")
    target = look.bench.targets.get(layer or "", schema.targets[0])
    truths = look.sample.targets.get(target.name)
    if not (classes := target.classes):
        return SampleCard(picture, _single_number(truths), _single_number(answer))
    truth = "" if truths is None else classes[int(truths[0])]
    if answer is None or answer.size != len(classes) or not np.isfinite(answer).all():
        return SampleCard(picture, truth, "")
    return SampleCard(picture, truth, classes[int(answer.argmax())])


def _counted(look: Look, layer: str, picture: Picture) -> SampleCard:
    seen = boxed(look, layer, "boxes").review
    truth, answer = (f"{number:,} box{'es' * (number != 1)}" for number in (len(seen.missed), len(seen.answer)))
    return SampleCard(picture, truth if seen.truth else "", answer)


def _single_number(values: Array | None) -> str:
    return format_number(float(values.item())) if values is not None and values.size == 1 else ""
