"""Data for a network whose weights came from elsewhere, and so expect the scaling that they had there."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import Dataset, Split
from layerloom.core.data.media.wanted import as_stored
from layerloom.core.data.schema import InputSchema, Part, Scaling, Schema, TargetSchema, in_order_of
from layerloom.core.graph.analysis import analyse
from layerloom.core.layers.ends import Output
from layerloom.core.project import Project


def with_kept_scaling(project: Project, data: Dataset) -> Dataset:
    """The data as it is, unless the project keeps its scaling. No sample is copied."""
    if not project.keeps_scaling:
        return data
    data = _with_yes_or_no(project, data)
    kept, schema = project.schema, data.schema
    inputs = _partners(schema.inputs, kept.inputs if kept else ())
    targets = _partners(schema.targets, kept.targets if kept else ())
    schema = replace(
        schema,
        inputs=tuple(_kept_input(part, inputs.get(part.name)) for part in schema.inputs),
        targets=tuple(_scaled(part, _scaling(part, targets.get(part.name))) for part in schema.targets),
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


def _with_yes_or_no(project: Project, data: Dataset) -> Dataset:
    """Other programs tell two classes apart with a single output, which then aims at 0 or 1."""
    targets = data.schema.targets
    if [len(target.classes or ()) for target in targets] != [2]:
        return data
    if [each.prediction.size for each in analyse(project.graph).lowered.objectives] != [1]:
        return data
    name = targets[0].name

    def convert(split: Split) -> Split:
        return replace(split, targets={name: split.targets[name].astype(np.float32).reshape(-1, 1)})

    validation, test = (None if split is None else convert(split) for split in (data.validation, data.test))
    schema = replace(data.schema, targets=(TargetSchema(name, (1,)),))
    return replace(data, schema=schema, train=convert(data.train), validation=validation, test=test)
