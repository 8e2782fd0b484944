"""Running a network in the test phase."""

import math
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Literal

import numpy as np

from layerloom.core.arrays import Array, Weights
from layerloom.core.data.dataset import Split
from layerloom.core.data.schema import InputSchema, Schema
from layerloom.core.detection.judge import BoxJudge, box_objective
from layerloom.core.engine import open_engine
from layerloom.core.engine.feed import Feed, Numbers
from layerloom.core.graph.analysis import Analysis, analyse
from layerloom.core.graph.data_fit import bind_targets
from layerloom.core.program.functions import sigmoid
from layerloom.core.program.objective import Objective
from layerloom.core.training.feeding import input_feed, judged_output, split_feed
from layerloom.core.training.figures import Scores
from layerloom.core.training.yes_or_no import answers_of
from layerloom.core.transfer.recalling import Recaller

_PICTURES_AT_A_TIME = 32


def bare_schema(analysis: Analysis) -> Schema:
    """For a network that has never had data: its inputs go in as they are."""
    return Schema(tuple(InputSchema(node.name, analysis.facts[node.id].shapes[0]) for node in analysis.inputs), ())


def gives_logits(objective: Objective) -> bool:
    """Those are held to their targets of 0 and 1 as probabilities."""
    return objective.loss == "binary-cross-entropy" and objective.prediction == objective.scores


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
    judges = {each.layer: judge for each in program.objectives if (judge := BoxJudge.of([each], schema, split))}
    with open_engine(program, weights, threads) as engine, closing(Recaller(program, weights)) as recaller:
        asked = feed, split.rows, [each.prediction for each in numeric]
        results, verdicts = recaller.forward(*asked) or engine.forward(*asked)
        for judge in judges.values():
            for start in range(0, len(split), _PICTURES_AT_A_TIME):
                rows = split.rows[start : start + _PICTURES_AT_A_TIME]
                judge.add(rows, engine.forward(Feed(feed.inputs), rows, judge.wanted)[0])
    predictions = {each.layer: result for each, result in zip(numeric, results, strict=True)}
    scores = {}
    for node, losses, hits in zip(analysis.outputs, verdicts.losses, verdicts.hits, strict=True):
        target, loss = feed.targets[node.id], float(losses.mean())
        if node.id in judges:
            boxes = judges[node.id].scores()
            scores[node.name] = Scores(len(split), loss, map50=boxes.map50, recall50=boxes.recall50, boxes=boxes)
        elif isinstance(target, Numbers):
            objective = next(each for each in numeric if each.layer == node.id)
            scores[node.name] = Scores(
                len(split), loss, *_of_numbers(objective, predictions[node.id], feed, split.rows)
            )
        else:
            scores[node.name] = Scores(len(split), loss, accuracy=float(hits.mean()))
    detector = box_objective(program.objectives)
    main = scores[
        (analysis.graph.node(detector.layer) if detector else analysis.outputs[judged_output(analysis, feed) or 0]).name
    ]
    return replace(main, loss=float(verdicts.total[0]), outputs=scores if len(scores) > 1 else None)


def _of_numbers(objective: Objective, predictions: Array, feed: Feed, rows: Array) -> tuple[float | None, float, float]:
    """The accuracy, if it is a single yes or no, then the RMSE and R²."""
    target, answers = feed.targets[objective.layer], answers_of(objective, feed, rows)
    assert isinstance(target, Numbers)
    if gives_logits(objective):
        predictions = sigmoid(predictions)
    accuracy = None if answers is None else float(np.mean((predictions.ravel() > 0.5) == answers[rows]))
    return accuracy, *_rmse_and_r2(predictions, target, rows)


def _rmse_and_r2(predictions: Array, target: Numbers, rows: Array) -> tuple[float, float]:
    truth = target.array[rows].astype(np.float64)
    errors = (predictions.reshape(truth.shape) - target.offset) / target.scale - truth
    squared, spread = float(np.mean(errors**2)), float(truth.var(0).mean())
    return math.sqrt(squared), 1 - squared / spread if spread else float(not squared)


def picked(split: Split, places: Sequence[int] | Array) -> Split:
    """A copy of some of a split's samples, which is all that a probe then has to read."""
    rows = split.rows[np.asarray(places, np.intp)]
    inputs, targets = ({name: part[name][rows] for name in part} for part in (split.inputs, split.targets))
    return Split(inputs, targets, np.arange(len(rows)))
