"""From raw arrays to a data set: usable samples, targets, splits and scaling."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias, get_args

import numpy as np

from layerloom.core.arrays import Array, Shape
from layerloom.core.data.aligning import aligned_splits, joined
from layerloom.core.data.audit import class_problems, group_problems, lookalike_problems, merged_problems, usable_rows
from layerloom.core.data.boxes.classes import box_class_problems, rarest_classes
from layerloom.core.data.dataset import DataProblem, Dataset, Split
from layerloom.core.data.duplicates import duplicate_problems
from layerloom.core.data.errors import DataError
from layerloom.core.data.fitting import fit_raw_input, fit_target
from layerloom.core.data.labels import encode_labels, guess_task, is_whole_column
from layerloom.core.data.layout import as_numbers, channels_first
from layerloom.core.data.precision import precision_problems
from layerloom.core.data.raw import NamedSplit, RawArray, RawData, Request, SplitName
from layerloom.core.data.schema import Schema, TargetSchema, Task
from layerloom.core.data.spellings import Names, merge_spellings
from layerloom.core.data.splitting import set_aside
from layerloom.core.errors import SettingError
from layerloom.core.wording import list_some

# One task for all targets, or some of them by name. What is not given is guessed.
Tasks: TypeAlias = Task | Mapping[str, Task] | None


def assemble(raw: RawData, request: Request, task: Tasks, *, for_training: bool = True) -> Dataset:
    recipe, input_shapes = request.recipe, request.input_shapes
    if raw.sequence and (1, *raw.sequence) not in input_shapes:
        input_shapes = [*input_shapes, raw.sequence]
    parts = aligned_splits(raw, input_shapes)
    if recipe.validation == 0 and "validation" in parts:
        parts["train"] = joined(parts["train"], parts.pop("validation"))
    sources = parts["train"].targets
    rows, problems, notes = {}, list(raw.problems), list(raw.notes)
    for name, part in parts.items():
        rows[name], skipped = usable_rows(part, None if raw.rows is None else np.concatenate(list(raw.rows.values())))
        problems += skipped
    if not len(rows["train"]):
        raise DataError(f"{raw.place}: no sample is usable. Each has a value that is NaN, infinite or blank.")
    first = raw.named_splits().get("train") or next(iter(raw.named_splits().values()))
    problems += [problem for x in first.inputs.values() for problem in precision_problems(x)]

    targets: dict[str, Array] = {}
    classes: dict[str, tuple[str, ...]] = {}
    tasks, origins = _tasks_by_name(task, list(sources)), parts["train"].origins
    for key, source in sources.items():
        y = np.concatenate([part.targets[key].array[rows[name]] for name, part in parts.items()])
        guess = "classification" if source.class_names else "regression" if source.amounts else None
        _check_task(tasks.get(key), source)
        if source.boxes:
            targets[key] = y
        elif (tasks.get(key) or guess or guess_task(y)) == "regression":
            targets[key] = _amounts(y, source.place, input_shapes)
            problems += precision_problems(source)
            if key not in tasks and is_whole_column(y):
                advice = (
                    "These whole numbers are taken as amounts. If they are classes, set the task to classification."
                )
                problems.append(DataProblem(source.place, advice, setting="task"))
        elif origins.files and y.dtype.kind == "U":
            names = _folder_names(source.array, rows["train"], recipe.match_case)
            targets[key], classes[key] = names.codes[rows["train"]], names.names
            problems += merged_problems(source.place, names, origins)
        else:
            targets[key], classes[key] = encode_labels(y, source.place, source.class_names)
            problems += () if source.class_names else lookalike_problems(source.place, classes[key])

    splits = _carved(_with_targets(parts, rows, targets), raw, recipe.validation)
    train = splits["train"]
    if "validation" not in splits and recipe.validation and raw.table is None:
        aside = set_aside(train.rows, recipe, _strata(train, sources, classes), origins, raw.place)
        problems += aside.problems
        if len(aside.validation):
            train, splits["validation"] = replace(train, rows=aside.train), replace(train, rows=aside.validation)
            notes.append(aside.note)
    schema = Schema(
        tuple(fit_raw_input(key, x, train.rows) for key, x in parts["train"].inputs.items()),
        tuple(
            TargetSchema(key, y.shape[1:], boxes=boxes)
            if (boxes := sources[key].boxes)
            else fit_target(key, y, train.rows, classes.get(key))
            for key, y in train.targets.items()
        ),
        raw.layout,
    )
    data = Dataset(schema, train, splits.get("validation"), splits.get("test"), table=raw.table, notes=tuple(notes))
    if for_training:
        for target in schema.targets:
            problems += class_problems(sources[target.name].place, target, data.splits)
            problems += box_class_problems(raw.place, target, data.splits)
        problems += [*group_problems(raw.place, data.splits), *duplicate_problems(raw.place, schema, data.splits)]
    return replace(data, problems=tuple(problems))


def _check_task(task: Task | None, target: RawArray) -> None:
    if task == "detection" and not target.boxes:
        raise SettingError(f"{target.place}: detection needs pictures with boxes, in Pascal VOC, YOLO or COCO files.")
    if task not in (None, "detection") and target.boxes:
        raise SettingError(
            f"{target.place}: its pictures are labelled with boxes, which are for detection, not {task}."
        )


def _strata(train: Split, sources: Mapping[str, RawArray], classes: Mapping[str, tuple[str, ...]]) -> Array | None:
    """The labels that must each give their share to validation."""
    for key, source in sources.items():
        if source.boxes:
            return rarest_classes(train.targets[key], len(source.boxes.classes))
    return train.targets[next(iter(classes))] if classes else None


def _folder_names(labels: Array, rows: Array, match_case: bool) -> Names:
    spellings, used = np.unique(labels[rows], return_inverse=True)
    codes = np.full(len(labels), -1)
    codes[rows] = used
    return merge_spellings(codes, spellings.tolist(), match_case)


def _carved(splits: dict[SplitName, Split], raw: RawData, validation: float) -> dict[SplitName, Split]:
    """Divides the usable samples as the reader said, if it handed them over together."""
    if raw.rows is None:
        return splits
    pool, given = splits["train"], dict(raw.rows)
    if validation == 0 and "validation" in given:
        given["train"] = np.union1d(given["train"], given.pop("validation"))
    usable = np.zeros(len(next(iter(pool.inputs.values()))), bool)
    usable[pool.rows] = True
    carved = {name: replace(pool, rows=rows[usable[rows]]) for name, rows in given.items() if usable[rows].any()}
    if "train" not in carved:
        raise DataError(f"{raw.place}: no sample of the training split is usable.")
    return carved


def _tasks_by_name(task: Tasks, names: Sequence[str]) -> Mapping[str, Task]:
    tasks = {} if task is None else task if isinstance(task, Mapping) else dict.fromkeys(names, task)
    for name, chosen in tasks.items():
        if chosen not in get_args(Task):
            raise SettingError(f"The task must be classification, regression or detection, not “{chosen}”.")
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
            splits[name] = Split(inputs, own, rows[name], part.origins)
    return splits
