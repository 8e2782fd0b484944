"""`layerloom export`."""

from pathlib import Path

import click

from layerloom.app.cli.options import FILE, json_option, project_argument
from layerloom.app.cli.output import note_if_untrained, report
from layerloom.app.cli.projects import naming
from layerloom.app.diagrams import DIAGRAM_KINDS, export_diagram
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
