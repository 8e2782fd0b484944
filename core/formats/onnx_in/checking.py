"""Running the file and the imported layers on the same random samples."""

import math
import os
from collections.abc import Mapping
from importlib import import_module

import numpy as np
import onnx

from layerloom.core.arrays import Array, Weights
from layerloom.core.errors import GraphError
from layerloom.core.extras import lack_of
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.onnx_in.converting import Conversion
from layerloom.core.formats.onnx_in.inputs import Inlet
from layerloom.core.formats.onnx_in.nodes import needed_nodes
from layerloom.core.formats.onnx_in.protos import FLOATS
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.memory import require_room_to_run
from layerloom.core.prediction.inference import predict

_TOLERANCE = 2e-3  # of the largest output: a wrong layer is far beyond it, and the rounding in a deep network far below
_HALF_TOLERANCE = 5e-2
_MOST_VALUES, _MOST_MULTIPLY_ADDS = 1 << 28, 5e11
_MOST_REFERENCE_VALUES = 1 << 20  # onnx's own evaluator pools value by value, in Python
_RUNTIME, _REFERENCE = "onnxruntime", "onnx's reference evaluator"


class NotComparedError(Exception):
    """The message says why, as a sentence."""


def largest_difference(
    model: onnx.ModelProto, found: Conversion, analysis: Analysis, weights: Weights, place: str
) -> tuple[str, float]:
    """With the name of what ran the file. Refuses the import if onnxruntime differs by more than rounding explains.

    The model loses the nodes that nothing needs.
    """
    samples = found.inlets[0].samples
    try:
        require_room_to_run(analysis, samples * analysis.numbers[1])
    except GraphError as error:
        raise NotComparedError(str(error)) from None
    # An input that no output depends on is fed too.
    values = samples * max(analysis.numbers[1], sum(math.prod(inlet.shape) for inlet in found.inlets))
    if values > _MOST_VALUES or samples * analysis.multiply_adds > _MOST_MULTIPLY_ADDS:
        raise NotComparedError("Its batch is too large to try.")
    batches = {inlet.name: _random_batch(inlet, number) for number, inlet in enumerate(found.inlets)}
    fed = {inlet.name: batches[inlet.name] if inlet.is_batched else batches[inlet.name][0] for inlet in found.inlets}
    _drop_unneeded(model)
    lack = lack_of("verify")
    runner, expected, used = _RUNTIME, None if lack else _run(model, list(found.ends), fed), set(found.steps)
    excuse = lack or "onnxruntime can't run this file."
    if expected is None and values <= _MOST_REFERENCE_VALUES:
        runner, expected = _REFERENCE, _run_reference(model, list(found.ends), fed)
    if expected is None:
        raise NotComparedError(excuse)
    inputs = {x.name: x.for_layer(batches[x.name]) for x in found.inlets if found.sources[x.name] in used}
    is_half = any(each.data_type == onnx.TensorProto.FLOAT16 for each in model.graph.initializer)
    largest = None
    for (output, ours), theirs, axis in zip(
        predict(analysis, weights, None, inputs, 1).items(), expected, found.batch_axes.values(), strict=True
    ):
        tolerance = _HALF_TOLERANCE if is_half or theirs.dtype == np.float16 else _TOLERANCE
        theirs = (theirs if axis is None else np.moveaxis(theirs, axis, 0)).astype(np.float64).ravel()
        # Random samples may be outside what it is made for, as a negative number is for a root.
        if theirs.size == ours.size and not np.isfinite(theirs).all():
            continue
        difference = float(abs(ours.ravel() - theirs).max()) if theirs.size == ours.size else math.inf
        if not difference <= tolerance * abs(theirs).max() + 1e-5:
            if runner == _REFERENCE:  # it has faults of its own, so it can't refuse a file
                raise NotComparedError(f"Take care: {_REFERENCE} disagrees, though it can be wrong. {excuse}")
            raise FileError(
                f"{place}: it was not imported, because the layers would give other results for “{output}” than "
                f"onnxruntime does: up to {difference:.3g} apart, on random samples."
            )
        largest = max(largest or 0.0, difference)
    if largest is None:
        raise NotComparedError("The file gives NaN or infinity for random samples.")
    return runner, largest


def _random_batch(inlet: Inlet, seed: int) -> Array:
    shape = [*inlet.shape[: inlet.batch_axis], inlet.samples, *inlet.shape[inlet.batch_axis :]]
    random = np.random.default_rng(seed)
    numbers = (
        random.standard_normal(shape, np.float32) if inlet.element_type in FLOATS else random.integers(0, 99, shape)
    )
    return numbers.astype(onnx.helper.tensor_dtype_to_np_dtype(inlet.element_type))


def _drop_unneeded(model: onnx.ModelProto) -> None:
    """Nodes that nothing needs were never judged, and one of them could ask for any amount of memory."""
    needed = {tuple(node.output) for node, _ in needed_nodes(model.graph)}
    for at in reversed(range(len(model.graph.node))):
        if tuple(model.graph.node[at].output) not in needed:
            del model.graph.node[at]
    del model.graph.sparse_initializer[:]


def _run_reference(model: onnx.ModelProto, outputs: list[str], batches: Mapping[str, Array]) -> list[Array] | None:
    from onnx.reference import ReferenceEvaluator

    try:
        with np.errstate(all="ignore"):
            return [np.asarray(each) for each in ReferenceEvaluator(model).run(outputs, dict(batches))]
    except Exception:  # whatever NumPy makes of a node that it lacks
        return None


def _run(model: onnx.ModelProto, outputs: list[str], batches: Mapping[str, Array]) -> list[Array] | None:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    onnxruntime = import_module("onnxruntime")
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"], enable_fallback=0
        )
        return [np.asarray(each) for each in session.run(outputs, dict(batches))]
    except Exception:  # its errors share no other base
        return None
