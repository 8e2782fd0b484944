"""The ways to get a data set."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from layerloom.core.arrays import Array, Shape
from layerloom.core.data.assemble import Tasks, assemble
from layerloom.core.data.dataset import DataProblem, DataRecipe, Dataset
from layerloom.core.data.errors import DataError, DataMissingError
from layerloom.core.data.raw import INPUT, TARGET, NamedSplit, RawArray, RawData, SplitName
from layerloom.core.data.readers.registry import read_path
from layerloom.core.data.readers.samples import SAMPLE_PREFIX, read_sample
from layerloom.core.data.schema import Schema, Task, in_order_of
from layerloom.core.errors import SettingError

__all__ = ["SAMPLE", "DataMissingError", "as_array", "data_from_arrays", "load_data", "load_recipe", "load_to_score"]

SAMPLE = "sample:fashion-mnist"

Arrays: TypeAlias = ArrayLike | Mapping[str, ArrayLike]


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
    raw, source = _read(source)
    if isinstance(task, Mapping):
        raise SettingError("A file's targets share one task. For one each, give the arrays to data_from_arrays.")
    data = assemble(raw, validation, task, input_shapes)
    return replace(data, recipe=DataRecipe(source, float(validation), task, raw.fingerprint()))


def load_to_score(source: str | os.PathLike[str], schema: Schema | None, input_shapes: Sequence[Shape]) -> Dataset:
    """Other data for a trained network. Its targets are read as the schema's were, and none is set aside."""
    raw, source = _read(source)
    names = next((list(split.targets) for split in raw.named_splits().values()), [])
    wanted = in_order_of(names, schema.targets) if schema else ()
    tasks: dict[str, Task] = {
        name: "classification" if part.classes else "regression" for name, part in zip(names, wanted, strict=False)
    }
    data = assemble(raw, 0, tasks, input_shapes, for_training=False)
    task = next(iter(tasks.values())) if len(set(tasks.values())) == 1 else None
    return replace(data, recipe=DataRecipe(source, 0.0, task, raw.fingerprint()))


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
    x: Arrays,
    y: Arrays | None = None,
    *,
    test: tuple[Arrays, Arrays | None] | None = None,
    validation: float = 0.1,
    task: Tasks = None,
    input_shapes: Sequence[Shape] = (),
) -> Dataset:
    """A data set of arrays in memory, read by the same rules as those of a .npz file.

    For several inputs or outputs, give dictionaries keyed by layer name. An autoencoder needs no `y`.
    """
    splits: dict[SplitName, NamedSplit] = {"train": _raw_split(x, y, "")}
    if test is not None:
        if not (isinstance(test, tuple | list) and len(test) == 2):
            raise DataError("The test data must be a pair: (x, y), or (x, None) if there are no targets.")
        splits["test"] = _raw_split(*test, "the test ")
    return assemble(RawData("The data", {}, named=splits), validation, task, input_shapes)


def _read(source: str | os.PathLike[str]) -> tuple[RawData, str]:
    """The arrays, and the source as a recipe keeps it."""
    if not isinstance(source, str | os.PathLike):
        raise DataError(
            f"The data must be a path or a Dataset, not {type(source).__name__}. For arrays, use data_from_arrays."
        )
    source = os.fspath(source)
    if source.startswith(SAMPLE_PREFIX):
        return read_sample(source), source
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path.expanduser raises on a name like “~old.npz”)
    return read_path(path), str(path.resolve())


def _raw_split(x: Arrays, y: Arrays | None, prefix: str) -> NamedSplit:
    def side(arrays: Arrays, key: str) -> dict[str, RawArray]:
        if not isinstance(arrays, Mapping):
            return {key: RawArray(as_array(arrays, prefix + key), prefix + key)}
        places = {name: f"{prefix}{key}[{name!r}]" for name in arrays}
        return {str(name): RawArray(as_array(arrays[name], place), place) for name, place in places.items()}

    if isinstance(x, Mapping) and not x:
        raise DataError(f"{prefix}x: the dictionary holds no arrays.")
    return NamedSplit(side(x, INPUT), {} if y is None else side(y, TARGET))


def as_array(values: ArrayLike, place: str) -> Array:
    try:
        array = np.asarray(values)
        # pandas hands over text, and columns of mixed types, as objects.
        return np.array(array.tolist()) if array.dtype.kind in "OT" else array
    except ValueError:
        raise DataError(f"{place}: its samples don't all have the same shape.") from None
