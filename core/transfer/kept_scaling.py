"""Data for a network whose weights came from elsewhere, and so expect the scaling that they had there."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.conform import conform
from layerloom.core.data.dataset import Dataset, Split
from layerloom.core.data.media.wanted import as_stored
from layerloom.core.data.schema import InputSchema, Part, Scaling, Schema, TargetSchema, in_order_of
from layerloom.core.graph.analysis import analyse
from layerloom.core.graph.data_fit import bind_targets
from layerloom.core.layers.ends import Output
from layerloom.core.project import Project


def with_kept_scaling(project: Project, data: Dataset) -> Dataset:
    """The data as it is, unless the project keeps its scaling. No sample is copied."""
    if not project.keeps_scaling:
        return data
    data = _in_the_outputs_terms(project, data)
    kept, schema = project.schema, data.schema
    inputs = _partners(schema.inputs, kept.inputs if kept else ())
    targets = _partners(schema.targets, kept.targets if kept else ())
    schema = replace(
        schema,
        inputs=tuple(_kept_input(part, inputs.get(part.name)) for part in schema.inputs),
        targets=tuple(_kept_target(part, targets.get(part.name), data) for part in schema.targets),
    )
    return data if schema == data.schema else replace(data, schema=schema)


def schema_to_read_by(project: Project, schema: Schema | None) -> Schema | None:
    """A single probability's target was kept as a number, but other data may name its two classes in words."""
    ends = [node.layer for node in project.graph.nodes if isinstance(node.layer, Output)]
    if not (project.keeps_scaling and schema and [end.loss for end in ends] == ["binary-cross-entropy"]):
        return schema
    return replace(schema, targets=()) if [target.shape for target in schema.targets] == [(1,)] else schema


def _partners(parts: Sequence[Part], kept: Sequence[Part]) -> dict[str, Part]:
    names = [part.name for part in parts]
    return dict(zip(names, in_order_of(names, kept), strict=False))


def _kept_input(part: InputSchema, kept: InputSchema | None) -> InputSchema:
    """Arrays that would have been scaled don't run from 0 to 1, so neither may the pictures that are predicted for."""
    scaled = _scaled(part, _input_scaling(part, kept))
    is_raw = scaled.scaling == Scaling() != part.scaling
    return as_stored(scaled) if is_raw and not (part.media or part.features) else scaled


def _kept_target(part: TargetSchema, kept: TargetSchema | None, data: Dataset) -> TargetSchema:
    """Left unscaled, an 8-bit mask of 0 and 1 still suits binary cross-entropy."""
    scaled = _scaled(part, _scaling(part, kept))
    if scaled is part or scaled.scaling != Scaling():
        return scaled
    values = data.train.targets[part.name]
    return replace(scaled, beyond_unit=not 0 <= values.min() <= values.max() <= 1)


def _scaled(part: Part, scaling: Scaling) -> Part:
    is_labels = isinstance(part, TargetSchema) and (part.classes or part.boxes)
    return part if is_labels or scaling == part.scaling else replace(part, scaling=scaling, beyond_unit=True)


def _scaling(part: Part, kept: Part | None) -> Scaling:
    """Data of another shape, which the network can't take anyway, is left unscaled."""
    if kept is None or not {len(kept.scaling.scale), len(kept.scaling.offset)} <= {1, part.shape[kept.scaling.axis]}:
        return Scaling()
    return kept.scaling


def _input_scaling(part: InputSchema, kept: InputSchema | None) -> Scaling:
    """A table's numbers are stored less an origin, which differs from one table to the next."""
    scaling = _scaling(part, kept)
    if not part.features:
        return scaling
    moved = _origins(part)
    if kept and len(_origins(kept)) == len(moved):
        moved = moved - _origins(kept)
    offset = tuple((scaling.offset + moved * scaling.scale).tolist()) if moved.any() else scaling.offset
    return Scaling(scaling.scale, offset, part.scaling.axis)


def _origins(part: InputSchema) -> Array:
    return np.array([feature.origin for feature in part.features for _ in range(feature.size)])


def _in_the_outputs_terms(project: Project, data: Dataset) -> Dataset:
    """Labels mean what they do in other programs, where the network says how many classes there are."""
    if not any(target.classes for target in data.schema.targets):
        return data
    analysis = analyse(project.graph)
    sizes = {each.layer: each.prediction.size for each in analysis.lowered.objectives}
    for key, target in bind_targets(analysis.inputs, analysis.outputs, data.schema).items():
        if key not in sizes or not target.classes or target not in data.schema.targets:
            continue
        size, count = sizes[key], len(target.classes)
        numbers = [
            int(name) for name in target.classes if name.isdecimal() and len(name) < 8 and name == str(int(name))
        ]
        if size == 1 and count == 2:
            data = _as_numbers(data, target, [0, 1])
        elif size == 1 and len(numbers) == count:
            data = _as_numbers(data, target, numbers)
        elif len(numbers) == count < size and max(numbers) < size:
            whole = replace(target, shape=(size,), classes=tuple(map(str, range(size))))
            if (project.schema and project.schema.classes) in (None, whole.classes):
                data = conform(data, _with_target(data.schema, whole))
    return data


def _as_numbers(data: Dataset, target: TargetSchema, by_class: Sequence[int]) -> Dataset:
    """A single output aims at 0 or 1 for two classes, and at the labels themselves if they are whole numbers."""
    name, numbers = target.name, np.array(by_class, np.float32)

    def convert(split: Split) -> Split:
        return replace(split, targets={**split.targets, name: numbers[split.targets[name]].reshape(-1, 1)})

    validation, test = (None if split is None else convert(split) for split in (data.validation, data.test))
    schema = _with_target(data.schema, TargetSchema(name, (1,), beyond_unit=max(by_class) > 1))
    return replace(data, schema=schema, train=convert(data.train), validation=validation, test=test)


def _with_target(schema: Schema, new: TargetSchema) -> Schema:
    return replace(schema, targets=tuple(new if each.name == new.name else each for each in schema.targets))
