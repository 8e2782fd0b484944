"""The ways to get a data set."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from layerloom.core.arrays import Array, Shape
from layerloom.core.data.assemble import Tasks, assemble
from layerloom.core.data.dataset import DataProblem, DataRecipe, Dataset
from layerloom.core.data.downloads import NotDownloadedError
from layerloom.core.data.errors import DataError, DataMissingError
from layerloom.core.data.media.formats import PictureFormat
from layerloom.core.data.raw import INPUT, TARGET, NamedSplit, RawArray, RawData, Request, SplitName
from layerloom.core.data.schema import Schema, Task, in_order_of
from layerloom.core.data.sources import absolute, read_source, recipe_for
from layerloom.core.data.tables.opening import TABLE_SUFFIXES
from layerloom.core.errors import SettingError

__all__ = [
    "CHANGED",
    "SAMPLE",
    "TABLE_SUFFIXES",
    "DataMissingError",
    "as_array",
    "data_from_arrays",
    "load_data",
    "load_recipe",
    "load_to_score",
    "make_recipe",
    "recipe_for",
]

SAMPLE = "sample:fashion-mnist"
CHANGED = "The data has changed since the project last used it."

Arrays: TypeAlias = ArrayLike | Mapping[str, ArrayLike]


def load_data(
    source: str | os.PathLike[str],
    *,
    validation: float = 0.1,
    task: Task | None = None,
    input_shapes: Sequence[Shape] = (),
    **choices: Any,
) -> Dataset:
    """Reads a file, a folder or a sample that ships, and sets the share `validation` of its training samples aside.

    `choices` are the other fields of `DataRecipe`, such as `target`, `group` and `image_size`.
    Samples that have one of the network's `input_shapes` are taken as they are, with no guess about their axes.
    """
    if isinstance(task, Mapping):
        raise SettingError("A file's targets share one task. For one each, give the arrays to data_from_arrays.")
    return _load(Request(make_recipe(source, validation=validation, task=task, **choices), None, input_shapes))


def make_recipe(source: str | os.PathLike[str], **choices: Any) -> DataRecipe:
    """Takes paths and lists where a recipe keeps text and tuples."""
    if not isinstance(source, str | os.PathLike):
        raise DataError(
            f"The data must be a path or a Dataset, not {type(source).__name__}. For arrays, use data_from_arrays."
        )
    if unknown := choices.keys() - {field.name for field in fields(DataRecipe)}:
        raise SettingError(f"Data has no setting “{min(unknown)}”.")
    plain: dict[str, Any] = {
        name: os.fspath(value) if isinstance(value, os.PathLike) else tuple(value) if isinstance(value, list) else value
        for name, value in choices.items()
    }
    return DataRecipe(os.fspath(source), **plain)


def load_recipe(
    recipe: DataRecipe,
    *,
    input_shapes: Sequence[Shape] = (),
    schema: Schema | None = None,
    rows: Mapping[SplitName, Array] | None = None,
) -> Dataset:
    """A project's data again. Raises `DataMissingError` if it has moved; if it has changed, a problem says so.

    With a trained network's `schema`, its columns and files are read as that says. `rows` are as in `Request`.
    """
    try:
        data = _load(Request(recipe, schema, input_shapes, rows))
    except NotDownloadedError:
        raise
    except DataMissingError as error:
        gone = recipe.joined if recipe.joined and error.source == recipe.joined else recipe.source
        raise DataMissingError(f"The project's data is no longer at {gone}.", gone) from None
    if recipe.fingerprint and data.recipe and data.recipe.fingerprint != recipe.fingerprint:
        changed = DataProblem(recipe.source, CHANGED)
        return replace(data, problems=(changed, *data.problems))
    return data


def load_to_score(recipe: DataRecipe, schema: Schema | None, input_shapes: Sequence[Shape]) -> Dataset:
    """Other data for a trained network. Its targets are read as the schema's were, and none is set aside."""
    request = Request(replace(recipe, validation=0.0), schema, input_shapes)
    raw = read_source(request)
    names = next((list(split.targets) for split in raw.named_splits().values()), [])
    wanted = in_order_of(names, schema.targets) if schema else ()
    tasks: dict[str, Task] = {name: part.task for name, part in zip(names, wanted, strict=False)}
    data = assemble(raw, request, tasks, for_training=False)
    task = next(iter(tasks.values())) if len(set(tasks.values())) == 1 else None
    return replace(data, recipe=_kept(replace(request.recipe, task=task), raw))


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
    _check_share(validation)
    return assemble(
        RawData("The data", {}, named=splits), Request(DataRecipe("", validation), None, input_shapes), task
    )


def _load(request: Request) -> Dataset:
    recipe = request.recipe
    _check_share(recipe.validation)
    raw = read_source(request)
    trained_on_table = raw.table and request.schema and request.schema.targets
    data = assemble(raw, request, request.schema.task if request.schema and trained_on_table else recipe.task)
    return replace(data, recipe=_kept(recipe, raw), problems=(*_idle_choices(recipe, data, raw.place), *data.problems))


def _check_share(validation: float) -> None:
    if not 0 <= validation < 1:
        raise SettingError(f"Validation must be a fraction of at least 0 and below 1, not {validation}.")


def _kept(recipe: DataRecipe, raw: RawData) -> DataRecipe:
    source, joined = absolute(recipe.source), recipe.joined and absolute(recipe.joined)
    return replace(
        recipe, source=source, joined=joined, validation=float(recipe.validation), fingerprint=raw.fingerprint()
    )


def _idle_choices(recipe: DataRecipe, data: Dataset, place: str) -> Iterator[DataProblem]:
    needs = {
        **dict.fromkeys(("target", "columns", "window"), ("a table", data.table)),
        "group": ("a table", data.table or data.train.origins.group_columns),
        "stride": ("a window", recipe.window),
        "image_size": (
            "picture files",
            isinstance(data.schema.inputs[0].media, PictureFormat) and data.train.origins.files,
        ),
    }
    for name, (what, present) in needs.items():
        if getattr(recipe, name) and not present:
            yield DataProblem(
                place, f"The choice of {name.replace('_', ' ')} has no effect without {what}.", setting=name
            )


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


def recipe_beside(own: DataRecipe | None, source: str | os.PathLike[str], choices: Mapping[str, Any]) -> DataRecipe:
    """A project's own data is read as it was for training: from the same worksheet, say, or at the same size."""
    recipe = make_recipe(source, **choices)
    if own is None or absolute(recipe.source) not in (own.source, own.joined):
        return recipe
    partner = own.source if absolute(recipe.source) == own.joined else own.joined
    chosen = {name: getattr(recipe, name) for name in choices}
    return replace(replace(own, source=recipe.source, joined=partner), **chosen)
