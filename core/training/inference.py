"""Running a network in the test phase."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from layerloom.core.arrays import Array, Weights
from layerloom.core.data.dataset import Split
from layerloom.core.data.schema import Schema
from layerloom.core.engine import open_engine
from layerloom.core.engine.feed import Feed, Numbers
from layerloom.core.graph.analysis import Analysis, analyse
from layerloom.core.graph.data_fit import bind, bind_targets
from layerloom.core.layers.ends import Input
from layerloom.core.program.program import Program
from layerloom.core.training.feeding import input_feed, judged_output, split_feed
from layerloom.core.training.figures import Scores

if TYPE_CHECKING:
    from layerloom.core.engine.cpu.engine import Engine


def predict(
    analysis: Analysis,
    weights: Weights,
    schema: Schema | None,
    inputs: Mapping[str, Array],
    threads: int | Literal["all"] = "all",
) -> dict[str, Array]:
    """Each output layer's predictions, by name, in the target's own units.

    `inputs` holds raw arrays, keyed as in the schema; with no schema, they go to the input layers in order.
    """
    program = analysis.program()
    if schema:
        numbers = input_feed(analysis.inputs, schema, inputs)
    else:
        numbers = {node.id: Numbers(array) for node, array in zip(analysis.inputs, inputs.values(), strict=True)}
    rows = np.arange(min(len(array) for array in inputs.values()))
    with open_engine(program, weights, threads) as engine:
        results, _ = engine.forward(Feed(numbers), rows, [objective.prediction for objective in program.objectives])
    targets = bind_targets(analysis.inputs, analysis.outputs, schema) if schema else {}
    predictions = {}
    for node, result in zip(analysis.outputs, results, strict=True):
        target = targets.get(node.id)
        if target and not target.classes and math.prod(target.shape) == math.prod(result.shape[1:]):
            result = target.scaling.undo(result.reshape(len(rows), *target.shape)).reshape(result.shape)
        predictions[node.name] = result
    return predictions


def evaluate(
    analysis: Analysis, weights: Weights, schema: Schema, split: Split, threads: int | Literal["all"] = "all"
) -> Scores:
    analysis = analyse(analysis.graph, schema)
    program = analysis.program()
    feed = split_feed(analysis, schema, split)
    numeric = [each for each in program.objectives if isinstance(feed.targets[each.layer], Numbers)]
    with open_engine(program, weights, threads) as engine:
        results, verdicts = engine.forward(feed, split.rows, [each.prediction for each in numeric])
    predictions = {each.layer: result for each, result in zip(numeric, results, strict=True)}
    scores = {}
    for node, losses, hits in zip(analysis.outputs, verdicts.losses, verdicts.hits, strict=True):
        target, loss = feed.targets[node.id], float(losses.mean())
        if isinstance(target, Numbers):
            scores[node.name] = Scores(len(split), loss, None, *_rmse_and_r2(predictions[node.id], target, split.rows))
        else:
            scores[node.name] = Scores(len(split), loss, accuracy=float(hits.mean()))
    main = scores[analysis.outputs[judged_output(analysis, feed) or 0].name]
    return replace(main, loss=float(verdicts.total[0]), outputs=scores if len(scores) > 1 else None)


def _rmse_and_r2(predictions: Array, target: Numbers, rows: Array) -> tuple[float, float]:
    truth = target.array[rows].astype(np.float64)
    errors = (predictions.reshape(truth.shape) - target.offset) / target.scale - truth
    squared, spread = float(np.mean(errors**2)), float(truth.var(0).mean())
    return math.sqrt(squared), 1 - squared / spread if spread else float(not squared)


class Probe:
    """Shows what every layer makes of one sample. It has a plan of its own, unfused, and never touches training.

    It works on a broken graph too, for the layers whose shapes are known and whose input the data fits.
    """

    def __init__(self, analysis: Analysis, schema: Schema) -> None:
        self._schema = schema
        lowered = analysis.lowered
        self._nodes = analysis.inputs or tuple(node for node in analysis.graph.nodes if isinstance(node.layer, Input))
        inputs = {
            layer: lowered.inputs[layer]
            for layer, part in bind(self._nodes, schema.inputs).items()
            if layer in lowered.inputs and math.prod(part.shape) == lowered.inputs[layer].size
        }
        known = set(inputs.values())
        operations = []
        for operation in lowered.operations:
            if known.issuperset(operation.inputs):
                known.update(operation.outputs)
                operations.append(operation)
        self._values = {layer: each.values for layer, each in analysis.facts.items() if known.issuperset(each.values)}
        self._wanted = list(dict.fromkeys(value for values in self._values.values() for value in values))
        self._program = Program(inputs, tuple(operations), ())
        self._engine: Engine | None = None
        self._loaded: Weights | None = None

    def outputs(self, weights: Weights, split: Split, index: int) -> Mapping[str, tuple[Array, ...]]:
        """By layer id, an array for each output port. An output layer gives its prediction."""
        if not self._wanted:
            return {}
        if self._engine is None:
            self._engine = open_engine(self._program, weights, threads=1)
        elif weights is not self._loaded:
            self._engine.load(weights)
        self._loaded = weights
        feed = Feed(input_feed(self._nodes, self._schema, split.inputs))
        results, _ = self._engine.forward(feed, split.rows[[index]], self._wanted)
        arrays = {value: result[0] for value, result in zip(self._wanted, results, strict=True)}
        return {layer: tuple(arrays[value] for value in values) for layer, values in self._values.items()}
