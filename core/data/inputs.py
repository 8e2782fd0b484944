"""Samples to predict for, brought into the shapes that a network takes."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from layerloom.core.arrays import Array, Shape
from layerloom.core.data.audit import list_some
from layerloom.core.data.conform import range_problems
from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.errors import DataError
from layerloom.core.data.layout import finite_samples, fit_samples
from layerloom.core.data.loading import as_array
from layerloom.core.data.raw import RawInputs
from layerloom.core.data.readers.registry import read_inputs
from layerloom.core.data.readers.samples import SAMPLE_PREFIX, read_sample
from layerloom.core.data.schema import InputSchema

InputSource: TypeAlias = str | os.PathLike[str] | Mapping[str, ArrayLike] | ArrayLike


@dataclass(frozen=True, eq=False)
class Inputs:
    """`usable` says, for each sample, whether all its numbers are finite."""

    arrays: Mapping[str, Array]
    usable: Array
    problems: tuple[DataProblem, ...]

    def __len__(self) -> int:
        return len(self.usable)


def gather_inputs(source: InputSource, wanted: Sequence[InputSchema]) -> Inputs:
    """Takes a file or folder, a sample that ships, a batch, one sample, or a batch for each input by name."""
    names = [part.name for part in wanted]
    if isinstance(source, str | os.PathLike):
        place = os.fspath(source)
        raw = _from_sample(place, names) if place.startswith(SAMPLE_PREFIX) else read_inputs(Path(source), names)
    else:
        place, raw = "The input", _from_memory(source, names)
    arrays, problems = {}, list(raw.problems)
    for part, array in zip(wanted, raw.arrays, strict=True):
        batch = array[None] if _is_one_sample(array.shape, part.shape) else array
        arrays[part.name] = fit_samples(batch, part.shape, place)
        problems += range_problems(arrays[part.name], part, place)
    counts = [len(array) for array in arrays.values()]
    if len(set(counts)) > 1:
        raise DataError(f"{place}: {list_some(names)} must have as many samples each, not {list_some(counts)}.")
    if not counts[0]:
        raise DataError(f"{place}: it holds no samples.")
    usable = np.all([finite_samples(array) for array in arrays.values()], axis=0)
    if unusable := np.flatnonzero(~usable).tolist():
        where = f"{place}, sample{'s' if len(unusable) > 1 else ''} {list_some(unusable, 100)}"
        problems.append(DataProblem(where, "No prediction, because a value is NaN or infinite."))
    return Inputs(arrays, usable, tuple(problems))


def _from_sample(source: str, names: Sequence[str]) -> RawInputs:
    if len(names) > 1:
        raise DataError(f"{source}: it has one input, but the network needs {list_some(names)}.")
    return RawInputs((read_sample(source).splits["test"].x,))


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
