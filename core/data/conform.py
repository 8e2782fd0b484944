"""Expressing data in the terms that a network was trained in."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import DataProblem, Dataset, Split
from layerloom.core.data.errors import DataError
from layerloom.core.data.fitting import EIGHT_BIT
from layerloom.core.data.layout import fit_samples
from layerloom.core.data.loading import CHANGED, load_recipe
from layerloom.core.data.schema import InputSchema, Part, Schema, TargetSchema, in_order_of
from layerloom.core.data.spellings import name_key
from layerloom.core.data.wording import list_some


def conform(data: Dataset, schema: Schema) -> Dataset:
    """The same samples with the scaling, shapes and class order of `schema`, or a `DataError` if they can't have it."""
    if data.schema == schema:
        return data
    place = data.recipe.source if data.recipe else "The data"
    if data.recipe and _read_otherwise(data.schema, schema):
        changed = [problem for problem in data.problems[:1] if problem.message == CHANGED]
        data = load_recipe(data.recipe, input_shapes=[part.shape for part in schema.inputs], schema=schema)
        data = replace(data, problems=(*changed, *data.problems))
    _check_counts(data.schema, schema, place)
    inputs, targets = _paired(data.schema.inputs, schema.inputs), _paired(data.schema.targets, schema.targets)
    converted: dict[int, Split] = {}

    def convert(split: Split) -> Split:
        # Training and validation share their arrays, and go on sharing them.
        if id(split.inputs) not in converted:
            converted[id(split.inputs)] = Split(
                {new.name: fit_samples(split.inputs[old.name], new.shape, place) for old, new in inputs},
                {new.name: _convert_targets(split.targets[old.name], old, new, place) for old, new in targets},
                split.rows,
                split.origins,
            )
        return replace(converted[id(split.inputs)], rows=split.rows)

    validation, test = (None if split is None else convert(split) for split in (data.validation, data.test))
    train = convert(data.train)
    problems = [problem for part in schema.inputs for problem in range_problems(train.inputs[part.name], part, place)]
    problems += [
        DataProblem(place, f"Its labels are numbers, and are taken as places among {list_some(new.classes or ())}.")
        for old, new in targets
        if _numbers_for_names(old, new)
    ]
    return replace(
        data, schema=schema, train=train, validation=validation, test=test, problems=(*data.problems, *problems)
    )


def range_problems(batch: Array, wanted: InputSchema, place: str) -> list[DataProblem]:
    """Catches the commonest slip: pictures of 0 to 1 for a network that was trained on 0 to 255, or the reverse."""
    if isinstance(batch, np.memmap):
        batch = batch[:: 1 + len(batch) // 100]
    if wanted.scaling == EIGHT_BIT and batch.dtype.kind == "f" and 0 < np.fmax.reduce(batch, None, initial=0) <= 1:
        return [DataProblem(place, "Its values are at most 1, but the project expects 8-bit values, from 0 to 255.")]
    if wanted.scaling.scale == (1.0,) and batch.dtype == np.uint8 and batch.max(initial=0) > 100:
        return [DataProblem(place, "Its values are 8-bit, but the project expects small numbers, such as 0 to 1.")]
    return []


def _read_otherwise(has: Schema, wanted: Schema) -> bool:
    """Whether the files must be read again, with the encoding that was fitted for the network or at its size."""
    if has.table and wanted.table:
        return has.table != wanted.table or _encodings(has) != _encodings(wanted)
    return any(
        ours.media and ours.media != theirs.media for ours, theirs in zip(has.inputs, wanted.inputs, strict=False)
    )


def _encodings(schema: Schema) -> list[object]:
    return [(part.features, part.media, part.shape) for part in schema.inputs]


def _paired(has: Sequence[Part], wanted: Sequence[Part]) -> list[tuple[Part, Part]]:
    return list(zip(in_order_of([part.name for part in wanted], has), wanted, strict=True))


def _check_counts(has: Schema, wanted: Schema, place: str) -> None:
    if len(has.inputs) != len(wanted.inputs) or (wanted.targets and len(has.targets) != len(wanted.targets)):
        raise DataError(
            f"{place}: it has {len(has.inputs)} input and {len(has.targets)} target arrays, "
            f"but the project needs {len(wanted.inputs)} and {len(wanted.targets)}."
        )
    if not wanted.table and any(own.origin or own.categories for part in has.inputs for own in part.features):
        raise DataError(f"{place}: the project was not trained on a table, so it can't take categories or dates.")


def _convert_targets(y: Array, old: TargetSchema, new: TargetSchema, place: str) -> Array:
    if bool(old.classes) != bool(new.classes):
        ours, theirs = ("classes", "numbers") if new.classes else ("numbers", "classes")
        raise DataError(f"{place}: its targets were read as {theirs}, but the project predicts {ours}.")
    if old.classes is None or new.classes is None:
        return fit_samples(y, new.shape, place, "targets")
    names = map(str, range(len(new.classes))) if _numbers_for_names(old, new) else new.classes
    places = {name: number for number, name in enumerate(names)}
    keys = {name_key(name): number for name, number in places.items()}
    if len(keys) == len(places):  # Unless case tells the project's classes apart, “Cat” is its “cat”.
        places |= {name: keys[name_key(name)] for name in old.classes if name_key(name) in keys}
    if unknown := [f"“{name}”" for name in old.classes if name not in places]:
        raise DataError(
            f"{place}: the project doesn't know the class {list_some(unknown)}. "
            f"Its classes are {list_some(new.classes)}. To learn other classes, train afresh."
        )
    labels: Array = np.array([places[name] for name in old.classes], np.int32)[y]
    return labels


def _numbers_for_names(old: TargetSchema, new: TargetSchema) -> bool:
    """IDX files, for one, can only number their classes."""
    if not (old.classes and new.classes):
        return False
    return all(name.isdecimal() for name in old.classes) and not any(name.isdecimal() for name in new.classes)
