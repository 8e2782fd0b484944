"""Matches a data set's arrays to a network's inputs and outputs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import Dataset, Split
from layerloom.core.data.schema import InputSchema, Schema, TargetSchema
from layerloom.core.engine.feed import Boxes, Feed, Labels, Numbers, Target
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.data_fit import bind, bind_targets, rebuilds_input
from layerloom.core.graph.parts import Node
from layerloom.core.layers.ends import Output
from layerloom.core.program.augmentation import Augmentation, augmented, is_picture


def input_feed(nodes: Sequence[Node], schema: Schema, arrays: Mapping[str, Array]) -> dict[str, Numbers]:
    return {layer: _numbers(part, arrays[part.name]) for layer, part in bind(nodes, schema.inputs).items()}


def split_feed(analysis: Analysis, schema: Schema, split: Split) -> Feed:
    targets: dict[str, Target] = {}
    parts = bind_targets(analysis.inputs, analysis.outputs, schema)
    for node in analysis.outputs:
        part = parts[node.id]
        array = (split.inputs if rebuilds_input(node) else split.targets)[part.name]
        if part.boxes:
            targets[node.id] = Boxes(array)
        elif part.classes:
            targets[node.id] = Labels(array, _class_weights(node, array[split.rows], len(part.classes)))
        else:
            targets[node.id] = _numbers(part, array)
    return Feed(input_feed(analysis.inputs, schema, split.inputs), targets)


def with_augmentation(feed: Feed, augmentation: Augmentation) -> Feed:
    """A target that is a picture, such as a mask, moves with the input, and keeps its values. Boxes move too."""
    inputs = {layer: replace(numbers, augmentation=augmentation) for layer, numbers in feed.inputs.items()}
    targets = dict(feed.targets)
    if any(is_picture(numbers.array.shape[1:]) for numbers in inputs.values()):
        moves = replace(augmentation, brightness=0.0, contrast=0.0, noise=0.0)
        for layer, target in feed.targets.items():
            if isinstance(target, Boxes) or (isinstance(target, Numbers) and is_picture(target.array.shape[1:])):
                targets[layer] = replace(target, augmentation=moves)
    return Feed(inputs, targets)


def fed_samples(
    data: Dataset, rows: Array, augmentation: Augmentation, seed: int = 0, step: int = 0
) -> dict[str, Array]:
    """What the network is fed, by input, if these rows of the training split's arrays make up a step's batch."""
    fed = {}
    for part in data.schema.inputs:
        batch = part.scaling.apply(data.train.inputs[part.name][rows].reshape(-1, *part.shape))
        if augmentation:
            draws = augmentation.draw(seed, np.array([step]), len(rows), part.shape)[0]
            black = part.scaling.spread(part.shape)[1]
            batch = np.stack([augmented(sample, black, draw) for sample, draw in zip(batch, draws, strict=True)])
        fed[part.name] = batch
    return fed


def judged_output(analysis: Analysis, feed: Feed) -> int | None:
    """The number of the output whose accuracy is reported: the first one that has classes."""
    labelled = [isinstance(feed.targets[node.id], Labels) for node in analysis.outputs]
    return labelled.index(True) if any(labelled) else None


def _numbers(part: InputSchema | TargetSchema, array: Array) -> Numbers:
    return Numbers(array.reshape(len(array), *part.shape), *part.scaling.spread(part.shape))


def _class_weights(node: Node, labels: Array, classes: int) -> Array | None:
    """Scaled so that the split's samples weigh 1 on average."""
    assert isinstance(node.layer, Output)
    chosen = node.layer.class_weights
    if chosen == "equal":
        return None
    weights = 1 / np.maximum(np.bincount(labels, minlength=classes), 1) if chosen == "balanced" else np.array(chosen)
    return np.asarray(weights / weights[labels].mean())
