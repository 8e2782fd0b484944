"""Matches a data set's arrays to a network's inputs and outputs."""

from collections.abc import Mapping, Sequence

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import Split
from layerloom.core.data.schema import InputSchema, Schema, TargetSchema
from layerloom.core.engine.feed import Feed, Labels, Numbers
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.data_fit import bind
from layerloom.core.graph.parts import Node


def input_feed(nodes: Sequence[Node], schema: Schema, arrays: Mapping[str, Array]) -> dict[str, Numbers]:
    return {layer: _numbers(part, arrays[part.name]) for layer, part in bind(nodes, schema.inputs).items()}


def split_feed(analysis: Analysis, schema: Schema, split: Split) -> Feed:
    targets = {
        layer: Labels(split.targets[part.name]) if part.classes else _numbers(part, split.targets[part.name])
        for layer, part in bind(analysis.outputs, schema.targets).items()
    }
    return Feed(input_feed(analysis.inputs, schema, split.inputs), targets)


def judged_output(analysis: Analysis, feed: Feed) -> int | None:
    """The number of the output whose accuracy is reported: the first one that has classes."""
    labelled = [isinstance(feed.targets[node.id], Labels) for node in analysis.outputs]
    return labelled.index(True) if any(labelled) else None


def _numbers(part: InputSchema | TargetSchema, array: Array) -> Numbers:
    return Numbers(array.reshape(len(array), *part.shape), *part.scaling.spread(part.shape))
