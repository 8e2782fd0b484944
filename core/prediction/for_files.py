"""Predicting for files, folders and tables, with a name for every sample."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.errors import DataError
from layerloom.core.data.inputs import Inputs
from layerloom.core.data.progress import report_progress
from layerloom.core.data.tables.opening import is_table
from layerloom.core.detection.detections import Detections
from layerloom.core.formats.predictions import Predictions
from layerloom.core.graph.data_fit import bind_targets
from layerloom.core.model import Model

_NUMBERS_AT_A_TIME = 1 << 22


def predict_sources(
    model: Model, sources: Sequence[str | os.PathLike[str]], **choices: Any
) -> tuple[Predictions, tuple[DataProblem, ...]]:
    """A sample that can't be used gets no prediction, and a problem. If none can be, it raises `DataError`.

    `choices` are those of `Model.gather`. A table and a folder are joined if the network takes files and columns.
    """
    batches, names = gather_sources(model, sources, choices)
    results, done = [], 0
    for piece in _pieces(batches):
        report_progress("Predicting", done, len(names))
        results.append(model.predict_outputs(piece))
        done += len(piece)
    outputs = {name: np.concatenate([result[name] for result in results]) for name in results[0]}
    problems = tuple(problem for batch in batches for problem in batch.problems)
    return Predictions(names, outputs, output_classes(model)), problems


def detect_sources(
    model: Model,
    sources: Sequence[str | os.PathLike[str]],
    *,
    confidence: float | None = None,
    overlap: float | None = None,
    **choices: Any,
) -> Detections:
    """As `predict_sources`, for a detector's boxes."""
    return model.detect_in(*gather_sources(model, sources, choices), confidence, overlap)


def gather_sources(
    model: Model, sources: Sequence[str | os.PathLike[str]], choices: dict[str, Any]
) -> tuple[list[Inputs], list[str]]:
    """The samples of each source, and the names of them all."""
    paths = [Path(source) for source in sources]
    inputs = model.project.schema.inputs if model.project.schema else ()
    if len(paths) == 2 and len(inputs) > 1 and inputs[0].media:
        table, folder = sorted(paths, key=Path.is_dir)
        if is_table(table) and folder.is_dir():
            paths, choices = [table], choices | {"joined": str(folder)}
    batches = [model.gather(path, **choices) for path in paths]
    if not any(batch.usable.any() for batch in batches):
        files, cause = batches[0].origins.files, batches[0].failures.get(0)
        if cause is None:
            raise DataError(f"{', '.join(map(str, paths))}: every sample has a value that is NaN or infinite.")
        others = " No other sample can be used either." * (sum(map(len, batches)) > 1)
        raise DataError(f"{files[0] if files and files[0] else paths[0]}: {cause}.{others}")
    names = [name for path, batch in zip(paths, batches, strict=True) for name in _names(batch, path, len(paths) > 1)]
    return batches, names


def output_classes(model: Model) -> dict[str, tuple[str, ...] | None]:
    """The class names of each output, by its layer's name."""
    analysis, schema = model.analysis, model.project.schema
    if schema and schema.targets:
        targets = bind_targets(analysis.inputs, analysis.outputs, schema)
        return {node.name: targets[node.id].classes for node in analysis.outputs}
    # A classifier that has never seen data can only number its classes.
    return {
        analysis.graph.node(objective.layer).name: tuple(map(str, range(objective.prediction.size)))
        for objective in analysis.program().objectives
        if objective.loss == "cross-entropy"
    }


def _names(batch: Inputs, path: Path, among_others: bool) -> list[str]:
    files, name = batch.origins.files, batch.origins.name
    prefix = f"{path}:" * among_others
    return [files[row] if files and files[row] else prefix + name(row) for row in range(len(batch))]


def _pieces(batches: Sequence[Inputs]) -> list[Inputs]:
    """Small enough to cancel between, and yet not one for each of a thousand single pictures."""
    size = max(64, _NUMBERS_AT_A_TIME // sum(array[0].size for array in batches[0].arrays.values()))
    if len(batches) > 1 and all(len(batch) == 1 for batch in batches):
        return [_stacked(batches[start : start + size]) for start in range(0, len(batches), size)]
    return [_part(batch, slice(start, start + size)) for batch in batches for start in range(0, len(batch), size)]


def _part(batch: Inputs, rows: slice) -> Inputs:
    return replace(batch, arrays={name: array[rows] for name, array in batch.arrays.items()}, usable=batch.usable[rows])


def _stacked(batches: Sequence[Inputs]) -> Inputs:
    arrays: dict[str, Array] = {
        name: np.concatenate([each.arrays[name] for each in batches]) for name in batches[0].arrays
    }
    return Inputs(arrays, np.concatenate([each.usable for each in batches]), ())
