"""Predictions as files and as rows of a table."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.saved_predictions import holds_predictions
from layerloom.core.formats.atomic import check_writable
from layerloom.core.formats.csv_rows import write_csv
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.numpy_files import write_npy, write_npz

_SUFFIXES = (".npy", ".npz", ".csv")


@dataclass(frozen=True, eq=False)
class Predictions:
    """`inputs` names each sample. `outputs` and `classes` are keyed by the output layer's name."""

    inputs: Sequence[str]
    outputs: Mapping[str, Array]
    classes: Mapping[str, tuple[str, ...] | None]

    def header(self) -> list[str]:
        columns = ["input"]
        for name, output in self.outputs.items():
            prefix = f"{name}." if len(self.outputs) > 1 else ""
            if classes := self.classes.get(name):
                own = ["prediction", *classes]
            else:
                own = ["prediction", *(f"prediction {place + 1}" for place in range(1, output[0].size))]
            columns += [prefix + column for column in own]
        return columns

    def rows(self) -> Iterator[list[str]]:
        """A sample with no prediction has empty cells."""
        for row, label in enumerate(self.inputs):
            cells = [label]
            for name, output in self.outputs.items():
                if self.classes.get(name):
                    cells.append(self.class_of(name, row) or "")
                cells += ["" if np.isnan(value) else str(value) for value in output[row].reshape(-1)]
            yield cells

    def class_of(self, output: str, row: int) -> str | None:
        classes, scores = self.classes.get(output), self.outputs[output][row]
        return classes[int(scores.argmax())] if classes and not np.isnan(scores).any() else None


def check_destination(path: Path, outputs: Sequence[str]) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise FileError(f"{path}: the suffix picks the format, and must be .npy, .npz or .csv.")
    if path.suffix.lower() == ".npy" and len(outputs) > 1:
        raise FileError(f"{path}: a .npy file holds one array, but the outputs are {', '.join(outputs)}. Use .npz.")
    check_writable(path)


def write_predictions(path: Path, predictions: Predictions) -> None:
    check_destination(path, list(predictions.outputs))
    if path.suffix.lower() == ".npy":
        write_npy(path, next(iter(predictions.outputs.values())))
    elif path.suffix.lower() == ".npz":
        write_npz(path, predictions.outputs)
    else:
        write_csv(path, chain([predictions.header()], predictions.rows()))


def refuse_to_overwrite(output: Path, *needed: Path | str) -> None:
    """Results are of the same kinds as data, so one slip could destroy a data set, or the sheet in its folder."""
    real = Path(os.path.realpath(output))
    for other in map(os.path.realpath, needed):
        if real == Path(other) or (real.parent == Path(other) and real.exists() and not holds_predictions(real)):
            raise FileError(f"{output}: writing there would destroy the project or its data. Choose another name.")
