"""`layerloom evaluate`."""

from pathlib import Path
from typing import Any

import click

from layerloom.app.cli.data_options import DataOptions, data_option, reading_options
from layerloom.app.cli.options import json_option, project_argument
from layerloom.app.cli.output import note_if_compiling, note_if_untrained, note_problems, present, report, table_text
from layerloom.app.cli.projects import fetched, naming, progress_bar, project_data
from layerloom.core.detection.figures import BoxScores
from layerloom.core.model import evaluation_split, load
from layerloom.core.training.figures import Scores

_FORMS = {
    "loss": "loss {:.4g}",
    "accuracy": "accuracy {:.2%}",
    "rmse": "RMSE {:.4g}",
    "r2": "R² {:.4f}",
    "map50": "mAP@0.5 {:.3f}",
    "recall50": "recall@0.5 {:.1%}",
    "proposals": "from {:.0f} proposals a picture",
}
# By the field of `ClassScores`: the title and the form.
_COLUMNS = {
    "boxes": ("True boxes", "{:,}"),
    "ap50": ("AP@0.5", "{:.3f}"),
    "found": ("Found", "{:,}"),
    "precision": ("Precision", "{:.1%}"),
    "recall": ("Recall", "{:.1%}"),
    "count_error": ("Count error", "{:.2f}"),
}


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
    return present(vars(scores) | {"outputs": outputs, "boxes": None}) | _box_figures(scores.boxes)


def _box_figures(boxes: BoxScores | None) -> dict[str, Any]:
    if boxes is None:
        return {}
    classes = {name: present(vars(each) | {"curve": None}) for name, each in boxes.classes.items()}
    return present(vars(boxes) | {"classes": classes})


def _as_text(split: str, scores: Scores) -> str:
    which = f"all {scores.samples:,}" if split == "all" else f"{scores.samples:,} {split}"
    if not scores.outputs:
        return "\n".join([f"On {which} samples: {_in_words(scores)}.", *_by_class(scores.boxes)])
    each = [f"{name}: {_in_words(own)}." for name, own in scores.outputs.items()]
    return "\n".join([f"On {which} samples: loss {scores.loss:.4g}.", *each, *_by_class(scores.boxes)])


def _in_words(scores: Scores) -> str:
    return ", ".join(_FORMS[name].format(value) for name, value in _figures(scores).items() if name in _FORMS)


def _by_class(boxes: BoxScores | None) -> list[str]:
    if boxes is None:
        return []
    classes = {name: vars(each) for name, each in boxes.classes.items()}
    shown = [key for key in _COLUMNS if any(own[key] is not None for own in classes.values())]
    rows = [
        [name, *("" if own[key] is None else _COLUMNS[key][1].format(own[key]) for key in shown)]
        for name, own in classes.items()
    ]
    lines = ["", table_text(["Class", *(_COLUMNS[key][0] for key in shown)], rows, 1)]
    if boxes.confidence is not None:
        lines += ["", f"All but AP is at a confidence of {boxes.confidence:g}. The count error is per picture."]
        if boxes.counting_confidence not in (None, boxes.confidence):
            lines.append(f"These pictures are counted best at a confidence of {boxes.counting_confidence:g}.")
    return lines
