"""Working out the nodes whose inputs are all constants: shape arithmetic, and weights that are cut or transposed."""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
import onnx

from layerloom.core.arrays import Array
from layerloom.core.formats.onnx_in import geometry
from layerloom.core.formats.onnx_in.calls import Call, Handler
from layerloom.core.formats.onnx_in.refusals import require, require_fit
from layerloom.core.program.functions import sigmoid


def _divide(a: Array, b: Array) -> Any:
    return a / b if a.dtype.kind == "f" else np.sign(a) * np.sign(b) * (abs(a) // abs(b))


_PLAIN: dict[str, Callable[..., Any]] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": _divide,
    "Pow": lambda a, b: np.power(a, b, dtype=np.float64).astype(a.dtype),
    "Sum": lambda *xs: reduce(np.add, xs),
    "Max": lambda *xs: reduce(np.maximum, xs),
    "Min": lambda *xs: reduce(np.minimum, xs),
    "Neg": np.negative,
    "Abs": np.abs,
    "Sign": np.sign,
    "Sqrt": np.sqrt,
    "Reciprocal": np.reciprocal,
    "Exp": np.exp,
    "Log": np.log,
    "Sin": np.sin,
    "Cos": np.cos,
    "Floor": np.floor,
    "Ceil": np.ceil,
    "Round": np.rint,
    "Erf": lambda x: np.vectorize(math.erf, [x.dtype])(x),
    "Erfc": lambda x: np.vectorize(math.erfc, [x.dtype])(x),  # not in the standard, but tf2onnx writes it
    "Tanh": np.tanh,
    "Sigmoid": sigmoid,
    "Softplus": lambda x: np.logaddexp(0, x),
    "Relu": lambda x: np.maximum(x, 0),
    "Equal": np.equal,
    "Less": np.less,
    "LessOrEqual": np.less_equal,
    "Greater": np.greater,
    "GreaterOrEqual": np.greater_equal,
    "IsNaN": np.isnan,
    "Not": np.logical_not,
    "And": np.logical_and,
    "Or": np.logical_or,
    "Where": np.where,
}
_REDUCING: dict[str, Callable[..., Any]] = {
    "ReduceMean": np.mean,
    "GlobalAveragePool": np.mean,
    "ReduceSum": np.sum,
    "ReduceProd": np.prod,
    "ReduceMax": np.max,
    "ReduceMin": np.min,
    "ReduceSumSquare": lambda x, **options: np.sum(x * x, **options),
    "ReduceL2": lambda x, **options: np.sqrt(np.sum(x * x, **options)),
}


def _arrays(call: Call) -> list[Array]:
    return [call.constant(index) for index in range(len(call.args))]


def _value_by_value(function: Callable[..., Any], call: Call) -> Array:
    require(call.get("axis") is None, "It broadcasts as opsets before 7 did.")
    call.allowance.take(np.broadcast_shapes(*(each.shape for each in _arrays(call))))
    return np.asarray(function(*_arrays(call)))


def _reduced(function: Callable[..., Any], call: Call) -> Array:
    x = _counted(call, call.constant(0))
    return np.asarray(
        function(x, axis=tuple(geometry.reduced_axes(call)), keepdims=bool(call.get("keepdims", 1))), x.dtype
    )


def _counted(call: Call, array: Array) -> Array:
    call.allowance.take(array.shape)
    return array


def _constant(call: Call) -> Array:
    ((name, value),) = call.attributes.items()
    require(not name.startswith(("sparse", "value_string")), "It holds text or a sparse array, which no layer does.")
    return np.asarray(value, None if name == "value" else np.int64 if "int" in name else np.float32)


def _repeated(call: Call, array: Array, shape: tuple[int, ...]) -> Array:
    call.allowance.take(shape)
    return np.broadcast_to(array, shape)


def _filled(call: Call) -> Array:
    value = call.get("value", np.zeros(1, np.float32)).reshape(())
    return _repeated(call, value, tuple(call.integers("shape", 0) or ()))


def _expanded(call: Call) -> Array:
    return _repeated(call, call.constant(0), np.broadcast_shapes(call.shape(), tuple(call.integers("shape", 1) or ())))


def _tiled(call: Call) -> Array:
    times = call.integers("repeats", 1) or []
    call.allowance.take([length * each for length, each in zip(call.shape(), times, strict=True)])
    return np.tile(call.constant(0), times)


def _range(call: Call) -> Array:
    start, limit, step = (each.item() for each in _arrays(call))
    call.allowance.take([max(math.ceil((limit - start) / step), 0)])
    return np.arange(start, limit, step).astype(call.constant(0).dtype)


def _gathered(call: Call) -> Array:
    x, places = _arrays(call)
    axis = geometry.axis_in(call.get("axis", 0), x.ndim)
    call.allowance.take([*x.shape[:axis], places.size, *x.shape[axis + 1 :]])
    return np.asarray(np.take(x, places, axis))


def _joined(call: Call) -> Array:
    call.allowance.take([sum(each.size for each in _arrays(call))])
    return np.concatenate(_arrays(call), call.get("axis"))


def _cut(x: Array, ranges: dict[int, range]) -> Array:
    for axis, kept in ranges.items():
        part = slice(kept.start, kept.stop if kept.stop >= 0 else None, kept.step) if kept else slice(0)
        x = x[(slice(None),) * axis + (part,)]
    return x


def _split(call: Call) -> list[Array]:
    axis, ranges = geometry.split_ranges(call)
    return [_cut(call.constant(0), {axis: kept}) for kept in ranges]


def _padded(call: Call) -> Array:
    margins = geometry.pad_margins(call)
    require(call.get("mode", "constant") == "constant", "It pads a constant with its own values.")
    call.allowance.take([length + sum(margin) for length, margin in zip(call.shape(), margins, strict=True)])
    return np.pad(call.constant(0), margins, constant_values=call.number("value", 2, 0))


def _product(call: Call) -> Array:
    a, b = _arrays(call)
    require_fit(a.ndim and b.ndim)
    call.allowance.take(
        [*np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), *a.shape[-2:-1], b.shape[-1], 1 + a.shape[-1] // 64]
    )
    return np.asarray(a @ b)


def _cast(call: Call) -> Array:
    to = np.dtype(onnx.helper.tensor_dtype_to_np_dtype(call.get("to")))
    require(to.kind in "biuf", "It casts to a number type that Layerloom lacks.")
    return _counted(call, call.constant(0)).astype(to)


def _reshaped(call: Call) -> Array:
    x = call.constant(0)
    return (x if x.flags.c_contiguous else _counted(call, x)).reshape(geometry.new_shape(call))


def _clipped(call: Call) -> Array:
    x = _counted(call, call.constant(0))
    return np.asarray(np.clip(x, call.number("min", 1, -math.inf), call.number("max", 2, math.inf)), x.dtype)


def _hard_sigmoid(call: Call) -> Array:
    return _value_by_value(lambda x: np.clip(call.get("alpha", 0.2) * x + call.get("beta", 0.5), 0, 1), call)


def _elu(call: Call) -> Array:
    return _value_by_value(lambda x: np.where(x > 0, x, call.get("alpha", 1) * np.expm1(np.minimum(x, 0))), call)


def _triangle(call: Call) -> Array:
    keep: Callable[[Array, int], Array] = np.triu if call.get("upper", 1) else np.tril
    return keep(_counted(call, call.constant(0)), int(call.number("k", 1, 0)))


VALUE_BY_VALUE: dict[str, Handler] = {
    **{operator: partial(_value_by_value, function) for operator, function in _PLAIN.items()},
    "Mod": lambda call: _value_by_value(np.fmod if call.get("fmod") else np.mod, call),
    "Clip": _clipped,
    "HardSigmoid": _hard_sigmoid,
    "Elu": _elu,
    "Cast": _cast,
    "Identity": lambda call: call.constant(0),
}
REDUCING: dict[str, Handler] = {operator: partial(_reduced, function) for operator, function in _REDUCING.items()}

# These need only their input's shape, so they fold even when it is the data.
MEASURING: dict[str, Handler] = {
    "Shape": lambda call: np.array(call.shape()[call.get("start", 0) : call.get("end")], np.int64),
    "Size": lambda call: np.array(math.prod(call.shape()), np.int64),
}

FOLDING: dict[str, Handler] = {
    **VALUE_BY_VALUE,
    **REDUCING,
    **MEASURING,
    **dict.fromkeys(geometry.RESHAPING, _reshaped),
    "Constant": _constant,
    "ConstantOfShape": _filled,
    "Expand": _expanded,
    "Tile": _tiled,
    "Range": _range,
    "Gather": _gathered,
    "Concat": _joined,
    "Slice": lambda call: _cut(call.constant(0), geometry.sliced_ranges(call)),
    "Split": _split,
    "Pad": _padded,
    "Transpose": lambda call: call.constant(0).transpose(geometry.new_order(call)),
    "MatMul": _product,
    "Trilu": _triangle,
    "CastLike": lambda call: _counted(call, call.constant(0)).astype(call.constant(1).dtype),
}
