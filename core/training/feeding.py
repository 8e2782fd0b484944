"""Matches a data set's arrays to a network's inputs and outputs."""

from collections.abc import Mapping, Sequence

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import Split
from layerloom.core.data.schema import InputSchema, Schema, TargetSchema
from layerloom.core.engine.feed import Feed, Labels, Numbers
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.data_fit import bind, bind_targets, rebuilds_input
from layerloom.core.graph.parts import Node
from layerloom.core.layers.ends import Output


def input_feed(nodes: Sequence[Node], schema: Schema, arrays: Mapping[str, Array]) -> dict[str, Numbers]:
    return {layer: _numbers(part, arrays[part.name]) for layer, part in bind(nodes, schema.inputs).items()}


def split_feed(analysis: Analysis, schema: Schema, split: Split) -> Feed:
    targets: dict[str, Numbers | Labels] = {}
    parts = bind_targets(analysis.inputs, analysis.outputs, schema)
    for node in analysis.outputs:
        part = parts[node.id]
        array = (split.inputs if rebuilds_input(node) else split.targets)[part.name]
        if part.classes:
            targets[node.id] = Labels(array, _class_weights(node, array[split.rows], len(part.classes)))
        else:
            targets[node.id] = _numbers(part, array)
    return Feed(input_feed(analysis.inputs, schema, split.inputs), targets)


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
