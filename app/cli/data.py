"""`layerloom data`."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import click
import numpy as np

from layerloom.app.cli.data_options import data_option, task_option, validation_option
from layerloom.app.cli.options import json_option
from layerloom.app.cli.output import report, table_text
from layerloom.core.arrays import format_shape
from layerloom.core.data.dataset import DataRecipe, Dataset, Split
from layerloom.core.data.loading import load_data
from layerloom.core.data.schema import TargetSchema, Task


@click.command()
@click.argument("path", required=False)
@data_option
@validation_option
@task_option
@json_option
def data(path: str | None, source: str | None, validation: float | None, task: Task | None, as_json: bool) -> None:
    """Say what a data set holds, and what is wrong with it."""
    chosen = path or source
    if not chosen or (path and source):
        raise click.UsageError("Give one PATH to the data.")
    result = _describe(
        load_data(chosen, validation=DataRecipe.validation if validation is None else validation, task=task)
    )
    report(as_json, result, _as_text(result))


def _describe(dataset: Dataset) -> dict[str, Any]:
    named = {"train": dataset.train, "validation": dataset.validation, "test": dataset.test}
    splits = {name: split for name, split in named.items() if split is not None}
    schema = dataset.schema
    targets = [_target(part, splits.values()) for part in schema.targets]
    first = targets[0] if targets else {"shape": None, "classes": (), "class_counts": []}
    return {
        "samples": sum(map(len, splits.values())),
        "splits": {name: len(split) for name, split in splits.items()},
        "task": schema.task,
        "shape": schema.inputs[0].shape,
        "target_shape": first["shape"],
        "classes": first["classes"],
        "class_counts": first["class_counts"],
        "inputs": [{"name": part.name, "shape": part.shape} for part in schema.inputs],
        "targets": targets,
        "features": {},
        "problems": [asdict(problem) for problem in dataset.problems],
    }


def _target(part: TargetSchema, splits: Iterable[Split]) -> dict[str, Any]:
    counts: list[int] = []
    if part.classes:
        labels = np.concatenate([split.targets[part.name][split.rows] for split in splits])
        counts = np.bincount(labels, minlength=len(part.classes)).tolist()
    return {"name": part.name, "shape": part.shape, "classes": part.classes or (), "class_counts": counts}


def _as_text(result: dict[str, Any]) -> str:
    splits = ", ".join(f"{count:,} {name}" for name, count in result["splits"].items())
    inputs, targets = result["inputs"], result["targets"]
    shapes = [format_shape(x["shape"]) + (f" ({x['name']})" if len(inputs) > 1 else "") for x in inputs]
    lines = [f"{result['samples']:,} samples of {' and '.join(shapes)}: {splits}."]
    for target in targets:
        task = f"The task of “{target['name']}”" if len(targets) > 1 else "The task"
        if target["classes"]:
            rows = [(name, f"{count:,}") for name, count in zip(target["classes"], target["class_counts"], strict=True)]
            lines += [f"{task} is classification.", "", table_text(("Class", "Samples"), rows, 1), ""]
        else:
            lines.append(f"{task} is regression, with targets of size {format_shape(target['shape'])}.")
    if not targets:
        lines.append("There are no targets, so it suits only a network whose target is its input.")
    problems = [f"{problem['where']}: {problem['message']}" for problem in result["problems"]]
    return "\n".join(lines + (problems or ["No problems."]))
