"""`layerloom predict`."""

from itertools import islice
from pathlib import Path
from typing import Any

import click

from layerloom.app.cli.data_options import DataOptions, reading_options
from layerloom.app.cli.detections import Destinations, report_detections
from layerloom.app.cli.options import FILE, json_option, project_argument
from layerloom.app.cli.output import note_if_compiling, note_if_untrained, note_problems, report, table_text
from layerloom.app.cli.projects import naming, problem_records, progress_bar
from layerloom.core.errors import SettingError
from layerloom.core.formats.predictions import Predictions, check_destination, refuse_to_overwrite, write_predictions
from layerloom.core.model import Model, load
from layerloom.core.prediction.for_files import detect_sources, predict_sources
from layerloom.core.wording import counted

_MOST_ROWS_SHOWN, _MOST_COLUMNS_SHOWN = 1000, 8


@click.command()
@project_argument
@click.argument("sources", metavar="INPUT...", type=FILE, nargs=-1, required=True)
@click.option(
    "--output",
    "-o",
    type=FILE,
    metavar="FILE",
    help="Write the predictions to a .npy, .npz or .csv file, or a detector's boxes to a .csv or COCO .json file.",
)
@click.option("--counts", type=FILE, metavar="FILE", help="Write each picture's count of each class to a .csv file.")
@click.option("--annotated", type=FILE, metavar="FOLDER", help="Save copies of the pictures, with their boxes.")
@click.option("--confidence", type=click.FloatRange(0, 1), metavar="X", help="Keep only boxes that are this sure.")
@click.option("--overlap", type=click.FloatRange(0, 1), metavar="X", help="Of boxes that overlap more, keep the best.")
@reading_options
@json_option
def predict(
    path: Path, sources: tuple[Path, ...], output: Path | None, chosen: DataOptions, as_json: bool, **boxes: Any
) -> None:
    """Predict for pictures, sounds, folders, tables or arrays.

    A detector gives boxes in each picture's own pixels, and counts them. Only a .npy or .npz file gets its raw outputs.
    """
    model = load(path)
    with naming(path):
        model.analysis.program()
    if model.finds_boxes and not (output and output.suffix.lower() in (".npy", ".npz")):
        destinations = Destinations(output, boxes.pop("counts"), boxes.pop("annotated"))
        destinations.check(path, sources, model.files_in_use)
        with naming(path):
            note_if_compiling()
            with progress_bar():
                detections = detect_sources(model, sources, **boxes, **chosen.choices)
        note_problems(detections.problems)
        note_if_untrained(model)
        report_detections(detections, destinations, as_json)
    elif given := next((name for name, value in boxes.items() if value is not None), None):
        cause = "an array gets the raw outputs" if model.finds_boxes else "this network finds none"
        raise SettingError(f"{path}: --{given} is for boxes, and {cause}.")
    else:
        _predict(model, path, sources, output, chosen, as_json)


def _predict(
    model: Model, path: Path, sources: tuple[Path, ...], output: Path | None, chosen: DataOptions, as_json: bool
) -> None:
    if output:
        check_destination(output, [node.name for node in model.analysis.outputs])
        refuse_to_overwrite(output, path, *sources, *model.files_in_use)
    with naming(path):
        note_if_compiling()
        with progress_bar():
            predictions, problems = predict_sources(model, sources, **chosen.choices)
    note_problems(problems)
    note_if_untrained(model)
    samples, found = len(predictions.inputs), {"problems": problem_records(problems)}
    if output:
        write_predictions(output, predictions)
        said = f"Wrote {counted(samples, 'prediction')} to {output}."
        report(as_json, {"samples": samples, "file": str(output)} | found, said)
    elif as_json:
        classes = model.classes and predictions.classes.get(next(iter(predictions.outputs)))
        report(
            True, {"samples": samples, "classes": classes or (), "predictions": _as_records(predictions)} | found, ""
        )
    else:
        report(False, {}, _as_text(predictions))


def _as_records(predictions: Predictions) -> list[dict[str, Any]]:
    first = next(iter(predictions.outputs))
    records = []
    for row, label in enumerate(predictions.inputs):
        values = predictions.outputs[first][row].squeeze().tolist()
        answer = predictions.class_of(first, row) if predictions.classes.get(first) else values
        outputs = {name: output[row].tolist() for name, output in predictions.outputs.items()}
        records.append({"input": label, "prediction": answer, "outputs": outputs})
    return records


def _as_text(predictions: Predictions) -> str:
    (first, scores), *others = predictions.outputs.items()
    shown = min(len(predictions.inputs), _MOST_ROWS_SHOWN)
    if predictions.classes.get(first) and not others:
        header, complete = ["input", "prediction", "score"], True
        rows = [
            [predictions.inputs[row], predictions.class_of(first, row) or "", f"{scores[row].max():.3f}"]
            for row in range(shown)
        ]
    else:
        header, complete = predictions.header()[:_MOST_COLUMNS_SHOWN], len(predictions.header()) <= _MOST_COLUMNS_SHOWN
        rows = [row[:_MOST_COLUMNS_SHOWN] for row in islice(predictions.rows(), shown)]
    more = "" if complete and shown == len(predictions.inputs) else "\nThere is more; --output FILE writes it all."
    return table_text(header, rows, 2) + more
