"""Attention masks, which put minus infinity among the scores where no weight may be infinite."""

from dataclasses import replace

import numpy as np
import onnx

from layerloom.core.arrays import Array
from layerloom.core.formats.onnx_in.calls import Call
from layerloom.core.formats.onnx_in.nodes import names_read, operator_of

_SHUT = -1e30  # a softmax gives it exactly 0 too


def softmax_scores(graph: onnx.GraphProto) -> dict[str, int | None]:
    """The values that nothing reads but a softmax, each with the axis that it names."""
    axes: dict[str, int | None] = {}
    shown = {each.name for each in graph.output}
    for node in graph.node:
        if operator_of(node) == "Softmax" and len(node.input) == 1 and node.input[0] not in axes:
            axes[node.input[0]] = next((each.i for each in node.attribute if each.name == "axis"), None)
        else:
            shown.update(names_read(node))
    return {name: axis for name, axis in axes.items() if name not in shown}


def with_finite_mask(call: Call, axis: int | None) -> Call:
    """For the node that makes a softmax's scores. A row that is wholly masked gives NaN, and stays infinite."""
    if call.operator not in ("Add", "Where") or not all(hasattr(each, "shape") for each in call.args):
        return call
    shape = np.broadcast_shapes(*map(call.shape, range(len(call.args))))
    if (axis if axis is not None else -1 if call.opset >= 13 else 1) not in (-1, len(shape) - 1):
        return call
    args = list(call.args)
    infinite = [at for at, each in enumerate(args) if isinstance(each, np.ndarray) and _is_infinite(each)]
    if len(infinite) != 1:
        return call
    numbers = call.constant(infinite[0])
    call.allowance.take(numbers.shape)
    shut = np.isneginf(numbers)
    if call.operator == "Where":
        chosen = call.constant(0, "condition")
        call.allowance.take(np.broadcast_shapes(shut.shape, chosen.shape))
        shut = shut & (chosen if infinite == [1] else ~chosen)
    if np.atleast_1d(shut).all(-1).any():
        return call
    args[infinite[0]] = np.asarray(np.maximum(numbers.astype(np.float32), _SHUT))
    return replace(call, args=args)


def is_mask(offsets: Array) -> bool:
    """Such numbers shut places off, and were never learned."""
    return bool(offsets.size > 1 and offsets.max() == 0 and offsets.min() <= -1e4)


def _is_infinite(numbers: Array) -> bool:
    return numbers.dtype.kind == "f" and bool(np.isneginf(numbers.min(initial=0)))
