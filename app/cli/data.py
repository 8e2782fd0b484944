"""`layerloom data`."""

from collections.abc import Iterable
from typing import Any

import click
import numpy as np

from layerloom.app.cli.data_options import DataOptions, data_options
from layerloom.app.cli.options import json_option
from layerloom.app.cli.output import report, table_text
from layerloom.app.cli.projects import fetched, problem_records, progress_bar
from layerloom.core.arrays import format_shape
from layerloom.core.data.boxes.classes import boxes_by_class
from layerloom.core.data.dataset import DataRecipe, Dataset, Split
from layerloom.core.data.loading import load_data
from layerloom.core.data.schema import TargetSchema

_MOST_COLUMNS_SHOWN = 60


@click.command()
@click.argument("path", required=False)
@data_options
@json_option
def data(path: str | None, chosen: DataOptions, as_json: bool) -> None:
    """Say what a data set holds, and what is wrong with it."""
    source = path or chosen.source
    if not source or (path and chosen.source):
        raise click.UsageError("Give one PATH to the data.")
    with progress_bar():
        result = _describe(load_data(**vars(chosen.applied_to(DataRecipe(fetched(source))))))
    report(as_json, result, _as_text(result))


def _describe(dataset: Dataset) -> dict[str, Any]:
    splits, schema = dataset.splits, dataset.schema
    columns = dataset.table.columns if dataset.table else ()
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
        **({"boxes": sum(first["class_counts"])} if schema.boxes else {}),
        "inputs": [{"name": part.name, "shape": part.shape} for part in schema.inputs],
        "targets": targets,
        "features": {own.column: own.kind for part in schema.inputs for own in part.features},
        "columns": [{"name": own.name, "kind": own.kind, "role": own.role, "missing": own.missing} for own in columns],
        "notes": dataset.notes,
        "problems": problem_records(dataset.problems),
    }


def _target(part: TargetSchema, splits: Iterable[Split]) -> dict[str, Any]:
    counts: list[int] = []
    if part.classes:
        labels = np.concatenate([split.targets[part.name][split.rows] for split in splits])
        counts = np.bincount(labels, minlength=len(part.classes)).tolist()
    elif part.boxes:
        counts = np.sum([boxes_by_class(part, split) for split in splits], 0).tolist()
    return {"name": part.name, "shape": part.shape, "classes": part.names or (), "class_counts": counts}


def _as_text(result: dict[str, Any]) -> str:
    splits = ", ".join(f"{count:,} {name}" for name, count in result["splits"].items())
    inputs, targets = result["inputs"], result["targets"]
    shapes = [format_shape(x["shape"]) + (f" ({x['name']})" if len(inputs) > 1 else "") for x in inputs]
    lines = [f"{result['samples']:,} samples of {' and '.join(shapes)}: {splits}.", *result["notes"]]
    if columns := result["columns"]:
        shown = [
            (own["name"], own["kind"], own["role"], f"{own['missing']:,}") for own in columns[:_MOST_COLUMNS_SHOWN]
        ]
        more = [f"There are {len(columns):,} columns; --json lists them all."] * (len(columns) > len(shown))
        lines += ["", table_text(("Column", "Kind", "Role", "Missing"), shown, 3), *more, ""]
    for target in targets:
        task = f"The task of “{target['name']}”" if len(targets) > 1 else "The task"
        if target["classes"]:
            rows = [(name, f"{count:,}") for name, count in zip(target["classes"], target["class_counts"], strict=True)]
            kind, counted = ("detection", "Boxes") if result["task"] == "detection" else ("classification", "Samples")
            lines += [f"{task} is {kind}.", "", table_text(("Class", counted), rows, 1), ""]
        else:
            lines.append(f"{task} is regression, with targets of size {format_shape(target['shape'])}.")
    if not targets:
        lines.append("There are no targets, so it suits only a network whose target is its input.")
    problems = [f"{problem['where']}: {problem['message']}" for problem in result["problems"]]
    return "\n".join(lines + (problems or ["No problems."]))
