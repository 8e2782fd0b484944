"""`layerloom import`."""

from pathlib import Path

import click

from layerloom.app.cli.options import FILE, json_option
from layerloom.app.cli.output import note, report
from layerloom.app.cli.storing import store_new
from layerloom.core.arrays import Shape
from layerloom.core.errors import LayerloomError, SettingError
from layerloom.core.transfer.importing import parse_shape, read_import


def _shapes(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, Shape]:
    try:
        return {name: parse_shape(shape) for name, _, shape in (text.rpartition("=") for text in texts)}
    except SettingError as error:
        raise click.BadParameter(str(error)) from None


@click.command("import")
@click.argument("source", metavar="FILE", type=FILE)
@click.argument("path", metavar="PROJECT", type=FILE)
@click.option(
    "--input-shape",
    "shapes",
    metavar="[NAME=]SHAPE",
    multiple=True,
    callback=_shapes,
    help="One sample's shape, such as 3x224x224, where the file leaves it open.",
)
@click.option("--force", is_flag=True, help="Replace PROJECT if it exists.")
@json_option
def import_network(source: Path, path: Path, shapes: dict[str, Shape], force: bool, as_json: bool) -> None:
    """Make a project from an .onnx model or a .json graph.

    An ONNX model becomes editable layers that give the same outputs, and training starts from its weights.
    """
    if path.exists() and source.exists() and path.samefile(source):
        raise LayerloomError(f"{path}: the project can't replace the file that it is made from. Choose another name.")
    if path.exists() and not force:
        raise LayerloomError(f"{path}: it exists already. Choose another name, or add --force to replace it.")
    imported = read_import(source, shapes)
    store_new(path, imported.model, force=force)
    analysis = imported.model.analysis
    errors = [problem.message for problem in analysis.errors]
    for sentence in imported.notes:
        note(sentence)
    if errors:
        note(f"It can't train yet. {' '.join(errors)}")
    layers, parameters = len(analysis.order), analysis.parameters
    result = {
        "project": str(path),
        "source": str(source),
        "layers": layers,
        "parameters": parameters,
        "can_train": not errors,
        "difference": imported.difference,
        "notes": imported.notes,
    }
    report(as_json, result, f"Made {path} from {source}, with {layers:,} layers and {parameters:,} parameters.")
