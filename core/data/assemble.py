"""From raw arrays to a data set: usable samples, targets, splits and scaling."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias, get_args

import numpy as np

from layerloom.core.arrays import Array, Shape
from layerloom.core.data.aligning import aligned_splits, joined
from layerloom.core.data.audit import class_problems, list_some, usable_rows
from layerloom.core.data.dataset import DataProblem, Dataset, Split
from layerloom.core.data.errors import DataError
from layerloom.core.data.fitting import fit_input, fit_target
from layerloom.core.data.labels import encode_labels, guess_task, is_whole_column
from layerloom.core.data.layout import as_numbers, channels_first
from layerloom.core.data.precision import precision_problems
from layerloom.core.data.raw import NamedSplit, RawData, SplitName
from layerloom.core.data.schema import Schema, Task
from layerloom.core.data.splitting import split_rows
from layerloom.core.errors import SettingError

# One task for all targets, or some of them by name. What is not given is guessed.
Tasks: TypeAlias = Task | Mapping[str, Task] | None


def assemble(
    raw: RawData, validation: float, task: Tasks, input_shapes: Sequence[Shape], *, for_training: bool = True
) -> Dataset:
    if not 0 <= validation < 1:
        raise SettingError(f"Validation must be a fraction of at least 0 and below 1, not {validation}.")
    if raw.sequence and (1, *raw.sequence) not in input_shapes:
        input_shapes = [*input_shapes, raw.sequence]
    parts = aligned_splits(raw, input_shapes)
    if validation == 0 and "validation" in parts:
        parts["train"] = joined(parts["train"], parts.pop("validation"))
    sources = parts["train"].targets
    tasks = _tasks_by_name(task, list(sources))
    rows, problems = {}, list(raw.problems)
    for name, part in parts.items():
        rows[name], skipped = usable_rows(part)
        problems += skipped
    if not len(rows["train"]):
        raise DataError(f"{raw.place}: no sample is usable. Each has a value that is NaN, infinite or blank.")
    first = raw.named_splits().get("train") or next(iter(raw.named_splits().values()))
    problems += [problem for x in first.inputs.values() for problem in precision_problems(x)]

    targets: dict[str, Array] = {}
    classes: dict[str, tuple[str, ...]] = {}
    for key, source in sources.items():
        y = np.concatenate([part.targets[key].array[rows[name]] for name, part in parts.items()])
        names = source.class_names
        if (tasks.get(key) or ("classification" if names else guess_task(y))) == "classification":
            targets[key], classes[key] = encode_labels(y, source.place, names)
            continue
        targets[key] = _amounts(y, source.place, input_shapes)
        problems += precision_problems(source)
        if key not in tasks and is_whole_column(y):
            advice = "These whole numbers are taken as amounts. If they are classes, set the task to classification."
            problems.append(DataProblem(source.place, advice))

    splits = _with_targets(parts, rows, targets)
    train = splits["train"]
    if "validation" not in splits:
        kept, held_out = split_rows(train.rows, validation, train.targets[next(iter(classes))] if classes else None)
        if len(held_out):
            train, splits["validation"] = replace(train, rows=kept), replace(train, rows=held_out)
    schema = Schema(
        tuple(fit_input(key, x, train.rows) for key, x in train.inputs.items()),
        tuple(fit_target(key, y, train.rows, classes.get(key)) for key, y in train.targets.items()),
    )
    for target in schema.targets if for_training else ():
        problems += class_problems(sources[target.name].place, target, train)
    return Dataset(schema, train, splits.get("validation"), splits.get("test"), problems=tuple(problems))


def _tasks_by_name(task: Tasks, names: Sequence[str]) -> Mapping[str, Task]:
    tasks = {} if task is None else task if isinstance(task, Mapping) else dict.fromkeys(names, task)
    for name, chosen in tasks.items():
        if chosen not in get_args(Task):
            raise SettingError(f"The task must be {' or '.join(get_args(Task))}, not “{chosen}”.")
        if name not in names:
            raise SettingError(f"A task is given for “{name}”, but the targets are {list_some(names) or 'none'}.")
    return tasks


def _amounts(y: Array, place: str, input_shapes: Sequence[Shape]) -> Array:
    """A target that is shaped like an input, as a denoiser's is, is laid out as that is."""
    y = channels_first(y, place, input_shapes)
    # Only a picture is 8-bit data; a count that happens to fit in a byte is scaled like any other number.
    return as_numbers(y.astype(np.float32) if y.ndim == 2 and y.dtype.kind == "u" else y, place)


def _with_targets(
    parts: Mapping[SplitName, NamedSplit], rows: Mapping[SplitName, Array], targets: Mapping[str, Array]
) -> dict[SplitName, Split]:
    """`targets` holds those of the usable rows, split after split. Skipped samples stay, so rows keep their numbers."""
    splits, taken = {}, 0
    for name, part in parts.items():
        inputs = {key: x.array for key, x in part.inputs.items()}
        own = {key: np.zeros((len(part.targets[key].array), *y.shape[1:]), y.dtype) for key, y in targets.items()}
        for key, y in own.items():
            y[rows[name]] = targets[key][taken : taken + len(rows[name])]
        taken += len(rows[name])
        if len(rows[name]):
            splits[name] = Split(inputs, own, rows[name])
    return splits
