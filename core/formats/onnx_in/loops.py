"""A recurrent layer written as a Loop over the steps, as tf2onnx writes Keras's GRU and SimpleRNN.

The loop is run on a probe. Its weights are read off on the way, and it is taken only if the layer gives the same.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import numpy as np
import onnx

from layerloom.core.arrays import Array
from layerloom.core.formats.onnx_in.calls import Call, Known
from layerloom.core.formats.onnx_in.cutting import crop
from layerloom.core.formats.onnx_in.flow import Flow
from layerloom.core.formats.onnx_in.protos import subgraphs
from layerloom.core.formats.onnx_in.refusals import UnsupportedError, require
from layerloom.core.formats.onnx_in.steps import add
from layerloom.core.layers.recurrent import GRU, LSTM, RNN, Recurrent
from layerloom.core.program.builder import Builder
from layerloom.core.program.operations.base import TwinRun
from layerloom.core.program.values import Value

_Values: TypeAlias = Mapping[str, Known | None]
_RunBody: TypeAlias = Callable[[onnx.GraphProto, _Values], _Values]

_OTHER_LOOP = "It is a loop, and not that of an LSTM, a GRU or a plain RNN."
# By the number of gates: the layer, and where each of its gates is among Keras's.
_CELLS: dict[int, tuple[type[Recurrent], list[int]]] = {1: (RNN, [0]), 3: (GRU, [1, 0, 2]), 4: (LSTM, [0, 1, 2, 3])}
_MOST_STEPS = 1 << 14


def recurrent_loop(call: Call, outer: _Values, run_body: _RunBody) -> Sequence[Known | None]:
    body: onnx.GraphProto = call.get("body")
    given = dict(zip((each.name for each in body.input[2:]), call.args[2:], strict=True))
    seen = {name: given.get(name, outer.get(name)) for node in body.node for name in node.input}
    data = [(name, value) for name, value in seen.items() if isinstance(value, Flow)]
    require(len(data) == 1 and data[0][1].ndim == 3 and data[0][1].shape[0] <= _MOST_STEPS, _OTHER_LOOP)
    name, x = data[0]
    x.require_batch_at(1)
    steps = x.shape[0]
    require(call.constant(0, "number of steps").item() == steps, _OTHER_LOOP)
    require(call.given(1) is None or call.constant(1, "condition").item(), _OTHER_LOOP)
    require(not any(True for node in body.node for _ in subgraphs(node)), _OTHER_LOOP)
    call.allowance.repeat(steps * (len(body.initializer) + sum(len(node.input) // 4 + 1 for node in body.node)))
    call.allowance.take(x.shape)
    probe = np.random.default_rng(0).normal(size=x.shape)
    outside = {key: outer[key] for key in (*seen, *(each.name for each in body.output)) if key in outer}
    carried, results = {**outside, **given, name: probe}, []
    for step in range(steps):
        counters = {body.input[0].name: np.array(step), body.input[1].name: np.array(True)}
        values = run_body(body, carried | counters)
        if not step:
            first = values
        goes_on, *made = (_fixed(values[each.name]) for each in body.output)
        require(goes_on.item() or step == steps - 1, _OTHER_LOOP)
        carried |= dict(zip(given, made, strict=False))
        results.append(made)
    layer, weights = _cell(body, first, probe[0])
    states = _states(layer, weights, probe)
    tap = add(layer, x.laid_out([[0], [2]]), **weights)
    sequence = Flow.over(tap, (steps, 1, layer.units), [[0], [2]], x.batch)
    last = sequence.after(crop(tap, 0, steps - 1, 1), [[0], [2]]).reshaped(states.shape[1:])
    outputs: list[Known | None] = [last if _same(each, states[-1]) else None for each in results[-1][: len(given)]]
    scans = list(zip(*results, strict=True))[len(given) :]
    outputs += [sequence if _same(np.stack(each), states) else None for each in scans]
    require(all(each for each, used in zip(outputs, call.wanted, strict=True) if used), _OTHER_LOOP)
    return outputs


def _fixed(value: Known | None) -> Array:
    if not isinstance(value, np.ndarray):
        raise UnsupportedError(_OTHER_LOOP)
    return value


def _same(theirs: Array, ours: Array) -> bool:
    return theirs.shape == ours.shape and np.allclose(theirs, ours, 1e-4, 1e-4)


def _cell(body: onnx.GraphProto, values: _Values, step: Array) -> tuple[Recurrent, dict[str, Array]]:
    """From the values in the loop's first step: a product for the input and one for the state, each with its bias."""
    products = [node for node in body.node if node.op_type == "MatMul"]
    require(len(products) == 2, _OTHER_LOOP)
    products.sort(key=lambda node: not _same(_fixed(values[node.input[0]]), step))
    units, width = _fixed(values[products[1].input[1]]).shape
    require(width // units in _CELLS, _OTHER_LOOP)
    kind, order = _CELLS[width // units]
    sums = [node for node in body.node if node.op_type == "Add" and node.output[0] in values]
    biases = [node for node in sums if any(np.shape(_fixed(values[name])) == (width,) for name in node.input)]
    weights = {}
    for side, product in zip(("ih", "hh"), products, strict=True):
        own = [node for node in biases if (products[1].output[0] in node.input) == (side == "hh")]
        offsets = [each for node in own for name in node.input if (each := _fixed(values[name])).shape == (width,)]
        weights[f"weight_{side}_l0"] = _fixed(values[product.input[1]]).T
        if biases:
            weights[f"bias_{side}_l0"] = sum(offsets, np.zeros(width))
    ordered = {name: each.reshape(len(order), -1)[order].reshape(each.shape) for name, each in weights.items()}
    return kind(units, "sequence", bool(biases)), ordered


def _states(layer: Recurrent, weights: Mapping[str, Array], probe: Array) -> Array:
    builder, source = Builder(), Value((probe.shape[0], probe.shape[2]))
    layer.lower(builder, source)
    run, y = TwinRun({each: weights[each.name] for each in builder.weights}), probe.swapaxes(0, 1)
    for operation in builder.operations:
        (y,), _ = operation.twin(run, y)
    return y.swapaxes(0, 1)
