"""The program's operations in ONNX's operators. Any layer can be written with these, a plug-in's too."""

import math
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

from layerloom.core.formats.onnx_out.boxes import propose
from layerloom.core.formats.onnx_out.draft import Draft, Tensor
from layerloom.core.formats.onnx_out.recurrence import recur
from layerloom.core.formats.onnx_out.windows import average_pool, convolve, max_pool, spread, unpool
from layerloom.core.program.operations.base import Operation
from layerloom.core.program.operations.copies import Joining, Padding, Permuting, Repeating, Reshaping, Slicing
from layerloom.core.program.operations.detection import Constant, Propose
from layerloom.core.program.operations.elementwise import Apply, Drop, Rescale, Sum, Times
from layerloom.core.program.operations.normalising import BatchNormalise, Normalise
from layerloom.core.program.operations.pooling import AveragePool, MaxPool, Spread, Unpool
from layerloom.core.program.operations.products import Convolve, PairProduct, Product
from layerloom.core.program.operations.recurrence import Recur
from layerloom.core.program.operations.softmax import SoftmaxOver
from layerloom.core.program.values import Weight

# From the draft, an operation and a tensor for each of its inputs, to those for its outputs.
Rule: TypeAlias = Callable[..., Tensor | list[Tensor]]

# Beyond this, a softplus and its argument are the same float32.
_SOFTPLUS_IS_STRAIGHT = 17


def line(draft: Draft, x: Tensor, scale: float, offset: float = 0.0) -> Tensor:
    x = x if scale == 1 else draft.add("Mul", x, scale)
    return draft.add("Add", x, offset) if offset else x


def _gelu(draft: Draft, x: Tensor, a: float, b: float) -> Tensor:
    share = draft.add("Add", draft.add("Erf", draft.add("Div", x, math.sqrt(2))), 1.0)
    return draft.add("Mul", draft.add("Mul", x, share), 0.5)


def _softplus(draft: Draft, x: Tensor, beta: float, threshold: float) -> Tensor:
    steep = line(draft, x, beta)
    y = draft.add("Softplus", steep)
    y = y if beta == 1 else draft.add("Div", y, beta)
    if threshold >= _SOFTPLUS_IS_STRAIGHT:
        return y
    return draft.add("Where", draft.add("Greater", steep, threshold), x, y)


def _elu(draft: Draft, x: Tensor, alpha: float, scale: float) -> Tensor:
    if scale == 1:
        return draft.add("Elu", x, alpha=float(alpha))
    return draft.add("Selu", x, alpha=float(alpha), gamma=float(scale))


def _plain(operator: str) -> Callable[[Draft, Tensor, float, float], Tensor]:
    return lambda draft, x, a, b: draft.add(operator, x)


FUNCTIONS: Mapping[str, Callable[[Draft, Tensor, float, float], Tensor]] = {
    "relu": _plain("Relu"),
    "clamp": lambda draft, x, a, b: draft.add("Clip", x, a, b),
    "leaky-relu": lambda draft, x, a, b: draft.add("LeakyRelu", x, alpha=float(a)),
    "elu": _elu,
    "gelu": _gelu,
    "silu": lambda draft, x, a, b: draft.add("Mul", x, draft.add("Sigmoid", x)),
    "sigmoid": _plain("Sigmoid"),
    "tanh": _plain("Tanh"),
    "softplus": _softplus,
    "softsign": _plain("Softsign"),
    "asinh": _plain("Asinh"),
    "line": line,
    "power": lambda draft, x, a, b: line(draft, draft.add("Pow", x, a), b),
}


def _product(draft: Draft, op: Product, x: Tensor) -> Tensor:
    if len(op.x.shape) == 1:
        return draft.add("Gemm", x, draft.weight(op.weight), draft.optional(op.bias), transB=1)
    y = draft.add("MatMul", x, draft.add("Transpose", draft.weight(op.weight), perm=[1, 0]))
    return draft.add("Add", y, draft.weight(op.bias)) if op.bias else y


def _rescale(draft: Draft, op: Rescale, x: Tensor) -> Tensor:
    def along(weight: Weight) -> Tensor:
        shape = weight.shape if op.axis is None else (-1, *[1] * (len(op.x.shape) - op.axis - 1))
        return draft.weight(weight, shape)

    x = draft.add("Mul", x, along(op.weight)) if op.weight else x
    return draft.add("Add", x, along(op.bias)) if op.bias else x


def layer_normalise(draft: Draft, op: Normalise, x: Tensor, scale: Rescale | None = None) -> Tensor:
    """ONNX normalises over the last axes only, so another is moved there and back."""
    axes = list(range(len(op.x.shape) + 1))
    order = [*axes[: op.axis + 1], *axes[op.axis + 2 :], op.axis + 1]
    x = x if order == axes else draft.add("Transpose", x, perm=order)
    weight, bias = (scale.weight, scale.bias) if scale else (None, None)
    factors = draft.weight(weight) if weight else draft.constant(np.ones(op.x.shape[op.axis]), "ones")
    y = draft.add("LayerNormalization", x, factors, draft.optional(bias), axis=-1, epsilon=float(op.epsilon))
    return y if order == axes else draft.add("Transpose", y, perm=np.argsort(order).tolist())


def _normalise(draft: Draft, op: Normalise, x: Tensor) -> Tensor:
    if op.centre:
        return layer_normalise(draft, op, x)
    return draft.add("Div", x, draft.add("Clip", draft.add("ReduceL2", x, axes=[op.axis + 1]), op.epsilon))


def _batch_normalise(draft: Draft, op: BatchNormalise, x: Tensor) -> Tensor:
    weight = draft.optional(op.weight) or draft.constant(np.ones(op.mean.shape), "ones")
    bias = draft.optional(op.bias) or draft.constant(np.zeros(op.mean.shape), "zeros")
    # ONNX's momentum is the share that the running figures keep.
    settings = {"epsilon": float(op.epsilon), "momentum": 1.0 - op.momentum}
    running = draft.weight(op.mean), draft.weight(op.variance)
    return draft.add("BatchNormalization", x, weight, bias, *running, **settings)


def _reshape(draft: Draft, op: Reshaping, x: Tensor) -> Tensor:
    return draft.add("Identity", x) if op.x.shape == op.y.shape else draft.reshape(x, op.y.shape)


def _pad(draft: Draft, op: Padding, x: Tensor) -> Tensor:
    before, after = zip((0, 0), *op.margins, strict=True)
    return draft.add("Pad", x, draft.whole([*before, *after], "pads"))


def _repeat(draft: Draft, op: Repeating, x: Tensor) -> Tensor:
    if all(old in (1, new) for old, new in zip(op.x.shape, op.y.shape, strict=True)):
        return draft.add("Expand", x, draft.whole([1, *op.y.shape], "shape"))
    scales = draft.constant([1, *(new // old for new, old in zip(op.y.shape, op.x.shape, strict=True))], "scales")
    nearest = {"mode": "nearest", "coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    return draft.add("Resize", x, None, scales, **nearest)


def _pair(operator: str) -> Callable[[Draft, Any, Tensor, Tensor], Tensor]:
    return lambda draft, op, a, b: draft.add(operator, a, b)


OPERATIONS: Mapping[type[Operation], Rule] = {
    Product: _product,
    PairProduct: _pair("MatMul"),
    Convolve: convolve,
    MaxPool: max_pool,
    AveragePool: average_pool,
    Spread: spread,
    Unpool: unpool,
    Apply: lambda draft, op, x: FUNCTIONS[op.function](draft, x, op.a, op.b),
    Rescale: _rescale,
    Times: _pair("Mul"),
    Sum: _pair("Add"),
    Drop: lambda draft, op, x: draft.add("Dropout", x, op.rate),
    Normalise: _normalise,
    BatchNormalise: _batch_normalise,
    SoftmaxOver: lambda draft, op, x: draft.add("Softmax", x, axis=op.axis + 1),
    Recur: recur,
    Reshaping: _reshape,
    Joining: lambda draft, op, *parts: draft.add("Concat", *parts, axis=op.axis + 1),
    Permuting: lambda draft, op, x: draft.add("Transpose", x, perm=[0, *(axis + 1 for axis in op.order)]),
    Slicing: lambda draft, op, x: draft.slice(x, op.axis + 1, op.start, op.start + op.y.shape[op.axis]),
    Padding: _pad,
    Repeating: _repeat,
    Constant: lambda draft, op: draft.for_each_sample(draft.constant(op.array), op.y.shape),
    Propose: propose,
}


def add_operation(draft: Draft, op: Operation) -> None:
    result = OPERATIONS[type(op)](draft, op, *(draft.tensors[value] for value in op.inputs))
    draft.tensors.update(zip(op.outputs, result if isinstance(result, list) else [result], strict=True))
