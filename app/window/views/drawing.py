"""From a scene to its pictures. This is the heavy part of the views, so it runs on the artist's thread."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from layerloom.app.window.training.wording import explain
from layerloom.app.window.views.weight_figures import weight_figures
from layerloom.core.arrays import Array, Weights
from layerloom.core.data.dataset import Dataset, Split
from layerloom.core.data.schema import Schema, TargetSchema
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.data_fit import bind, bind_targets, rebuilds_input
from layerloom.core.layers.ends import Input, Output
from layerloom.core.program.operations.products import Convolve
from layerloom.core.training.inference import Probe
from layerloom.core.weights import complete_weights, fitting_weights
from layerloom.widgets.views.focus import sample_shape
from layerloom.widgets.views.pictures.captions import format_number
from layerloom.widgets.views.pictures.kinds import Notice, Picture
from layerloom.widgets.views.pictures.outputs import class_picture, colour_picture, output_picture, thumbnail
from layerloom.widgets.views.pictures.weights import by_output_channel, weight_picture
from layerloom.widgets.views.scene import Frame, SampleCard, Scene, Subject

# A slip of the finger in the inspector can ask for billions of numbers, and a mere preview must not allocate them.
MOST_NUMBERS = 50_000_000


class Drawing:
    """Keeps the probe and the untrained weights for as long as the network stays the same."""

    def __init__(self) -> None:
        self._analysis: Analysis | None = None
        self._seed = 0
        self._untrained: Weights = {}
        self._probe: tuple[Schema, Probe] | None = None

    def draw(self, scene: Scene, engine_wait: str | None) -> Frame:
        """`engine_wait` says why the engine can't be used yet, if it can't."""
        subject = scene.subject
        if (subject.analysis, subject.seed) != (self._analysis, self._seed):
            self._analysis, self._seed, self._untrained, self._probe = subject.analysis, subject.seed, {}, None
        if (numbers := _numbers_to_make(subject)) > MOST_NUMBERS:
            notice = Notice(f"This network is too large to preview: it would take {numbers:,} numbers.")
            return Frame(notice, notice)
        weights = self._complete(subject)
        frame = self._pictures(scene, weights, engine_wait)
        return frame if engine_wait else replace(frame, weight_figures=_figures(scene, weights))

    def _pictures(self, scene: Scene, weights: Weights, engine_wait: str | None) -> Frame:
        subject, picture = scene.subject, _weights_picture(scene, weights)
        data, split = subject.data, subject.split
        if data is None or split is None:
            return Frame(picture, Notice("With data, this shows what the layer makes of one sample."))
        if engine_wait:
            return Frame(picture, Notice(engine_wait), _sample_card(scene, data, split, {}))
        try:
            if self._probe is None or self._probe[0] != data.schema:
                self._probe = (data.schema, Probe(subject.analysis, data.schema))
            outputs = self._probe[1].outputs(weights, split, scene.sample)
        except Exception as error:  # the weights are still worth showing
            return Frame(picture, Notice(explain(error)), _sample_card(scene, data, split, {}))
        return Frame(picture, _outputs_picture(scene, data, split, outputs), _sample_card(scene, data, split, outputs))

    def _complete(self, subject: Subject) -> Weights:
        held = fitting_weights(subject.analysis, subject.weights)
        layers = held.keys() | self._untrained.keys()
        known = {layer: {**self._untrained.get(layer, {}), **held.get(layer, {})} for layer in layers}
        complete = complete_weights(subject.analysis, known, subject.seed)
        self._untrained = {
            layer: {name: array for name, array in arrays.items() if name not in held.get(layer, {})}
            for layer, arrays in complete.items()
        }
        return complete


def _numbers_to_make(subject: Subject) -> int:
    held = fitting_weights(subject.analysis, subject.weights)
    facts = subject.analysis.facts
    # A layer's inner values count too: attention's grow with the square of the steps.
    values = {value for each in facts.values() for value in each.values}
    values.update(value for operation in subject.analysis.lowered.operations for value in operation.outputs)
    missing = [
        weight for layer, each in facts.items() for weight in each.weights if weight.name not in held.get(layer, {})
    ]
    return sum(value.size for value in values) + sum(weight.size for weight in missing)


def _figures(scene: Scene, weights: Weights) -> str:
    subject, layer = scene.subject, scene.layer
    if not (declared := subject.analysis.facts[layer].weights):
        return ""
    name, earlier = declared[scene.weight].name, subject.earlier
    if earlier is None or not earlier.steps:
        return weight_figures(weights[layer][name], None, 0)
    before = earlier.weights
    if name not in before.get(layer, {}):  # the run drew it at its start
        before = complete_weights(subject.analysis, before, subject.seed)
    return weight_figures(weights[layer][name], declared[scene.weight].masked(before[layer][name]), earlier.steps)


def _weights_picture(scene: Scene, weights: Weights) -> Picture:
    analysis, data = scene.subject.analysis, scene.subject.data
    declared = analysis.facts[scene.layer].weights
    if not declared:
        return Notice("This layer has no weights. Select a dense or convolution layer to see some.")
    sample = sample_shape(analysis, scene.layer, data.schema if data else None)
    weight = declared[scene.weight]
    array = weights[scene.layer][weight.name]
    for operation in analysis.lowered.operations:
        if isinstance(operation, Convolve) and operation.transposed and operation.weight is weight:
            return weight_picture(by_output_channel(array, operation.groups), scene.weights_paper, sample)
    return weight_picture(array, scene.weights_paper, sample)


def _outputs_picture(scene: Scene, data: Dataset, split: Split, outputs: Mapping[str, tuple[Array, ...]]) -> Picture:
    analysis = scene.subject.analysis
    if scene.layer not in outputs:
        problem = next(
            (problem.message for problem in analysis.problems if problem.layer in analysis.lowered.inputs), ""
        )
        return Notice(f"The data doesn't reach this layer. {problem}")
    values = outputs[scene.layer][scene.port]
    is_an_end = isinstance(analysis.graph.node(scene.layer).layer, Input | Output)
    if is_an_end and values.ndim == len(values) == 3:
        return colour_picture(values, scene.outputs_paper)
    target = bind_targets(analysis.inputs, analysis.outputs, data.schema).get(scene.layer)
    if target and target.classes and values.size == len(target.classes):
        truth = int(split.targets[target.name][split.rows[scene.sample]])
        return class_picture(values, target.classes, truth, scene.most_named_bars)
    return output_picture(values, scene.outputs_paper)


def _sample_card(scene: Scene, data: Dataset, split: Split, outputs: Mapping[str, tuple[Array, ...]]) -> SampleCard:
    row = split.rows[scene.sample]
    analysis = scene.subject.analysis
    source = bind(analysis.inputs, data.schema.inputs).get(scene.layer, data.schema.inputs[0])
    picture = thumbnail(split.inputs[source.name][row], scene.thumbnail_paper)
    if (image := _predicted_image(scene, outputs)) is not None:
        return SampleCard(picture, "", "", thumbnail(image, scene.thumbnail_paper))
    if not data.schema.targets:
        return SampleCard(picture, "", "")
    bound = bind([node for node in analysis.outputs if not rebuilds_input(node)], data.schema.targets)
    layer = scene.layer if scene.layer in bound else next(iter(bound), "")
    target = bound.get(layer, data.schema.targets[0])
    truth = split.targets[target.name][row]
    answer = _answer(outputs[layer][0], target) if layer in outputs else ""
    return SampleCard(picture, target.classes[int(truth)] if target.classes else _single_number(truth), answer)


def _predicted_image(scene: Scene, outputs: Mapping[str, tuple[Array, ...]]) -> Array | None:
    """What the selected output layer gives, or else the first, if that is a grey or colour image."""
    ends = [node.id for node in scene.subject.analysis.outputs if node.id in outputs]
    if not ends:
        return None
    values = outputs[scene.layer if scene.layer in ends else ends[0]][0]
    return values if values.ndim == 3 and len(values) in (1, 3) and min(values.shape[1:]) > 1 else None


def _answer(prediction: Array, target: TargetSchema) -> str:
    if target.classes is None:
        single = prediction.size == np.prod(target.shape) == 1
        return _single_number(target.scaling.undo(prediction.reshape(1, *target.shape))) if single else ""
    fits = prediction.size == len(target.classes) and np.isfinite(prediction).all()
    return target.classes[int(prediction.argmax())] if fits else ""


def _single_number(values: Array) -> str:
    return format_number(float(values.item())) if values.size == 1 else ""
