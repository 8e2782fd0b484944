"""`layerloom predict`."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import click
import numpy as np

from layerloom.app.cli.options import FILE, json_option, project_argument
from layerloom.app.cli.output import note_if_compiling, note_if_untrained, note_problems, report, table_text
from layerloom.app.cli.projects import naming, refuse_to_overwrite
from layerloom.core.data.errors import DataError
from layerloom.core.formats.predictions import Predictions, check_destination, write_predictions
from layerloom.core.graph.data_fit import bind_targets
from layerloom.core.model import Model, load

_MOST_ROWS_SHOWN, _MOST_COLUMNS_SHOWN = 1000, 8


@click.command()
@project_argument
@click.argument("sources", metavar="INPUT...", type=FILE, nargs=-1, required=True)
@click.option("--output", "-o", type=FILE, metavar="FILE", help="Write the predictions to a .npy, .npz or .csv file.")
@json_option
def predict(path: Path, sources: tuple[Path, ...], output: Path | None, as_json: bool) -> None:
    """Predict for the samples in .npy, .npz or IDX files."""
    model = load(path)
    if output:
        check_destination(output, [node.name for node in model.analysis.outputs])
        refuse_to_overwrite(output, path, *sources, *([model.project.data.source] if model.project.data else []))
    with naming(path):
        predictions = _predict(model, sources)
    note_if_untrained(model)
    samples = len(predictions.inputs)
    if output:
        write_predictions(output, predictions)
        report(as_json, {"samples": samples, "file": str(output)}, f"Wrote {samples:,} predictions to {output}.")
    elif as_json:
        classes = model.classes and predictions.classes.get(next(iter(predictions.outputs)))
        report(True, {"samples": samples, "classes": classes or (), "predictions": _as_records(predictions)}, "")
    else:
        click.echo(_as_text(predictions))


def _predict(model: Model, sources: Sequence[Path]) -> Predictions:
    batches = [model.gather(source) for source in sources]
    if not any(batch.usable.any() for batch in batches):
        raise DataError(f"{', '.join(map(str, sources))}: every sample has a value that is NaN or infinite.")
    labels = []
    for source, batch in zip(sources, batches, strict=True):
        note_problems(batch.problems)
        labels += [f"{source}:{row}" if len(sources) > 1 else str(row) for row in range(len(batch))]
    note_if_compiling()
    results = [model.predict_outputs(batch) for batch in batches]
    outputs = {name: np.concatenate([result[name] for result in results]) for name in results[0]}
    return Predictions(labels, outputs, _classes(model))


def _classes(model: Model) -> dict[str, tuple[str, ...] | None]:
    analysis, schema = model.analysis, model.project.schema
    if schema and schema.targets:
        targets = bind_targets(analysis.inputs, analysis.outputs, schema)
        return {node.name: targets[node.id].classes for node in analysis.outputs}
    # A classifier that has never seen data can only number its classes.
    return {
        analysis.graph.node(objective.layer).name: tuple(map(str, range(objective.prediction.size)))
        for objective in analysis.program().objectives
        if objective.loss == "cross-entropy"
    }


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
