"""`layerloom data`."""

from dataclasses import asdict
from typing import Any

import click
import numpy as np

from layerloom.app.cli.options import data_option, json_option, task_option, validation_option
from layerloom.app.cli.output import report, table_text
from layerloom.core.arrays import format_shape
from layerloom.core.data.dataset import DataRecipe, Dataset
from layerloom.core.data.loading import load_data
from layerloom.core.data.schema import Task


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
    schema, target = dataset.schema, dataset.schema.targets[0]
    counts: list[int] = []
    if target.classes:
        labels = np.concatenate([split.targets[target.name][split.rows] for split in splits.values()])
        counts = np.bincount(labels, minlength=len(target.classes)).tolist()
    return {
        "samples": sum(map(len, splits.values())),
        "splits": {name: len(split) for name, split in splits.items()},
        "task": schema.task,
        "shape": schema.inputs[0].shape,
        "target_shape": target.shape,
        "classes": target.classes or (),
        "class_counts": counts,
        "features": {},
        "problems": [asdict(problem) for problem in dataset.problems],
    }


def _as_text(result: dict[str, Any]) -> str:
    splits = ", ".join(f"{count:,} {name}" for name, count in result["splits"].items())
    lines = [f"{result['samples']:,} samples of {format_shape(result['shape'])}: {splits}."]
    if result["classes"]:
        rows = [(name, f"{count:,}") for name, count in zip(result["classes"], result["class_counts"], strict=True)]
        lines += ["The task is classification.", "", table_text(("Class", "Samples"), rows, 1), ""]
    else:
        lines.append(f"The task is regression, with targets of size {format_shape(result['target_shape'])}.")
    problems = [f"{problem['where']}: {problem['message']}" for problem in result["problems"]]
    return "\n".join(lines + (problems or ["No problems."]))
