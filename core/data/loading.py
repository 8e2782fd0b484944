"""The ways to get a data set."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from layerloom.core.arrays import Array, Shape
from layerloom.core.data.assemble import assemble
from layerloom.core.data.dataset import DataProblem, DataRecipe, Dataset
from layerloom.core.data.errors import DataError, DataMissingError
from layerloom.core.data.raw import RawData, RawSplit, SplitName
from layerloom.core.data.readers.samples import SAMPLE_PREFIX, read_sample
from layerloom.core.data.readers.table import read_path
from layerloom.core.data.schema import Task

__all__ = ["SAMPLE", "DataMissingError", "as_array", "data_from_arrays", "load_data", "load_recipe"]

SAMPLE = "sample:fashion-mnist"


def load_data(
    source: str | os.PathLike[str],
    *,
    validation: float = 0.1,
    task: Task | None = None,
    input_shapes: Sequence[Shape] = (),
) -> Dataset:
    """Reads a file, a folder or a sample that ships, and sets the share `validation` of its training samples aside.

    Samples that have one of the network's `input_shapes` are taken as they are, with no guess about their axes.
    """
    source = os.fspath(source)
    if source.startswith(SAMPLE_PREFIX):
        raw = read_sample(source)
    else:
        path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path.expanduser raises on a name like “~old.npz”)
        raw, source = read_path(path), str(path.resolve())
    data = assemble(raw, validation, task, input_shapes)
    return replace(data, recipe=DataRecipe(source, float(validation), task, raw.fingerprint()))


def load_recipe(recipe: DataRecipe, *, input_shapes: Sequence[Shape] = ()) -> Dataset:
    """A project's data again. Raises `DataMissingError` if it has moved; if it has changed, a problem says so."""
    try:
        data = load_data(recipe.source, validation=recipe.validation, task=recipe.task, input_shapes=input_shapes)
    except DataMissingError:
        raise DataMissingError(f"The project's data is no longer at {recipe.source}.", recipe.source) from None
    if recipe.fingerprint and data.recipe and data.recipe.fingerprint != recipe.fingerprint:
        changed = DataProblem(recipe.source, "The data has changed since the project last used it.")
        return replace(data, problems=(changed, *data.problems))
    return data


def data_from_arrays(
    x: ArrayLike,
    y: ArrayLike,
    *,
    test: tuple[ArrayLike, ArrayLike] | None = None,
    validation: float = 0.1,
    task: Task | None = None,
    input_shapes: Sequence[Shape] = (),
) -> Dataset:
    """A data set of arrays in memory, read by the same rules as those of a .npz file."""
    splits: dict[SplitName, RawSplit] = {"train": _raw_split(x, y, "x", "y")}
    if test is not None:
        splits["test"] = _raw_split(*test, "the test x", "the test y")
    return assemble(RawData("The data", splits), validation, task, input_shapes)


def _raw_split(x: ArrayLike, y: ArrayLike, x_place: str, y_place: str) -> RawSplit:
    return RawSplit(as_array(x, x_place), as_array(y, y_place), x_place, y_place)


def as_array(values: ArrayLike, place: str) -> Array:
    try:
        array = np.asarray(values)
        # pandas hands over text, and columns of mixed types, as objects.
        return np.array(array.tolist()) if array.dtype.kind in "OT" else array
    except ValueError:
        raise DataError(f"{place}: its samples don't all have the same shape.") from None
