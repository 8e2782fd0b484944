"""`layerloom check`."""

from pathlib import Path
from typing import Any

import click
import numpy as np

from layerloom.app.cli.gradients import gradient_results, gradients_failure, gradients_text
from layerloom.app.cli.options import json_option, project_argument
from layerloom.app.cli.output import report, table_text
from layerloom.app.cli.profile import profile_result, profile_text
from layerloom.app.cli.projects import naming
from layerloom.core.arrays import format_shape
from layerloom.core.data.sources import is_path
from layerloom.core.errors import GraphError, LayerloomError
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.fixes import fixes_for
from layerloom.core.graph.memory import require_memory, training_bytes
from layerloom.core.graph.problems import Problem
from layerloom.core.graph.summary import LayerRow, summarise
from layerloom.core.layers.registry import plugin_problems
from layerloom.core.model import Model, load
from layerloom.core.project import Project
from layerloom.core.wording import size_in_words


@click.command()
@project_argument
@click.option("--gradients", is_flag=True, help="Also test the gradients against finite differences, in float64.")
@click.option("--profile", is_flag=True, help="Also time each layer in training steps on the project's data.")
@json_option
def check(path: Path, gradients: bool, profile: bool, as_json: bool) -> None:
    """List the layers, their shapes and costs, and every problem.

    Exits with 1 if the project can't train, or a gradient is wrong.
    """
    model = load(path)
    analysis, batch_size = model.analysis, model.project.training.batch_size
    problems = [*analysis.problems, *_memory_problems(model), *_data_problems(model.project)]
    c_sizes, over_budget = _as_c(model)
    problems += over_budget
    problems += [Problem(None, message, "advice") for message in plugin_problems()]
    errors = [problem for problem in problems if problem.is_error]
    result: dict[str, Any] = {
        "parameters": analysis.parameters,
        "multiply_adds": analysis.multiply_adds,
        "training_bytes": None if analysis.errors else training_bytes(analysis, batch_size, _itemsize(model)),
        "c": c_sizes,
        "can_train": not errors,
        "layers": [_layer(row) for row in summarise(analysis, _itemsize(model))],
        "problems": [_problem(analysis, problem) for problem in problems],
    }
    text = _as_text(result, batch_size)
    if gradients:
        # The check needs no data and no full batch, so only the network's own errors stand in its way.
        with naming(path):
            result["gradients"] = None if analysis.errors else gradient_results(model)
        text += "" if analysis.errors else f"\n\n{gradients_text(result['gradients'])}"
    if profile:
        with naming(path):
            result["profile"] = None if errors else profile_result(path, model.project)
        text += "" if errors else f"\n\n{profile_text(result['profile'])}"
    report(as_json, result, text)
    if errors:
        raise LayerloomError(f"{path}: it can't train. {errors[0].message}")
    if gradients and (failure := gradients_failure(result["gradients"])):
        raise LayerloomError(f"{path}: {failure}")


def _itemsize(model: Model) -> int:
    return np.dtype(model.project.training.precision).itemsize


def _memory_problems(model: Model) -> list[Problem]:
    try:
        require_memory(model.analysis, model.project.training.batch_size, _itemsize(model))
    except GraphError as error:
        return [Problem(None, str(error))]
    return []


def _data_problems(project: Project) -> list[Problem]:
    """Data can be given to `train`, so having none is only advice. Data that is lost stops it."""
    if project.data is None:
        return [Problem(None, "The project has no data yet. Give it some with `train --data PATH`.", "advice")]
    return [
        Problem(None, f"Its data is no longer at {source}. Say where it is with `train {option} PATH`.")
        for option, source in (("--data", project.data.source), ("--join", project.data.joined))
        if source and is_path(source) and not Path(source).exists()
    ]


def _as_c(model: Model) -> tuple[dict[str, dict[str, int] | None], list[Problem]]:
    """The sizes in floats and in int8, where it has that form, and advice if the project's budget is not met."""
    from layerloom.core.formats.c_out.footprint import Footprint, footprint, overruns  # Other commands start sooner.

    budget, sizes, problems = model.project.budget, dict[str, dict[str, int] | None](), []
    for kind, int8 in (("float", False), ("int8", True)):
        found = footprint(model.analysis, int8)
        if isinstance(found, Footprint):
            sizes[kind] = {"ram_bytes": found.ram, "flash_bytes": found.flash}
            reasons = overruns(found.ram, found.flash, budget)
        else:
            sizes[kind] = None
            reasons = [str(obstacle) for obstacle in found if obstacle.layer and (budget.ram or budget.flash)]
        if reasons and int8 == budget.int8:
            message = f"As C in {kind}, the network doesn't meet its budget. {' '.join(reasons)}"
            problems.append(Problem(None, message, "advice"))
    return sizes, problems


def _layer(row: LayerRow) -> dict[str, Any]:
    return {
        "name": row.node.name,
        "kind": row.node.layer.kind,
        "shape": row.shape,
        "parameters": row.parameters,
        "multiply_adds": row.multiply_adds,
        "bytes": row.memory,
        "receptive_field": row.receptive_field,
    }


def _problem(analysis: Analysis, problem: Problem) -> dict[str, Any]:
    layer = analysis.graph.node(problem.layer).name if problem.layer else None
    fixes = fixes_for(analysis, problem)
    return {
        "layer": layer,
        "message": problem.message,
        "severity": problem.severity,
        "fixes": [fix.title for fix in fixes],
    }


def _as_text(result: dict[str, Any], batch_size: int) -> str:
    rows = [
        (
            layer["name"],
            layer["kind"],
            format_shape(layer["shape"]) if layer["shape"] else "?",
            *(f"{layer[cost]:,}" if layer[cost] else "" for cost in ("parameters", "multiply_adds", "bytes")),
            format_shape(layer["receptive_field"]) if layer["receptive_field"] else "",
        )
        for layer in result["layers"]
    ]
    lines = [
        table_text(("Layer", "Kind", "Shape", "Parameters", "Multiply-adds", "Bytes", "Receptive field"), rows, 3),
        f"\n{result['parameters']:,} trainable parameters, and {result['multiply_adds']:,} multiply-adds a sample.",
    ]
    if result["training_bytes"] is not None:
        lines.append(f"Training in batches of {batch_size} takes about {size_in_words(result['training_bytes'])}.")
    lines += [
        f"As C in {kind}, it takes {sizes['ram_bytes']:,} bytes of RAM and {sizes['flash_bytes']:,} of flash."
        for kind, sizes in result["c"].items()
        if sizes
    ]
    problems = [
        f"{problem['severity'].capitalize()}: {problem['message']}"
        + "".join(f"\n  Fix: {fix}" for fix in problem["fixes"][:1])
        for problem in result["problems"]
    ]
    return "\n".join(lines + (problems or ["No problems."]))
