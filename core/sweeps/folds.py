"""A data set for each fold, with its preprocessing fitted on that fold's training samples. The test split is unused."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.boxes.classes import rarest_classes
from layerloom.core.data.dataset import Dataset, Origins, Split
from layerloom.core.data.duplicates import digests_of_copies
from layerloom.core.data.fitting import fit_raw_input, fit_target
from layerloom.core.data.loading import load_recipe
from layerloom.core.data.raw import RawArray
from layerloom.core.data.schema import InputSchema, Scaling
from layerloom.core.errors import LayerloomError
from layerloom.core.graph.analysis import analyse
from layerloom.core.project import Project
from layerloom.core.sweeps.dividing import Pool, divide
from layerloom.core.transfer.kept_scaling import with_kept_scaling
from layerloom.core.transfer.prefix import cut_after_frozen


class Folds:
    """With a `count` of 0 there is only fold 0, which is the data's own split."""

    def __init__(self, project: Project, data: Dataset, count: int) -> None:
        self._project, self._data = project, data
        self._made = {0: replace(data, test=None, table=None, problems=())}
        self.notes: tuple[str, ...] = ()
        self.has_cached_prefix = _has_cached_prefix(project, data)
        if not count:
            if data.validation is None:
                raise LayerloomError(
                    "Trials are judged on validation data, and there is none. Set a share aside, or use folds."
                )
            return
        self._all = _pooled(data)
        self._division = divide(_pool(data, self._all), count, data.recipe.split_seed if data.recipe else 0)
        self.notes = (*self._division.notes, *["The test split is left alone."] * (data.test is not None))

    def data(self, fold: int) -> Dataset:
        """It may read a table again. Folds share all the arrays that they can."""
        if fold not in self._made:
            self._made[fold] = with_kept_scaling(self._project, self._make(*self._division.folds[fold - 1]))
        return self._made[fold]

    def _make(self, train: Array, validation: Array) -> Dataset:
        schema, arrays, inputs = self._data.schema, dict(self._all.inputs), []
        for part in schema.inputs:
            if part.features:
                part, arrays[part.name] = self._columns(part, train, validation)
            # If each fold scaled its pictures a little differently, each would take them all through the prefix.
            elif not (part.media and self.has_cached_prefix):
                part = fit_raw_input(part.name, RawArray(arrays[part.name], "", media=part.media), train)
            inputs.append(part)
        targets = tuple(
            part if part.classes or part.boxes else fit_target(part.name, self._all.targets[part.name], train, None)
            for part in schema.targets
        )
        split = replace(self._all, inputs=arrays, rows=train)
        schema = replace(schema, inputs=tuple(inputs), targets=targets)
        return Dataset(schema, split, replace(split, rows=validation), recipe=self._data.recipe)

    def _columns(self, part: InputSchema, train: Array, validation: Array) -> tuple[InputSchema, Array]:
        """Numbers and dates get the fold's own filling and scaling. The categories stay: they fix the input's size."""
        recipe = self._data.recipe
        assert recipe is not None
        again = load_recipe(recipe, input_shapes=[part.shape], rows={"train": train, "validation": validation})
        if again.recipe is None or again.recipe.fingerprint != recipe.fingerprint:
            raise LayerloomError(f"{recipe.source}: it has changed since the sweep began.")
        fitted = next(each for each in again.schema.inputs if each.name == part.name)
        if [each.column for each in fitted.features] != [each.column for each in part.features]:
            raise LayerloomError(f"{recipe.source}: its columns are no longer read as the network needs them.")
        array = np.array(self._all.inputs[part.name])
        ours, theirs = (
            np.moveaxis(each, -1 if scaling.axis else 1, 0)
            for each, scaling in ((array, part.scaling), (again.train.inputs[part.name], fitted.scaling))
        )
        features = list(part.features)
        # An imported model's scaling is one number for all the columns.
        scale, offset = (
            np.broadcast_to(each, len(ours)).tolist() for each in (part.scaling.scale, part.scaling.offset)
        )
        here = there = 0
        for place, (old, new) in enumerate(zip(part.features, fitted.features, strict=True)):
            if old.kind != "category":
                features[place], ours[here] = new, theirs[there]
                scale[here], offset[here] = fitted.scaling.scale[there], fitted.scaling.offset[there]
            here, there = here + old.size, there + new.size
        scaling = Scaling(tuple(scale), tuple(offset), part.scaling.axis)
        return replace(part, features=tuple(features), scaling=scaling), array


def _has_cached_prefix(project: Project, data: Dataset) -> bool:
    analysis = analyse(project.graph, data.schema)
    return not (analysis.errors or project.training.make_augmentation()) and bool(cut_after_frozen(analysis.program()))


def _pool(data: Dataset, samples: Split) -> Pool:
    table, origins = data.schema.table, samples.origins
    if origins.digests is None and (origins.groups is not None or origins.times is None):
        origins = replace(origins, digests=digests_of_copies(data.schema, samples))
    pool = Pool(samples.rows, origins, times=origins.times)
    if table:
        pool = replace(pool, window=table.window, group_column=table.group)
    for part in sorted(data.schema.targets, key=lambda part: not (part.classes or part.boxes)):
        y = samples.targets[part.name]
        if part.classes or part.boxes:
            return replace(pool, labels=rarest_classes(y, len(part.boxes.classes)) if part.boxes else y)
        if y[0].size == 1:
            return replace(pool, amounts=y.reshape(-1))
    return pool


def _pooled(data: Dataset) -> Split:
    """The training and validation samples together. They are copied only if they came from different files."""
    train, validation = data.train, data.validation
    if validation is None:
        return train
    if all(np.may_share_memory(array, validation.inputs[name]) for name, array in train.inputs.items()):
        return replace(train, rows=np.union1d(train.rows, validation.rows))

    def joined(first: Mapping[str, Array], second: Mapping[str, Array]) -> dict[str, Array]:
        return {name: np.concatenate([first[name], second[name]]) for name in first}

    origins: dict[str, Any] = {}
    for name in ("groups", "digests", "sizes", "ignored"):
        first, second = getattr(train.origins, name), getattr(validation.origins, name)
        if first is not None and second is not None and first.shape[1:] == second.shape[1:]:
            origins[name] = np.concatenate([first, second])
    rows = np.concatenate([train.rows, validation.rows + len(next(iter(train.inputs.values())))])
    inputs, targets = joined(train.inputs, validation.inputs), joined(train.targets, validation.targets)
    return Split(inputs, targets, rows, Origins(**origins))
