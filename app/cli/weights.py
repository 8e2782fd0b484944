"""`layerloom export` and `layerloom weights`: weights out of a project, and into one."""

from pathlib import Path

import click

from layerloom.app.cli.options import FILE, json_option, project_argument
from layerloom.app.cli.output import note, note_if_untrained, report
from layerloom.app.cli.projects import naming
from layerloom.app.diagrams import DIAGRAM_KINDS, export_diagram
from layerloom.core.data.wording import list_some
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.exports import EXPORTERS
from layerloom.core.formats.predictions import refuse_to_overwrite
from layerloom.core.model import load


@click.command()
@project_argument
@click.argument("file", type=FILE)
@json_option
def export(path: Path, file: Path, as_json: bool) -> None:
    """Write the weights to a .safetensors or .npz file, or a diagram to a .dot, .svg or .png file.

    Weights are named layer.weight and layer.bias, and have PyTorch's layouts.
    """
    model = load(path)
    refuse_to_overwrite(file, path, *([model.project.data.source] if model.project.data else []))
    suffix = file.suffix.lower()
    if suffix not in (*EXPORTERS, *DIAGRAM_KINDS):
        raise FileError(
            f"{file}: the suffix picks the format, and must be one of {', '.join([*EXPORTERS, *DIAGRAM_KINDS])}."
        )
    with naming(path):
        if suffix in DIAGRAM_KINDS:
            export_diagram(file, model)
        else:
            model.export(file)
            note_if_untrained(model)
    report(as_json, {"file": str(file), "untrained_layers": model.untrained_layers}, f"Wrote {file}.")


@click.command()
@project_argument
@click.argument("file", type=FILE)
@json_option
def weights(path: Path, file: Path, as_json: bool) -> None:
    """Load weights from a .safetensors or .npz file.

    They are matched to layers by name, and later runs start from them.
    """
    before = load(path)
    after = before.with_weights_from(file)
    after.save(path)
    analysis = after.analysis
    weighted = [node for node in analysis.order if node.id in analysis.facts and analysis.facts[node.id].weights]
    loaded = [node.name for node in weighted if after.given.get(node.id) is not before.given.get(node.id)]
    others = [node.name for node in weighted if node.name not in loaded]
    if others:
        note(f"{file} has nothing for {list_some(others)}, whose weights are unchanged.")
    report(as_json, {"loaded": loaded, "unchanged": others}, f"Loaded the weights of {list_some(loaded)} into {path}.")
