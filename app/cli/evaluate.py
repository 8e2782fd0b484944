"""`layerloom evaluate`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from layerloom.app.cli.data_options import DataOptions, data_option, reading_options
from layerloom.app.cli.options import json_option, project_argument
from layerloom.app.cli.output import note_if_compiling, note_if_untrained, note_problems, present, report
from layerloom.app.cli.projects import fetched, naming, progress_bar, project_data
from layerloom.core.model import evaluation_split, load
from layerloom.core.training.figures import Scores


@click.command()
@project_argument
@data_option
@reading_options
@json_option
def evaluate(path: Path, source: str | None, chosen: DataOptions, as_json: bool) -> None:
    """Score the network on data that it didn't train on.

    That is the test split, or else the validation split. Other data that has no splits is used whole.
    """
    model = load(path)
    with naming(path):
        model.analysis.program()
        own = project_data(path, model.project, chosen) if source is None else None
        with progress_bar():
            data = model.prepare(own) if own else model.prepare(fetched(source or ""), **chosen.choices)
        note_if_compiling()
        scores = model.evaluate(data)
    note_problems(data.problems)
    note_if_untrained(model)
    split, _ = evaluation_split(data)
    report(as_json, {"split": split, **_figures(scores)}, _as_text(split, scores))


def _figures(scores: Scores) -> dict[str, Any]:
    outputs = {name: _figures(each) for name, each in scores.outputs.items()} if scores.outputs else None
    return present(asdict(scores) | {"outputs": outputs})


def _as_text(split: str, scores: Scores) -> str:
    which = f"all {scores.samples:,}" if split == "all" else f"{scores.samples:,} {split}"
    if not scores.outputs:
        return f"On {which} samples: {_in_words(scores)}."
    each = [f"{name}: {_in_words(own)}." for name, own in scores.outputs.items()]
    return "\n".join([f"On {which} samples: loss {scores.loss:.4g}.", *each])


def _in_words(scores: Scores) -> str:
    forms = {"loss": "loss {:.4g}", "accuracy": "accuracy {:.2%}", "rmse": "RMSE {:.4g}", "r2": "R² {:.4f}"}
    return ", ".join(forms[name].format(value) for name, value in _figures(scores).items() if name in forms)
