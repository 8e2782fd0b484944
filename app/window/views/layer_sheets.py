"""Pictures of a layer's weights and outputs, and of their gradients."""

from dataclasses import replace

from layerloom.app.window.views.look import Look, NothingToShowError
from layerloom.app.window.views.resolving import layer_of
from layerloom.app.window.views.sample_card import prediction_of, source_of
from layerloom.app.window.views.weight_figures import earlier_weight, weight_figures
from layerloom.core.arrays import Array
from layerloom.core.layers.ends import Input, Output
from layerloom.core.looking.gradients import has_loss, judged_value
from layerloom.core.looking.structure import ATTENTION, shown_values, transposed_groups, value_axes
from layerloom.core.looking.sums import Arithmetic, explained_operation
from layerloom.core.program.values import Value, Weight
from layerloom.widgets.views.focus import sample_shape
from layerloom.widgets.views.pictures.kinds import Picture
from layerloom.widgets.views.pictures.outputs import class_picture, image_picture, image_row, output_picture
from layerloom.widgets.views.pictures.weights import weight_picture
from layerloom.widgets.views.scene import OF_BOXES, Sheet, View

_ATTENTION_AXES = ("head", "step", "looking at step")


def chosen_weight(look: Look, sheet: Sheet) -> Weight:
    for weight in look.analysis.facts[layer_of(sheet)].weights:
        if weight.name == sheet.shown.choice:
            return weight
    raise NothingToShowError("This layer has no weights. Select a dense or convolution layer to see some.")


def expect_values(look: Look, sheet: Sheet) -> None:
    """Says beforehand what the sheet will need of the sample."""
    layer, aspect = layer_of(sheet), sheet.shown.aspect
    if aspect == "images":
        look.expect(layer, look.analysis.facts[layer].values)
    elif aspect in OF_BOXES and (objective := look.box_objective(layer)):
        look.expect(layer, objective.wanted)
    elif aspect == "output gradients":
        look.expect(layer, [_chosen_value(look, sheet)], gradients=True)
    elif aspect == "outputs":
        value = _chosen_value(look, sheet)
        operation = explained_operation(look.analysis, layer, value)
        look.expect(layer, [value, operation.x] if operation else [value])


def draw_weights(look: Look, sheet: Sheet, view: View) -> Sheet:
    weights, weight, note = look.weights, chosen_weight(look, sheet), None
    array = weights[weight.layer][weight.name]
    if look.scene.figures:
        note = "" if look.scene.waiting else weight_figures(array, earlier_weight(look, weight))
    return replace(sheet, picture=_weight_picture(look, weight, array, view), note=note)


def draw_weight_gradients(look: Look, sheet: Sheet, view: View) -> Sheet:
    weight = chosen_weight(look, sheet)
    if not weight.trainable:
        raise NothingToShowError("Training doesn't move these numbers by gradient: they are frozen, or are statistics.")
    if all(node.id != weight.layer for node in look.analysis.network):
        raise NothingToShowError("This layer leads to no output, so it has no gradients. Wire it into the network.")
    gradient = weight.masked(look.trace(weight.layer).weight_gradients[weight])
    return replace(sheet, picture=_weight_picture(look, weight, gradient, view), note=_of_what(look))


def draw_outputs(look: Look, sheet: Sheet, view: View) -> Sheet:
    analysis, layer, value = look.analysis, layer_of(sheet), _chosen_value(look, sheet)
    values, target = look.value(layer, value), look.bench.targets.get(layer)
    if isinstance(analysis.graph.node(layer).layer, Input | Output) and values.ndim == len(values) == 3:
        return replace(sheet, picture=image_picture(values, view.paper))
    if target and target.classes and values.size == len(target.classes):
        truths = look.sample.targets.get(target.name)
        truth = None if truths is None else int(truths[0])
        return replace(sheet, picture=class_picture(values, target.classes, truth, view.lines))
    picture = output_picture(values, view.paper, _axes(look, sheet, value))
    if operation := explained_operation(analysis, layer, value):
        arithmetic = Arithmetic.of(analysis, operation, look.value(layer, operation.x), look.weights)
        return replace(sheet, picture=picture, arithmetic=arithmetic, note="Point at a value to see how it was made.")
    note = "A row shows where that step looks." if sheet.shown.choice == ATTENTION else ""
    return replace(sheet, picture=picture, note=note)


def draw_output_gradients(look: Look, sheet: Sheet, view: View) -> Sheet:
    value = _chosen_value(look, sheet)
    if value.type != "float":
        raise NothingToShowError("These are places, which have no gradient. Choose another output in the title's menu.")
    judged = judged_value(look.analysis, value)
    gradient = look.trace(layer_of(sheet)).gradients[judged][0]
    picture = output_picture(gradient, view.paper, _axes(look, sheet, value), signed=True)
    return replace(sheet, picture=picture, note=_of_what(look) + ("" if judged is value else " At the raw scores."))


def draw_images(look: Look, sheet: Sheet, view: View) -> Sheet:
    layer = layer_of(sheet)
    output, source = prediction_of(look, layer), source_of(look, layer)
    target = look.bench.targets.get(layer)
    truths = {**look.sample.inputs, **look.sample.targets}.get(target.name) if target else None
    truth = truths[0].reshape(output.shape) if truths is not None and truths.size == output.size else None
    pictured = source.reshape(-1, *source.shape[-2:]) if source.ndim > 1 else None
    return replace(sheet, picture=image_row(pictured, output, truth, view.paper))


def _chosen_value(look: Look, sheet: Sheet) -> Value:
    return shown_values(look.analysis, layer_of(sheet))[sheet.shown.choice]


def _axes(look: Look, sheet: Sheet, value: Value) -> tuple[str, ...]:
    if sheet.shown.choice == ATTENTION and len(value.shape) == len(_ATTENTION_AXES):
        return _ATTENTION_AXES
    return value_axes(look.analysis, value)


def _weight_picture(look: Look, weight: Weight, array: Array, view: View) -> Picture:
    sample = sample_shape(look.analysis, weight.layer, look.bench.schema)
    return weight_picture(array, view.paper, sample, transposed_groups(look.analysis, weight))


def _of_what(look: Look) -> str:
    return (
        "Of this sample's loss." if has_loss(look.analysis, look.sample) else "Of the answer, since it has no target."
    )
