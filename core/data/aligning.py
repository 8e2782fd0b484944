"""Bringing a reader's splits into one form, in which they agree with each other."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from layerloom.core.arrays import Array, Shape, format_shape
from layerloom.core.data.errors import DataError
from layerloom.core.data.layout import as_numbers, channels_first
from layerloom.core.data.raw import NamedSplit, RawArray, RawData, SplitName
from layerloom.core.wording import list_some


def aligned_splits(raw: RawData, input_shapes: Sequence[Shape]) -> dict[SplitName, NamedSplit]:
    """The splits that have samples, with their inputs channels first. One of them is "train"."""
    parts: dict[SplitName, NamedSplit] = {}
    for name, split in raw.named_splits().items():
        inputs = {
            key: x
            if x.is_ready
            else replace(x, array=as_numbers(channels_first(x.array, x.place, input_shapes), x.place))
            for key, x in split.inputs.items()
        }
        first = next(iter(inputs.values()))
        for other in (*inputs.values(), *split.targets.values()):
            if other.array.shape[:1] != first.array.shape[:1]:
                count = len(other.array) if other.array.ndim else 1
                raise DataError(f"{first.place} has {len(first.array):,} samples, but {other.place} has {count:,}.")
        targets = {key: _as_targets(y) for key, y in split.targets.items()}
        if len(first.array):
            parts[name] = NamedSplit(inputs, targets, split.origins)
    if not parts:
        raise DataError(f"{raw.place}: it holds no samples.")
    if "train" not in parts:
        parts = {"train": parts.pop(next(iter(parts))), **parts}
    for name, part in parts.items():
        _check_alike(parts["train"], part, f"{raw.place}: the {name} split")
    return parts


def joined(first: NamedSplit, second: NamedSplit) -> NamedSplit:
    def join(ours: Mapping[str, RawArray], theirs: Mapping[str, RawArray]) -> dict[str, RawArray]:
        return {
            key: replace(
                part,
                array=np.concatenate([part.array, theirs[key].array]),
                place=f"{part.place} then {theirs[key].place}",
            )
            for key, part in ours.items()
        }

    return NamedSplit(join(first.inputs, second.inputs), join(first.targets, second.targets))


def _as_targets(y: RawArray) -> RawArray:
    if y.array.dtype.kind not in "biufUS" or 0 in y.array.shape[1:]:
        raise DataError(f"{y.place}: each sample's target must be numbers or text.")
    return replace(y, array=y.array.reshape(-1)) if y.array.size == len(y.array) else y


def _check_alike(first: NamedSplit, other: NamedSplit, place: str) -> None:
    sides = (
        ("inputs", first.inputs, other.inputs, _sample_form),
        ("targets", first.targets, other.targets, _target_form),
    )
    for what, ours, theirs, form in sides:
        if ours.keys() != theirs.keys():
            has, needs = (list_some(list(names)) or "none" for names in (theirs, ours))
            raise DataError(f"{place} must have the training split's {what} ({needs}), but has {has}.")
        for key, here in ours.items():
            if form(here.array) != form(theirs[key].array):
                raise DataError(
                    f"{here.place} holds {form(here.array)}, but {theirs[key].place} holds {form(theirs[key].array)}. "
                    "Save them in the same form."
                )


def _sample_form(x: Array) -> str:
    return f"{'8-bit ' if x.dtype == np.uint8 else ''}samples of {format_shape(x.shape[1:])}"


def _target_form(y: Array) -> str:
    if y.dtype.kind in "US":
        return "text"
    return f"{'8-bit ' if y.dtype == np.uint8 and y.ndim > 2 else ''}targets of {format_shape(y.shape[1:])}"
