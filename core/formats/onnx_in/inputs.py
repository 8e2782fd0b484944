"""A model's inputs, and the shape of one sample of each."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import onnx

from layerloom.core.arrays import Array, Shape, format_shape
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.onnx_in.flow import Batch, Flow
from layerloom.core.formats.onnx_in.geometry import RESHAPING
from layerloom.core.formats.onnx_in.nodes import label_of, needed_nodes
from layerloom.core.formats.onnx_in.protos import FLOATS, NUMBER_TYPES, text
from layerloom.core.formats.onnx_in.refusals import ImportRefusedError, Refusal, ShapeNeededError, fills, open_shape
from layerloom.core.formats.onnx_in.steps import MOST_VALUES, add
from layerloom.core.formats.onnx_in.walk import is_known, lacking_operators
from layerloom.core.layers.ends import Input
from layerloom.core.settings import MOST_AXES

_LARGEST_BATCH = 1 << 20


@dataclass(frozen=True)
class Inlet:
    """`shape` is a sample's, in the file's order. `is_open` says that the file takes any number of `samples`."""

    name: str
    shape: Shape
    element_type: int
    batch_axis: int
    samples: int
    is_open: bool
    channels_last: bool = False
    is_batched: bool = True

    @property
    def order(self) -> list[int]:
        """The file's axes in the input layer's order."""
        axes = [axis for axis in range(len(self.shape) + 1) if axis != self.batch_axis]
        return [axes[-1], *axes[:-1]] if self.channels_last else axes

    def flow(self) -> Flow:
        lengths = [*self.shape[: self.batch_axis], 1, *self.shape[self.batch_axis :]]
        tap = add(Input(tuple(lengths[axis] for axis in self.order) or (1,)))
        tap.step.scope = ""
        batch = Batch(self.batch_axis, self.samples) if self.samples > 1 else None
        flow = Flow.over(tap, lengths, [self.order], batch)
        return flow if self.is_batched else flow.reshaped(self.shape)

    def for_layer(self, batch: Array) -> Array:
        """A batch as the file takes it, turned into one for the input layer."""
        moved = batch.transpose(self.batch_axis, *self.order)
        return np.ascontiguousarray(moved if self.shape else moved[:, None], np.float32)


def inlets_of(model: onnx.ModelProto, given: Mapping[str, Shape], place: str, batch_axis: int) -> list[Inlet]:
    """`given` has samples' shapes by their inputs' names. The name "" stands for the first input."""
    graph = model.graph
    weights = {tensor.name for tensor in graph.initializer}
    inputs = [each for each in graph.input if each.name not in weights]
    if not inputs:
        raise FileError(f"{place}: it has no input, so it is not a network.")
    names = [text(each.name) for each in inputs]
    given = {name or names[0]: shape for name, shape in given.items()}
    for name in given.keys() - set(names):
        raise FileError(f"{place}: it has no input “{name}”. Its inputs are {', '.join(names)}.")
    refusals, found, open_shapes = [], [], {}
    for name, each in zip(names, inputs, strict=True):
        tensor = each.type.tensor_type
        lengths = [dim.dim_value if dim.dim_value > 0 else None for dim in tensor.shape.dim]
        if not tensor.HasField("shape") and name in given:
            lengths = [None] * (len(given[name]) + 1)
        if reason := _objection(each, lengths, batch_axis):
            refusals.append(Refusal(name, "Input", reason))
            continue
        samples = lengths.pop(batch_axis) if lengths else None
        shape = _filled(name, lengths, given.get(name), place)
        if shape is None or not (tensor.HasField("shape") or name in given):
            open_shapes[name] = lengths
        elif math.prod(shape) > MOST_VALUES or (samples or 0) > _LARGEST_BATCH:
            refusals.append(Refusal(name, "Input", f"A sample has over {MOST_VALUES:,} values, or the batch is huge."))
        else:
            found.append((each, shape, samples))
    sizes = {samples for _, _, samples in found if samples}
    if len(sizes) > 1:
        reason = "The inputs differ in their first length, so they are not one batch of samples."
        refusals += [Refusal(text(each.name), "Input", reason) for each, _, _ in found]
    if batch_axis and any(len(shape) != 2 or shape[0] == samples for _, shape, samples in found):
        refusals.append(Refusal(names[0], "Input", "Its steps can't be told from its batch."))
    if refusals := refusals + _whole_number_refusals(graph, inputs):
        raise ImportRefusedError(place, refusals + lacking_operators(graph))
    if open_shapes:
        if lacking := lacking_operators(graph):
            raise ImportRefusedError(place, lacking)
        raise ShapeNeededError(place, open_shapes)
    batch = max(sizes, default=1)
    return [Inlet(x.name, shape, x.type.tensor_type.elem_type, batch_axis, batch, not sizes) for x, shape, _ in found]


def _objection(value: onnx.ValueInfoProto, lengths: list[int | None], batch_axis: int) -> str | None:
    tensor = value.type.tensor_type
    if not value.type.HasField("tensor_type") or tensor.elem_type not in NUMBER_TYPES:
        return "It is not an array of ordinary numbers."
    if any(dim.HasField("dim_value") and dim.dim_value == 0 for dim in tensor.shape.dim[1:]):
        return "It is empty."
    if tensor.HasField("shape") and len(lengths) <= batch_axis:
        return "It has no axis for a batch of samples."
    if len(lengths) > MOST_AXES + 1:
        return f"A sample of it has {len(lengths) - 1} axes, and a layer's at most {MOST_AXES}."
    return None


def _filled(name: str, lengths: list[int | None], given: Shape | None, place: str) -> Shape | None:
    if given is None:
        return None if None in lengths else tuple(length or 1 for length in lengths)
    if not fills(given, lengths):
        shown = open_shape(lengths)
        raise FileError(f"{place}: a sample of its input “{name}” is {shown}, and can't be {format_shape(given)}.")
    return tuple(given)


def _whole_number_refusals(graph: onnx.GraphProto, inputs: list[onnx.ValueInfoProto]) -> list[Refusal]:
    """Other numbers, such as 8-bit pixels, may only be moved until they are cast: their arithmetic differs."""
    whole = {each.name for each in inputs if each.type.tensor_type.elem_type not in FLOATS}
    refusals = []
    for node, _ in needed_nodes(graph):
        if whole.isdisjoint(node.input) or node.op_type in ("Cast", "Shape", "Size"):
            continue
        if node.op_type in (*RESHAPING, "Transpose", "Identity") and whole.isdisjoint(node.input[1:]):
            whole.update(node.output)
        elif node.op_type == "Gather" and node.input[0] not in whole:
            refusals.append(Refusal(label_of(node), "Gather", "It is an embedding, and no layer looks rows up."))
        elif is_known(node):
            reason = (
                "It takes whole numbers or float64 as they come in, and layers compute in float32. "
                "Export the model for float32, as with model.float() in PyTorch."
            )
            refusals.append(Refusal(label_of(node), text(node.op_type), reason))
    return refusals
