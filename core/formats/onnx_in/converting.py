"""From a model to steps: finding its batch axis and its inputs' shapes, walking it, and ending each output."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import onnx

from layerloom.core.arrays import Shape
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.onnx_in.calls import Allowance, Known
from layerloom.core.formats.onnx_in.flow import MIXES_SAMPLES, Flow
from layerloom.core.formats.onnx_in.folding import MEASURING
from layerloom.core.formats.onnx_in.inputs import Inlet, inlets_of
from layerloom.core.formats.onnx_in.nodes import label_of
from layerloom.core.formats.onnx_in.protos import text
from layerloom.core.formats.onnx_in.recurrent import RECURRENT
from layerloom.core.formats.onnx_in.refusals import (
    NODE_FAULTS,
    ImportRefusedError,
    Refusal,
    ShapeNeededError,
    UnsupportedError,
    require,
)
from layerloom.core.formats.onnx_in.steps import Step, Tap, add, steps_behind
from layerloom.core.formats.onnx_in.tidying import tidy
from layerloom.core.formats.onnx_in.walk import Walk
from layerloom.core.formats.records import MOST_LAYERS
from layerloom.core.graph.memory import installed_bytes
from layerloom.core.layers.activations import Activation, Identity, Sigmoid, Softmax
from layerloom.core.layers.ends import Output
from layerloom.core.layers.log_softmax import LogSoftmax
from layerloom.core.layers.shapes import Flatten, Reshape
from layerloom.core.layers.sliding import Sliding
from layerloom.core.settings import MOST_AXES

_OPEN_BATCH = 3  # any size but 1 shows where the batch goes
_SPARE_NUMBERS = 160_000_000  # as many as VGG-19's weights, which a file of a few lines can fill with one value


class _TooManyLayersError(Exception):
    pass


@dataclass(frozen=True)
class Conversion:
    """`sources` and `ends` hold the input and output layers, by their ONNX names. `batch_axes` is for the outputs."""

    inlets: Sequence[Inlet]
    sources: Mapping[str, Step]
    ends: Mapping[str, Step]
    batch_axes: Mapping[str, int | None]
    refusals: Sequence[Refusal]
    met_misfit: bool

    @property
    def steps(self) -> list[Step]:
        return steps_behind(self.ends.values())


def convert(model: onnx.ModelProto, shapes: Mapping[str, Shape], place: str) -> Conversion:
    try:
        return _converted(model, shapes, place)
    except _TooManyLayersError:
        raise FileError(f"{place}: it would need over {MOST_LAYERS:,} layers, which is the limit.") from None


def _converted(model: onnx.ModelProto, shapes: Mapping[str, Shape], place: str) -> Conversion:
    found = _with_batch_axis(model, shapes, place)
    if found.refusals:
        raise ImportRefusedError(place, found.refusals)
    turned = [replace(each, channels_last=_is_channels_last(found, each)) for each in found.inlets]
    if turned != found.inlets and not (again := _attempt(model, turned)).refusals:
        found = again
    if len({*found.steps, *found.sources.values()}) > MOST_LAYERS:
        raise _TooManyLayersError
    _require_any_batch(model, found, place)
    return found


def _with_batch_axis(model: onnx.ModelProto, shapes: Mapping[str, Shape], place: str) -> Conversion:
    try:
        usual = _with_batch(model, inlets_of(model, shapes, place, 0))
    except ShapeNeededError:
        if (other := _with_steps_first(model, shapes, place)) and not other.refusals:
            return other
        raise
    if usual.refusals and (other := _with_steps_first(model, shapes, place)):
        blamed = [[each for each in one.refusals if each.operator in RECURRENT] for one in (usual, other)]
        is_across = [any(each.reason == MIXES_SAMPLES for each in refusals) for refusals in blamed]
        return other if not other.refusals or is_across == [True, False] else usual
    inlet, *others = usual.inlets
    if usual.refusals and not (others or inlet.shape or inlet.is_open) and "MatMul" in _operators(model):
        # Exported with one row as its example, a dense network takes just that.
        row = _attempt(model, [replace(inlet, shape=(inlet.samples,), samples=1, is_batched=False)])
        return usual if row.refusals else row
    return usual


def _operators(model: onnx.ModelProto) -> set[str]:
    return {node.op_type for node in model.graph.node}


def _with_steps_first(model: onnx.ModelProto, shapes: Mapping[str, Shape], place: str) -> Conversion | None:
    """PyTorch's recurrent and attention layers take steps×batch×features, unless they are told otherwise."""
    operators = _operators(model)
    if operators & RECURRENT.keys() or operators >= {"Softmax", "MatMul"}:
        with suppress(FileError):
            return _with_batch(model, inlets_of(model, shapes, place, 1))
    return None


def _with_batch(model: onnx.ModelProto, inlets: Sequence[Inlet]) -> Conversion:
    if not inlets[0].is_open:
        return _attempt(model, inlets)
    found = _attempt(model, [replace(each, samples=_OPEN_BATCH) for each in inlets])
    # Many files call their batch size open, but have a 1 written into a Reshape.
    return _attempt(model, inlets) if found.met_misfit and found.refusals else found


def _attempt(model: onnx.ModelProto, inlets: Sequence[Inlet]) -> Conversion:
    opset = max((each.version for each in model.opset_import if each.domain in ("", "ai.onnx")), default=1)
    stored = sum(math.prod(tensor.dims[:32]) for tensor in model.graph.initializer if min(tensor.dims, default=0) > 0)
    size, memory = model.ByteSize(), installed_bytes()
    numbers = _SPARE_NUMBERS + 4 * min(stored, size)
    allowance = Allowance(min(numbers, memory // 32), min(_SPARE_NUMBERS + 2 * size, memory // 16))
    flows = {each.name: each.flow() for each in inlets}
    walk = Walk(opset, allowance, flows)
    walk.through(model.graph)
    names = list(dict.fromkeys(each.name for each in model.graph.output))
    refusals, ends, batch_axes = walk.refusals(names), {}, {}
    for name in names if not refusals else ():
        try:
            ends[name], batch_axes[name] = _end(walk.values.get(name), inlets[0].batch_axis)
        except NODE_FAULTS as fault:
            reason = str(fault) if isinstance(fault, UnsupportedError) else "Its shape is beyond a layer's limits."
            refusals.append(Refusal(text(name), "Output", reason))
    if len(steps_behind(ends.values())) > 2 * MOST_LAYERS:  # tidying joins a layer's bias to it
        raise _TooManyLayersError
    tidy(list(ends.values()))
    for end in ends.values():
        end.layer = _output_after(end.sources[0])
    sources = {name: flow.tap.step for name, flow in flows.items()}
    return Conversion(list(inlets), sources, ends, batch_axes, refusals, walk.met_misfit)


def _end(y: Known | None, usual_axis: int) -> tuple[Step, int | None]:
    if not isinstance(y, Flow):
        raise UnsupportedError("It is not a row of numbers that depends on the input.")
    lengths = y.lengths
    axis = y.batch.axis if y.batch else next((at for at in (usual_axis, 0) if lengths[at : at + 1] == (1,)), None)
    if y.batch:
        is_first = usual_axis or math.prod(lengths[: y.batch.axis]) == 1
        require(is_first and lengths[y.batch.axis] == 1, "Its first axis is not the batch, as a layer's always is.")
    layout = [[at] for at in range(y.ndim) if at != axis] or [[]]
    require(len(layout) <= MOST_AXES, f"A sample of it has {len(layout)} axes, and a layer's at most {MOST_AXES}.")
    return add(Output("mse"), y.laid_out(layout)).step, axis


def _output_after(tap: Tap) -> Output:
    """A guess at the loss that it was trained with. None of them changes what is predicted."""
    last = tap
    while isinstance(last.step.layer, Reshape | Flatten | Identity):
        last = last.step.sources[0]
    layer = last.step.layer
    if isinstance(layer, Sigmoid):
        return Output("binary-cross-entropy", gives="scores")
    is_squashed = isinstance(layer, Activation) and not isinstance(layer, Softmax | LogSoftmax)
    is_row = 1 < tap.shape[0] == math.prod(tap.shape)
    return Output("cross-entropy" if is_row and not is_squashed else "mse", gives="scores")


def _is_channels_last(found: Conversion, inlet: Inlet) -> bool:
    """Whether the first windows slide over this picture with its last axis as the channels."""
    if len(inlet.shape) != 3 or inlet.shape[0] == inlet.shape[2]:
        return False
    reached, channels = {found.sources[inlet.name]}, set()
    for step in found.steps:
        if any(tap.step in reached for tap in step.sources):
            if isinstance(step.layer, Sliding):
                channels.add(step.sources[0].shape[0] if step.layer.axes == 2 else 0)
            else:
                reached.add(step)
    return channels == {inlet.shape[2]}


def _require_any_batch(model: onnx.ModelProto, found: Conversion, place: str) -> None:
    """Shape arithmetic was folded for one batch size. If it reached the numbers, another size gives other layers."""
    measuring = [node for node in model.graph.node if node.op_type in MEASURING]
    if measuring and found.inlets[0].is_open and found.inlets[0].samples > 1:
        other = _attempt(model, [replace(each, samples=_OPEN_BATCH + 2) for each in found.inlets])
        if len(other.steps) != len(found.steps) or not all(map(_alike, found.steps, other.steps)):
            reason = "The results depend on the batch's size, and a layer's never do."
            raise ImportRefusedError(place, [Refusal(label_of(n), n.op_type, reason) for n in measuring])


def _alike(one: Step, other: Step) -> bool:
    return one.layer == other.layer and all(np.array_equal(one.weights[k], other.weights[k]) for k in one.weights)
