"""Expressing data in the terms that a network was trained in."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.boxes.geometry import NO_BOX
from layerloom.core.data.dataset import DataProblem, Dataset, Origins, Split
from layerloom.core.data.errors import DataError
from layerloom.core.data.fitting import EIGHT_BIT
from layerloom.core.data.layout import fit_samples
from layerloom.core.data.loading import CHANGED, load_recipe
from layerloom.core.data.schema import InputSchema, Part, Schema, TargetSchema, in_order_of
from layerloom.core.data.spellings import name_key
from layerloom.core.wording import list_some

_ANSWERS = {"classification": "classes", "regression": "numbers", "detection": "boxes"}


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
    if data.schema.boxes and schema.boxes:
        # How many boxes a picture may have is up to the data, and not to the network.
        schema = replace(schema, targets=(replace(schema.targets[0], shape=data.schema.targets[0].shape),))
    inputs, targets = _paired(data.schema.inputs, schema.inputs), _paired(data.schema.targets, schema.targets)
    converted: dict[int, Split] = {}

    def convert(split: Split) -> Split:
        # Training and validation share their arrays, and go on sharing them.
        if id(split.inputs) not in converted:
            converted[id(split.inputs)] = Split(
                {new.name: fit_samples(split.inputs[old.name], new.shape, place) for old, new in inputs},
                {new.name: _convert_targets(split.targets[old.name], old, new, place) for old, new in targets},
                split.rows,
                _convert_origins(split.origins, targets, place),
            )
        return replace(converted[id(split.inputs)], rows=split.rows)

    validation, test = (None if split is None else convert(split) for split in (data.validation, data.test))
    train = convert(data.train)
    problems = [problem for part in schema.inputs for problem in range_problems(train.inputs[part.name], part, place)]
    problems += [
        DataProblem(place, f"Its labels are numbers, and are taken as places among {list_some(new.names or ())}.")
        for old, new in targets
        if _numbers_for_names(old.names, new.names)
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
    if old.task != new.task:
        raise DataError(
            f"{place}: its targets were read as {_ANSWERS[old.task]}, but the project predicts {_ANSWERS[new.task]}."
        )
    if not (old.names and new.names):
        return fit_samples(y, new.shape, place, "targets")
    places = _class_places(old.names, new.names, place)
    if not old.boxes:
        return np.asarray(places[y])
    boxes = y.copy()
    boxes[..., 0] = np.append(places, NO_BOX)[y[..., 0].astype(np.intp)]
    return boxes


def _convert_origins(origins: Origins, targets: Sequence[tuple[TargetSchema, TargetSchema]], place: str) -> Origins:
    if origins.ignored is None or not targets:
        return origins
    return replace(origins, ignored=_convert_targets(origins.ignored, *targets[0], place))


def _class_places(old: tuple[str, ...], new: tuple[str, ...], place: str) -> Array:
    names = map(str, range(len(new))) if _numbers_for_names(old, new) else new
    places = {name: number for number, name in enumerate(names)}
    keys = {name_key(name): number for name, number in places.items()}
    if len(keys) == len(places):  # Unless case tells the project's classes apart, “Cat” is its “cat”.
        places |= {name: keys[name_key(name)] for name in old if name_key(name) in keys}
    if unknown := [f"“{name}”" for name in old if name not in places]:
        raise DataError(
            f"{place}: the project doesn't know the class {list_some(unknown)}. "
            f"Its classes are {list_some(new)}. To learn other classes, train afresh."
        )
    return np.array([places[name] for name in old], np.int32)


def _numbers_for_names(old: tuple[str, ...] | None, new: tuple[str, ...] | None) -> bool:
    """IDX files, for one, can only number their classes."""
    return bool(old and new and all(map(str.isdecimal, old)) and not any(map(str.isdecimal, new)))
