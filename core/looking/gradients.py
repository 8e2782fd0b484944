"""Gradients as the views show them."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from layerloom.core.arrays import Array, Weights
from layerloom.core.data.dataset import Split
from layerloom.core.data.schema import Schema
from layerloom.core.engine.verdicts import Trace
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.data_fit import bind_targets, rebuilds_input
from layerloom.core.prediction.probe import Probe
from layerloom.core.program.values import Value

DECADES = 4


def has_loss(analysis: Analysis, batch: Split) -> bool:
    return bool(batch.targets) or all(map(rebuilds_input, analysis.outputs))


def judged_value(analysis: Analysis, value: Value) -> Value:
    """A loss does the last softmax or sigmoid itself, so the gradient of a prediction is found at its scores."""
    return next((each.scores for each in analysis.lowered.objectives if each.prediction is value), value)


def trace_batch(
    probe: Probe, analysis: Analysis, schema: Schema, weights: Weights, batch: Split, wanted: Iterable[Value]
) -> Trace:
    """Of the loss. Samples with no targets have none, so there it is of the winning score, or of the outputs' sum."""
    wanted = [judged_value(analysis, value) for value in wanted]
    if probe.errors or has_loss(analysis, batch):
        return probe.trace(weights, batch, wanted)
    objective = analysis.program().objectives[0]
    scores = probe.values(weights, batch, [objective.scores])[objective.scores]
    seed = np.ones(scores.shape)
    if bind_targets(analysis.inputs, analysis.outputs, schema)[objective.layer].classes:
        flat = scores.reshape(len(scores), -1)
        seed = (np.arange(flat.shape[1]) == flat.argmax(1)[:, None]).astype(float).reshape(scores.shape)
    return probe.trace(weights, batch, wanted, {objective.scores: seed})


def wire_values(analysis: Analysis) -> dict[str, list[Value]]:
    """By layer, what its wires to the rest of the network carry, where that can have a gradient."""
    carried: dict[str, dict[Value, None]] = {}
    for wire in (wire for node in analysis.network for wire in analysis.graph.wires_into(node.id)):
        if (value := analysis.facts[wire.source].values[wire.source_port]).type == "float":
            carried.setdefault(wire.source, {})[judged_value(analysis, value)] = None
    return {layer: list(values) for layer, values in carried.items()}


def gradient_size(gradients: Iterable[Array]) -> float:
    """The length of one sample's gradient of its own loss, on average. Unlike a mean, it doesn't fall with width."""
    rows = np.hstack([each.reshape(len(each), -1) for each in gradients]).astype(np.float64)
    # The mean over the batch has already divided each sample's by their number.
    return float(np.sqrt(np.einsum("ij,ij->i", rows, rows)).sum())


def tints(sizes: Mapping[str, float]) -> dict[str, float]:
    """1 for the largest gradient, and 0 for one that is `DECADES` powers of ten smaller, or none at all."""
    largest = max((size for size in sizes.values() if math.isfinite(size)), default=0.0)
    return {
        layer: 1.0 if not math.isfinite(size) else max(0.0, 1 + math.log10(size / largest) / DECADES) if size else 0.0
        for layer, size in sizes.items()
    }
