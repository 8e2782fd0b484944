"""`layerloom export`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from layerloom.app.cli.options import FILE, json_option, project_argument
from layerloom.app.cli.output import note_if_compiling, note_if_untrained, report
from layerloom.app.cli.projects import naming, progress_bar
from layerloom.app.diagrams import DIAGRAM_KINDS, export_diagram
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.exporting.destination import check_destinations
from layerloom.core.formats.exporting.proof import not_checked
from layerloom.core.formats.exports import ExportReport, export_model, format_for
from layerloom.core.model import load


@click.command()
@project_argument
@click.argument("file", type=FILE)
@click.option("--int8", is_flag=True, help="For C: quantise to 8-bit integers, calibrated on the training data.")
@click.option("--no-check", is_flag=True, help="Don't run the file and compare it with Layerloom's predictions.")
@json_option
def export(path: Path, file: Path, int8: bool, no_check: bool, as_json: bool) -> None:
    """Write the network to FILE, in the format that its suffix picks.

    \b
    .onnx              ONNX, opset 17, for any batch size
    .py                a PyTorch module, with its .safetensors beside it
    .c                 C99, with a header and a self-test beside it
    .safetensors .npz  the weights, named layer.weight, in PyTorch's layouts
    .txt               the weights as tiny-dnn's text
    .json              the graph alone
    .svg .png .dot     a diagram

    The first three hold the preprocessing and class names. Each is run on samples of the project's data if
    onnxruntime, PyTorch or a C compiler is there, and the largest difference is shown. If that check fails,
    nothing is written, and the exit status is 1.
    """
    model = load(path)
    if file.suffix.lower() in DIAGRAM_KINDS:
        if int8:
            raise FileError(f"{file}: only C can be exported as int8. Name a .c file, or leave int8 out.")
        check_destinations([file], (path, *model.files_in_use))
        with naming(path):
            export_diagram(file, model)
        result, lines = ExportReport((file,), not_checked("It is a diagram.")), [f"Wrote {file}."]
    else:
        chosen = format_for(file, DIAGRAM_KINDS)
        if chosen.runner and not no_check:
            note_if_compiling()
        with naming(path), progress_bar():
            result = export_model(model, file, int8=int8, check=not no_check, protected=[path])
        if not chosen.graph_alone:
            note_if_untrained(model)
        lines = result.sentences()
    report(as_json, _record(result) | {"untrained_layers": model.untrained_layers}, "\n".join(lines))


def _record(result: ExportReport) -> dict[str, Any]:
    check = result.check
    return {
        "file": str(result.files[0]),
        "files": [str(each) for each in result.files],
        "checked": check.passed is not None,
        "passed": check.passed,
        "largest_difference": check.difference,
        "samples": check.samples,
        "check": check.message,
        "ram_bytes": result.ram_bytes,
        "flash_bytes": result.flash_bytes,
        "int8": result.quantised and asdict(result.quantised),
        "notes": result.notes,
    }
