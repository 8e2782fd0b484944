"""Samples to predict for, brought into the shapes that a network takes."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from layerloom.core.arrays import Array, Shape
from layerloom.core.data.boxes.in_memory import fitted_pictures
from layerloom.core.data.conform import range_problems
from layerloom.core.data.dataset import DataProblem, DataRecipe, Origins
from layerloom.core.data.errors import DataError
from layerloom.core.data.layout import finite_samples, fit_samples
from layerloom.core.data.loading import as_array
from layerloom.core.data.media.formats import PictureFormat
from layerloom.core.data.raw import RawInputs, Request
from layerloom.core.data.readers.registry import read_inputs
from layerloom.core.data.readers.samples import SAMPLES
from layerloom.core.data.schema import InputSchema, Schema
from layerloom.core.data.sources import as_path, is_path, read_source
from layerloom.core.data.tables.predicting import row_inputs
from layerloom.core.formats.exporting.signature import ExportedInput
from layerloom.core.wording import list_some, rows_named

InputSource: TypeAlias = str | os.PathLike[str] | Mapping[str, ArrayLike] | ArrayLike


@dataclass(frozen=True, eq=False)
class Inputs:
    """`usable` says, for each sample, whether it can have a prediction. `failures` says, by row, why some can't."""

    arrays: Mapping[str, Array]
    usable: Array
    problems: tuple[DataProblem, ...]
    origins: Origins = Origins()  # noqa: RUF009 (it is frozen)
    failures: Mapping[int, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.usable)


def gather_inputs(source: InputSource | DataRecipe, schema: Schema) -> Inputs:
    """Takes a file or folder, a sample that ships, a batch, one sample, or a batch for each input by name."""
    if isinstance(source, str | os.PathLike):
        source = DataRecipe(os.fspath(source))
    if isinstance(source, DataRecipe):
        return _fitted(_from_source(source, schema), schema, source.source)
    format = schema.inputs[0].media if schema.boxes and len(schema.inputs) == 1 else None
    if (
        isinstance(format, PictureFormat)
        and not isinstance(source, Mapping)
        and (raw := fitted_pictures(source, format))
    ):
        return _fitted(raw, schema, "The input")
    return _fitted(_from_memory(source, [part.name for part in schema.inputs]), schema, "The input")


def gather_row(cells: Mapping[str, str], schema: Schema) -> Inputs:
    return _fitted(row_inputs(cells, schema), schema, "The row")


def _fitted(raw: RawInputs, schema: Schema, place: str) -> Inputs:
    arrays, problems = {}, list(raw.problems)
    for part, array in zip(schema.inputs, raw.arrays, strict=True):
        array = _from_exported_form(array, part)
        batch = array[None] if _is_one_sample(array.shape, part.shape) else array
        arrays[part.name] = fit_samples(batch, part.shape, place)
        problems += () if raw.origins.files else range_problems(arrays[part.name], part, place)
    counts = [len(array) for array in arrays.values()]
    if len(set(counts)) > 1:
        raise DataError(f"{place}: {list_some(list(arrays))} must have as many samples each, not {list_some(counts)}.")
    if not counts[0]:
        raise DataError(f"{place}: it holds no samples.")
    usable = np.all([finite_samples(array) for array in arrays.values()], axis=0)
    if len(unusable := np.flatnonzero(~usable)):
        lines = raw.origins.lines
        listed = f"sample{'s' * (len(unusable) > 1)} {list_some(unusable.tolist(), 100)}"
        where = f"{place}, {listed if lines is None else rows_named(lines[unusable], 100)}"
        problems.append(DataProblem(where, "No prediction, because a value is NaN or infinite.", skipped=True))
    usable[list(raw.failures)] = False
    return Inputs(arrays, usable, tuple(problems), raw.origins, raw.failures)


def _from_exported_form(array: Array, part: InputSchema) -> Array:
    """An export takes categories as indices and sound as PCM samples. A batch that was made for one works here too."""
    exported = ExportedInput(part.name, part, ())
    is_other_form = array.shape[1:] == exported.shape and exported.size != math.prod(part.shape)
    is_numbers = array.dtype.kind in ("f" if exported.sound else "iuf")
    return exported.for_engine(array.astype(np.float32)) if is_other_form and is_numbers else array


def _from_source(recipe: DataRecipe, schema: Schema) -> RawInputs:
    sample = SAMPLES.get(recipe.source)
    if is_path(recipe.source) or (sample and sample.file):
        return read_inputs(sample.file if sample and sample.file else as_path(recipe.source), recipe, schema)
    if len(schema.inputs) > 1:
        needed = list_some([part.name for part in schema.inputs])
        raise DataError(f"{recipe.source}: it has one input, but the network needs {needed}.")
    raw = read_source(Request(recipe))
    (x,) = raw.named_splits()["train" if raw.rows else "test"].inputs.values()
    return RawInputs((x.array[raw.rows["test"]] if raw.rows else x.array,))


def _from_memory(source: Mapping[str, ArrayLike] | ArrayLike, names: Sequence[str]) -> RawInputs:
    named = source if isinstance(source, Mapping) else {names[0]: source}
    if len(named) == len(names) == 1:
        names = list(named)
    if set(named) != set(names):
        raise DataError(f"The network needs a dictionary with the arrays {list_some(names)}.")
    return RawInputs(tuple(as_array(named[name], name) for name in names))


def _is_one_sample(given: Shape, shape: Shape) -> bool:
    is_image = len(shape) == 3
    return given == shape or (is_image and (given == (*shape[1:], shape[0]) or (1, *given) == shape))
