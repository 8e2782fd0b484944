"""From raw arrays to a data set: layout, usable samples, targets, splits and scaling."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from layerloom.core.arrays import Array, Shape, format_shape
from layerloom.core.data.audit import class_problems, usable_rows
from layerloom.core.data.dataset import DataProblem, Dataset, Split
from layerloom.core.data.errors import DataError
from layerloom.core.data.fitting import fit_scaling
from layerloom.core.data.labels import encode_labels, guess_task, is_whole_column
from layerloom.core.data.layout import as_numbers, channels_first
from layerloom.core.data.raw import RawData, RawSplit, SplitName
from layerloom.core.data.schema import InputSchema, Schema, TargetSchema, Task
from layerloom.core.data.splitting import split_rows
from layerloom.core.errors import SettingError

INPUT, TARGET = "x", "y"


def assemble(raw: RawData, validation: float, task: Task | None, input_shapes: Sequence[Shape]) -> Dataset:
    _check_options(validation, task)
    parts = _laid_out(raw, input_shapes)
    if validation == 0 and "validation" in parts:
        parts["train"] = _joined(parts["train"], parts.pop("validation"))
    rows, problems = {}, list(raw.problems)
    for name, part in parts.items():
        rows[name], skipped = usable_rows(part)
        problems += skipped
    if not len(rows["train"]):
        raise DataError(f"{raw.place}: no sample is usable. Each has a value that is NaN, infinite or blank.")

    place = parts["train"].y_place
    y = np.concatenate([part.y[rows[name]] for name, part in parts.items()])
    if task is None:
        task = "classification" if raw.class_names else guess_task(y)
        if task == "regression" and is_whole_column(y):
            advice = "These whole numbers are taken as amounts. If they are classes, set the task to classification."
            problems.append(DataProblem(place, advice))
    y, classes = encode_labels(y, place, raw.class_names) if task == "classification" else (_amounts(y, place), None)

    splits = _with_targets(parts, rows, y)
    train = splits["train"]
    if "validation" not in splits:
        kept, held_out = split_rows(train.rows, validation, train.targets[TARGET] if classes else None)
        if len(held_out):
            train, splits["validation"] = replace(train, rows=kept), replace(train, rows=held_out)
    schema = _fit_schema(train, classes)
    problems += class_problems(place, schema.targets[0], train)
    return Dataset(schema, train, splits.get("validation"), splits.get("test"), problems=tuple(problems))


def _check_options(validation: float, task: Task | None) -> None:
    if not 0 <= validation < 1:
        raise SettingError(f"Validation must be a fraction of at least 0 and below 1, not {validation}.")
    if task is not None and task not in get_args(Task):
        raise SettingError(f"The task must be {' or '.join(get_args(Task))}, not “{task}”.")


def _laid_out(raw: RawData, input_shapes: Sequence[Shape]) -> dict[SplitName, RawSplit]:
    """The splits that have samples, channels first and agreeing with each other."""
    parts: dict[SplitName, RawSplit] = {}
    for name, part in raw.splits.items():
        x = as_numbers(channels_first(part.x, part.x_place, input_shapes), part.x_place)
        if part.y.shape[:1] != x.shape[:1]:
            targets = len(part.y) if part.y.ndim else 1
            raise DataError(f"{part.x_place} has {len(x):,} samples, but {part.y_place} has {targets:,}.")
        if part.y.dtype.kind not in "biufUS" or 0 in part.y.shape[1:]:
            raise DataError(f"{part.y_place}: each sample's target must be numbers or text.")
        if len(x):
            parts[name] = replace(part, x=x, y=part.y.reshape(-1) if part.y.size == len(x) else part.y)
    if not parts:
        raise DataError(f"{raw.place}: it holds no samples.")
    if "train" not in parts:
        parts = {"train": parts.pop(next(iter(parts))), **parts}
    for part in parts.values():
        _check_alike(parts["train"], part)
    return parts


def _check_alike(first: RawSplit, other: RawSplit) -> None:
    for ours, theirs, here, there in (
        (_sample_form(first.x), _sample_form(other.x), first.x_place, other.x_place),
        (_target_form(first.y), _target_form(other.y), first.y_place, other.y_place),
    ):
        if ours != theirs:
            raise DataError(f"{here} holds {ours}, but {there} holds {theirs}. Save them in the same form.")


def _sample_form(x: Array) -> str:
    return f"{'8-bit ' if x.dtype == np.uint8 else ''}samples of {format_shape(x.shape[1:])}"


def _target_form(y: Array) -> str:
    return "text" if y.dtype.kind in "US" else f"targets of {format_shape(y.shape[1:])}"


def _joined(first: RawSplit, second: RawSplit) -> RawSplit:
    x, y = np.concatenate([first.x, second.x]), np.concatenate([first.y, second.y])
    return RawSplit(x, y, f"{first.x_place} then {second.x_place}", f"{first.y_place} then {second.y_place}")


def _amounts(y: Array, place: str) -> Array:
    y = channels_first(y, place)
    # Only a picture is 8-bit data; a count that happens to fit in a byte is scaled like any other number.
    return as_numbers(y.astype(np.float32) if y.ndim == 2 and y.dtype.kind == "u" else y, place)


def _with_targets(
    parts: Mapping[SplitName, RawSplit], rows: Mapping[SplitName, Array], targets: Array
) -> dict[SplitName, Split]:
    """`targets` holds those of the usable rows, split after split. Skipped samples stay, so rows keep their numbers."""
    splits = {}
    for name, part in parts.items():
        y = np.zeros((len(part.x), *targets.shape[1:]), targets.dtype)
        y[rows[name]], targets = targets[: len(rows[name])], targets[len(rows[name]) :]
        if len(rows[name]):
            splits[name] = Split({INPUT: part.x}, {TARGET: y}, rows[name])
    return splits


def _fit_schema(train: Split, classes: tuple[str, ...] | None) -> Schema:
    x, y = train.inputs[INPUT], train.targets[TARGET]
    source = InputSchema(INPUT, x.shape[1:], fit_scaling(x, train.rows))
    if classes:
        return Schema((source,), (TargetSchema(TARGET, (len(classes),), classes),))
    return Schema((source,), (TargetSchema(TARGET, y.shape[1:], scaling=fit_scaling(y, train.rows)),))
