"""What an exported network takes and gives, and the arithmetic between that and its layers."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from layerloom.core.arrays import Array, Shape
from layerloom.core.data.encoding import Feature
from layerloom.core.data.media.formats import SoundFormat
from layerloom.core.data.media.mel import log_mel
from layerloom.core.data.schema import InputSchema, Scaling, Schema
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.data_fit import bind, bind_targets
from layerloom.core.program.boxes.objective import BoxObjective
from layerloom.core.program.values import Value

BOX_COLUMNS = ("x1", "y1", "x2", "y2", "confidence", "class")
NO_BOX = (0, 0, 0, 0, 0, -1)


@dataclass(frozen=True, eq=False)
class Columns:
    """How a table's columns become a network's values. Each array has an entry for each value.

    Value k reads the cell c of column `source[k]`. Where `category[k]` is 0 or more, it is 1 if c equals that, and
    else 0. Elsewhere it is c − `origin[k]`, or `fill[k]` if c is NaN.
    """

    source: Array
    category: Array
    origin: Array
    fill: Array


@dataclass(frozen=True, eq=False)
class ExportedInput:
    """Raw values of `shape` go through the log-mel step (`sound`) or the `columns`, which gives `part.shape`.

    Then come `scaling`, and a reshape for each of the input `layers` (ids) that is fed.
    """

    name: str
    part: InputSchema
    layers: tuple[str, ...]

    @property
    def sound(self) -> SoundFormat | None:
        return self.part.media if isinstance(self.part.media, SoundFormat) else None

    @property
    def axis(self) -> int:
        """The axis of a sample, from 0, along which the columns and the scaling's numbers lie."""
        return self.part.scaling.axis % len(self.part.shape)

    @property
    def shape(self) -> Shape:
        if self.sound:
            return (self.sound.length,)
        shape = list(self.part.shape)
        shape[self.axis] = len(self.part.features) or shape[self.axis]
        return tuple(shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def columns(self) -> Columns | None:
        if not self.part.features:
            return None
        slots = [(place, feature, slot) for place, feature in self._features for slot in range(feature.size)]
        origin = np.array([feature.origin for _, feature, _ in slots], np.float32)
        return Columns(
            np.array([place for place, _, _ in slots]),
            np.array([slot if feature.kind == "category" else -1 for _, feature, slot in slots]),
            origin,
            (np.array([feature.fill for _, feature, _ in slots]) - origin).astype(np.float32),
        )

    @cached_property
    def scaling(self) -> Scaling:
        """The part's own, but that it makes up for what the columns' origins lose as float32."""
        scaling, lost = self.part.scaling, self._lost_origins
        if not lost.any():
            return scaling
        return Scaling(scaling.scale, tuple((scaling.offset - lost * scaling.scale).tolist()), scaling.axis)

    def for_engine(self, raw: Array) -> Array:
        """A batch as the export takes it, turned into one as `Model.predict` does."""
        if self.sound:
            return log_mel(raw, self.sound).reshape(len(raw), *self.part.shape)
        if not (columns := self.columns):
            return raw
        cells = np.moveaxis(raw, self.axis + 1, -1)[..., columns.source].astype(np.float64)
        numbers = np.where(np.isnan(cells), columns.fill, cells - columns.origin) - self._lost_origins
        values = np.where(columns.category < 0, numbers, cells == columns.category)
        return np.ascontiguousarray(np.moveaxis(values, -1, self.axis + 1), np.float32)

    def from_data(self, batch: Array) -> Array:
        """A batch of a data set's samples as the export takes them. A sound can't be had back from its spectrogram."""
        assert not self.sound
        batch = np.asarray(batch, np.float32).reshape(len(batch), *self.part.shape)
        if not (columns := self.columns):
            return batch
        values, cells = np.moveaxis(batch, self.axis + 1, -1).astype(np.float64), []
        for place, feature in self._features:
            own = values[..., columns.source == place]
            is_category = feature.kind == "category"
            cells.append(np.where(own.any(-1), own.argmax(-1), -1) if is_category else own[..., 0] + feature.origin)
        return np.stack(cells, self.axis + 1).astype(np.float32)

    @property
    def _features(self) -> list[tuple[int, Feature]]:
        return list(enumerate(self.part.features))

    @property
    def _lost_origins(self) -> Array:
        origins = np.array([feature.origin for feature in self.part.features for _ in range(feature.size)], np.float64)
        return np.asarray(origins - origins.astype(np.float32))


@dataclass(frozen=True, eq=False)
class ExportedOutput:
    """The export gives (`value` − offset) / scale, with `scaling` spread over `target_shape`, in `value`'s shape.

    A detector's gives its `boxes` instead, in rows of `BOX_COLUMNS`, best first. Spare rows are `NO_BOX`.
    """

    name: str
    layer: str
    value: Value
    target: str | None
    classes: tuple[str, ...] | None
    scaling: Scaling
    target_shape: Shape
    boxes: BoxObjective | None = None

    @property
    def shape(self) -> Shape:
        if self.boxes is None:
            return self.value.shape
        candidates, most = self.value.shape[0], self.boxes.most
        return most if 0 < most < candidates else candidates, len(NO_BOX)

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True, eq=False)
class Signature:
    """`schema` is the project's, or a bare one for a network that has never had data."""

    inputs: tuple[ExportedInput, ...]
    outputs: tuple[ExportedOutput, ...]
    schema: Schema

    @property
    def window(self) -> tuple[int, int] | None:
        """Its rows and its step, if the input is a window of a log."""
        table = self.schema.table
        return (table.window, table.stride) if table and table.window and table.stride else None


def signature_of(analysis: Analysis) -> Signature:
    """The network must have no errors."""
    program = analysis.program()
    bare = tuple(InputSchema(node.name, program.inputs[node.id].shape) for node in analysis.inputs)
    schema = analysis.schema or Schema(bare, ())
    bound, inputs = bind(analysis.inputs, schema.inputs), []
    for part in schema.inputs:
        if nodes := [node for node in analysis.inputs if bound[node.id] is part]:
            inputs.append(ExportedInput(nodes[0].name, part, tuple(node.id for node in nodes)))
    targets, outputs = bind_targets(analysis.inputs, analysis.outputs, schema), []
    for node, objective in zip(analysis.outputs, program.objectives, strict=True):
        value, target = objective.prediction, targets.get(node.id)
        name, classes = (target.name, target.classes) if target else (None, None)
        if isinstance(objective, BoxObjective):
            classes = target.boxes.classes if target and target.boxes and objective.classes else None
            outputs.append(ExportedOutput(node.name, node.id, value, name, classes, Scaling(), value.shape, objective))
        elif target and not classes and math.prod(target.shape) == value.size:
            outputs.append(ExportedOutput(node.name, node.id, value, name, None, target.scaling, target.shape))
        else:
            outputs.append(ExportedOutput(node.name, node.id, value, name, classes, Scaling(), value.shape))
    return Signature(tuple(inputs), tuple(outputs), schema)


def is_scaled(scaling: Scaling) -> bool:
    return any(scale != 1 for scale in scaling.scale) or any(scaling.offset)


def scaling_arrays(scaling: Scaling, shape: Shape) -> tuple[Array, Array]:
    """The scale and the offset as small float32 arrays that broadcast to a sample of `shape`."""
    along = (-1,) if scaling.axis else (-1,) + (1,) * (len(shape) - 1)
    scale, offset = (np.array(part, np.float32) for part in (scaling.scale, scaling.offset))
    return scale.reshape(along if scale.size > 1 else ()), offset.reshape(along if offset.size > 1 else ())
