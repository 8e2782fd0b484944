"""Matrix products: with weights, as dense layers, and of two branches."""

import math

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.formats.onnx_in.arithmetic import Operand, combined, reshaped
from layerloom.core.formats.onnx_in.calls import Call, Handler
from layerloom.core.formats.onnx_in.cutting import broadcast
from layerloom.core.formats.onnx_in.flow import MIXES_SAMPLES, Flow
from layerloom.core.formats.onnx_in.reducing import over_axes
from layerloom.core.formats.onnx_in.refusals import require, require_fit
from layerloom.core.formats.onnx_in.steps import add
from layerloom.core.layers.activations import Softmax
from layerloom.core.layers.arithmetic import Scale
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.merges import Add, MatrixProduct, Multiply


def _dense(x: Flow, weight: Array) -> Flow:
    """x · weightᵀ, over the last axis."""
    last, units = x.own_axis(-1), len(weight)
    require_fit(weight.shape[1] == x.shape[last])
    if math.prod(x.lengths[:last]) == 1:
        # The layer flattens by itself, channels first. The weights follow suit, whatever order the source had.
        weight = x.as_stored(weight.reshape(units, *x.lengths)).reshape(units, -1)
        return x.after(add(Dense(units, bias=False), x.tap, weight=weight), [[last]])
    layout = [*(group for group in x.layout([last]) if group != [last]), [last]]
    return x.after(add(Dense(units, bias=False, last_axis=True), x.laid_out(layout), weight=weight), layout)


def _transposed(x: Operand, order: list[int]) -> Operand:
    return x.transposed(order) if isinstance(x, Flow) else x.transpose(order)


def _swapped(x: Operand) -> Operand:
    return _transposed(x, [*range(x.ndim - 2), x.ndim - 1, x.ndim - 2])


def matmul(a: Operand, b: Operand) -> Operand:
    require_fit(a.ndim and b.ndim)
    if b.ndim == 1:
        return reshaped(matmul(a, reshaped(b, (*b.shape, 1))), a.shape[:-1])
    if a.ndim == 1:
        return reshaped(matmul(reshaped(a, (1, *a.shape)), b), (*b.shape[:-2], b.shape[-1]))
    if not isinstance(a, Flow):
        require(isinstance(b, Flow), "It multiplies two constants, and only adds the data.")
        return _swapped(matmul(_swapped(b), _swapped(a)))
    if isinstance(b, Flow):
        return _of_branches(a, b)
    require(math.prod(b.shape[:-2]) == 1, "It has a stack of weight matrices, and a layer has one.")
    return _dense(a.with_rank(max(a.ndim, b.ndim)), b.reshape(b.shape[-2:]).T)


def _of_branches(a: Flow, b: Flow) -> Flow:
    require_fit(a.shape[-1] == b.shape[-2])
    stack = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    a, b = (broadcast(each, (*stack, *each.shape[-2:])) for each in (a, b))
    rows, columns = a.own_axis(-2), a.own_axis(-1)
    require(a.batch == b.batch, MIXES_SAMPLES)
    long = [axis for axis in range(rows) if a.lengths[axis] > 1]
    layout = [*([long] if long else []), [rows], [columns]]
    return a.after(add(MatrixProduct(), a.laid_out(layout), b.laid_out(layout)), layout)


def _operand(call: Call, index: int) -> Operand:
    value = call.args[index]
    return value if isinstance(value, Flow) else call.constant(index)


def _gemm(call: Call) -> Operand:
    a, b = _operand(call, 0), _operand(call, 1)
    require_fit(b.ndim == 2 and (a.ndim == 2 or not call.get("transA")))
    y = matmul(_swapped(a) if call.get("transA") else a, _swapped(b) if call.get("transB") else b)
    y = combined(call, Multiply, y, np.array(call.setting("alpha", 1)))
    if call.given(2) is None or not call.setting("beta", 1):
        return y
    return combined(call, Add, y, combined(call, Multiply, _operand(call, 2), np.array(call.setting("beta", 1))))


def _einsum(call: Call) -> Operand:
    """Those that are a transpose, or one matrix product between transposes."""
    beyond = "Its equation is more than a transpose or a matrix product."
    operands = [_operand(call, index) for index in range(len(call.args))]
    terms, arrow, result = call.get("equation").replace(" ", "").partition("->")
    ranks = [each.ndim - len(term) + 3 for each, term in zip(operands, terms.split(","), strict=True) if "..." in term]
    require(arrow and len(set(ranks)) < 2, beyond)
    *sides, result = (term.replace("...", "01234567"[: sum(ranks[:1])]) for term in (*terms.split(","), result))
    require(len(sides) < 3 and all(len(set(side)) == len(side) for side in sides), beyond)
    if len(sides) == 1:
        require(set(result) == set(sides[0]), beyond)
        return _transposed(operands[0], [sides[0].index(letter) for letter in result])
    left, right = sides
    require(set(left) ^ set(right) <= set(result), beyond)
    lengths = {k: n for side, x in zip(sides, operands, strict=True) for k, n in zip(side, x.shape, strict=True)}
    stack, summed = ([k for k in left if k in right and (k in result) == kept] for kept in (True, False))
    rows, columns = [k for k in left if k not in right], [k for k in right if k not in left]

    def matrix(x: Operand, side: str, *groups: list[str]) -> Operand:
        x = _transposed(x, [side.index(letter) for group in groups for letter in group])
        return reshaped(x, tuple(math.prod(lengths[letter] for letter in group) for group in groups))

    apart = [[k] for k in stack]
    tall = [[k] for k in rows] if rows and not stack else [rows]
    y = matmul(matrix(operands[0], left, *apart, *tall, summed), matrix(operands[1], right, *apart, summed, columns))
    letters = [*stack, *rows, *columns]
    return _transposed(reshaped(y, tuple(lengths[k] for k in letters)), [letters.index(k) for k in result])


def _attention(call: Call) -> Operand:
    """Written out in its parts, which tidying joins to the projections around them."""
    is_plain = all(arg is None for arg in call.args[3:]) and not any(call.wanted[1:])
    known = call.attributes.keys() & {"scale", "q_num_heads", "kv_num_heads", "softmax_precision"}
    others = {name: value for name, value in call.attributes.items() if name not in known}
    is_off = all(value == (-1 if name.endswith("window_size") else 0) for name, value in others.items())
    require(is_plain and is_off, "It has a mask, a cache or a cap, and the layer has none.")
    parts = [call.flow(index) for index in range(3)]
    is_joined = parts[0].ndim == 3
    if is_joined:
        counts = call.get("q_num_heads"), call.get("kv_num_heads"), call.get("kv_num_heads")
        parts = [
            x.reshaped((*x.shape[:2], heads, x.shape[2] // heads)).transposed((0, 2, 1, 3))
            for x, heads in zip(parts, counts, strict=True)
        ]
    queries, keys, values = parts
    require(queries.shape[1] == keys.shape[1], "Its heads share keys, and the layer's don't.")
    scores = _of_branches(queries, keys.transposed((0, 1, 3, 2)))
    scores = scores.through(Scale(call.setting("scale", queries.shape[-1] ** -0.5)))
    y = _of_branches(over_axes(scores, [3], Softmax), values)
    return y.transposed((0, 2, 1, 3)).reshaped((y.shape[0], y.shape[2], y.shape[1] * y.shape[3])) if is_joined else y


PRODUCTS: dict[str, Handler] = {
    "MatMul": lambda call: matmul(_operand(call, 0), _operand(call, 1)),
    "Gemm": _gemm,
    "Attention": _attention,
    "Einsum": _einsum,
}
