"""`layerloom evaluate`."""

from dataclasses import asdict
from pathlib import Path

import click

from layerloom.app.cli.options import data_option, json_option, project_argument
from layerloom.app.cli.output import note_if_compiling, note_if_untrained, note_problems, present, report
from layerloom.app.cli.projects import naming, project_data
from layerloom.core.model import evaluation_split, load
from layerloom.core.training.figures import Scores


@click.command()
@project_argument
@data_option
@json_option
def evaluate(path: Path, source: str | None, as_json: bool) -> None:
    """Score the network on data that it didn't train on.

    That is the test split, or else the validation split. Other data that has no splits is used whole.
    """
    model = load(path)
    with naming(path):
        model.analysis.program()
        data = model.prepare(project_data(path, model.project) if source is None else source)
        note_if_compiling()
        scores = model.evaluate(data)
    note_problems(data.problems)
    note_if_untrained(model)
    split, _ = evaluation_split(data)
    report(as_json, {"split": split, **present(asdict(scores))}, _as_text(split, scores))


def _as_text(split: str, scores: Scores) -> str:
    forms = {"loss": "loss {:.4g}", "accuracy": "accuracy {:.2%}", "rmse": "RMSE {:.4g}", "r2": "R² {:.4f}"}
    figures = [forms[name].format(value) for name, value in present(asdict(scores)).items() if name in forms]
    which = f"all {scores.samples:,}" if split == "all" else f"{scores.samples:,} {split}"
    return f"On {which} samples: {', '.join(figures)}."
