"""`layerloom weights` and `layerloom unfreeze`."""

from dataclasses import asdict, replace
from pathlib import Path

import click

from layerloom.app.cli.options import FILE, json_option, project_argument
from layerloom.app.cli.output import note, report, table_text
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.weights.matching import plan_loading
from layerloom.core.model import Model, load
from layerloom.core.transfer.tuning import to_unfreeze, unfrozen
from layerloom.core.wording import counted, list_some


@click.command()
@project_argument
@click.argument("file", type=FILE)
@click.option("--dry-run", is_flag=True, help="Show what matches, and change nothing.")
@click.option("--connect-all", is_flag=True, help="Drop a connection table that would leave out some of the file.")
@json_option
def weights(path: Path, file: Path, dry_run: bool, connect_all: bool, as_json: bool) -> None:
    """Load weights from .safetensors, .npz or tiny-dnn's .txt.

    They are matched to layers by name, or else by order and shape. Later runs start from them.
    """
    model = load(path)
    project, match = plan_loading(model.project, file, connect_all=connect_all)
    if not dry_run:
        Model(project, {**model.weights, **match.weights}, {**model.given, **match.weights}).save(path)
    loaded = [row.layer for row in match.layers if row.how != "unchanged"]
    others = [row.layer for row in match.layers if row.how == "unchanged"]
    notes = [*match.table_notes("load it again with --connect-all"), *match.notes]
    if others:
        notes.append(f"{file} has nothing for {list_some(others)}, whose weights are unchanged.")
    for each in notes:
        note(each)
    rows = [(row.layer, row.shapes, row.source, row.how) for row in match.layers]
    table = table_text(("Layer", "Weights", "In the file", "Matched"), rows, 4)
    done = "Nothing was changed." if dry_run else f"Loaded the weights of {list_some(loaded)} into {path}."
    result = {"loaded": loaded, "unchanged": others, "layers": list(map(asdict, match.layers)), "notes": notes}
    report(as_json, result, f"{table}\n\n{done}")


@click.command()
@project_argument
@json_option
def unfreeze(path: Path, as_json: bool) -> None:
    """Let frozen layers learn too, at a rate for fine-tuning.

    Batch normalisation stays frozen. Then train with --continue.
    """
    model = load(path)
    try:
        project = unfrozen(model.project)
    except LayerloomError as error:
        raise LayerloomError(f"{path}: {error}") from None
    replace(model, project=project).save(path)
    names, training = [node.name for node in to_unfreeze(model.project.graph)], project.training
    report(
        as_json,
        {"unfrozen": names, "learning_rate": training.learning_rate, "epochs": training.epochs},
        f"Unfroze {counted(len(names), 'layer')}, and set {counted(training.epochs, 'epoch')} at a learning rate of "
        f"{training.learning_rate:g}. To fine-tune, train with --continue.",
    )
