"""Operators that treat each value by itself."""

import math
from collections.abc import Callable
from functools import partial, reduce

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.formats.onnx_in.calls import Call, Handler, tidy_number
from layerloom.core.formats.onnx_in.cutting import broadcast
from layerloom.core.formats.onnx_in.flow import MIXES_SAMPLES, Flow
from layerloom.core.formats.onnx_in.masks import is_mask
from layerloom.core.formats.onnx_in.refusals import UnsupportedError, require, require_fit
from layerloom.core.formats.onnx_in.scaling import scaled
from layerloom.core.formats.onnx_in.steps import add
from layerloom.core.layers import activations
from layerloom.core.layers.arithmetic import Power, Scale
from layerloom.core.layers.base import Layer
from layerloom.core.layers.clipping import NO_LIMIT, Clamp, HardSigmoid, HardSwish
from layerloom.core.layers.merges import Add, Multiply
from layerloom.core.layers.regularisation import Dropout

_SELU_ALPHA, _SELU_GAIN = 1.6732632423543772, 1.0507009873554805

Operand = Array | Flow


def merged_flows(kind: type[Add] | type[Multiply], a: Flow, b: Flow) -> Flow:
    shape = _common_shape(a, b)
    if a.narrow and _common_shape(a.narrow, b) == shape:
        a = a.narrow
    if b.narrow and _common_shape(a, b.narrow) == shape:
        b = b.narrow
    a, b = a.with_rank(len(shape)), b.with_rank(len(shape))
    require(a.batch == b.batch and (not a.batch or a.shape[a.batch.axis] == b.shape[a.batch.axis]), MIXES_SAMPLES)
    larger = max(a, b, key=lambda each: (math.prod(each.shape), each.is_in_order))
    layout = larger.layout([axis for axis in range(len(shape)) if a.shape[axis] != b.shape[axis]])
    tap = add(kind(broadcast=a.shape != b.shape), a.laid_out(layout), b.laid_out(layout))
    return larger.after(tap, layout)


def combined(call: Call, kind: type[Add] | type[Multiply], a: Operand, b: Operand) -> Operand:
    if isinstance(a, Flow) and isinstance(b, Flow):
        return merged_flows(kind, a, b)
    x, constant = (a, b) if isinstance(a, Flow) else (b, a)
    assert isinstance(constant, np.ndarray)
    shape = _common_shape(x, constant)
    if not isinstance(x, Flow):
        call.allowance.take(shape)
        return np.asarray(x + constant if kind is Add else x * constant)
    x = broadcast(x, shape)
    if kind is Add:
        return scaled(x, call.allowance, offset=constant, trainable=not is_mask(constant))
    return scaled(x, call.allowance, constant)


def _common_shape(a: Operand, b: Operand) -> tuple[int, ...]:
    require_fit(all(m == n or 1 in (m, n) for m, n in zip(a.shape[::-1], b.shape[::-1], strict=False)))
    return np.broadcast_shapes(a.shape, b.shape)


def _operands(call: Call) -> list[Operand]:
    found = [each for each in call.args if isinstance(each, Flow | np.ndarray)]
    if call.get("broadcast") and "axis" in call.attributes:  # before opset 7
        trailing = found[0].ndim - call.get("axis") % found[0].ndim - found[1].ndim
        found[1] = reshaped(found[1], found[1].shape + (1,) * trailing)
    return found


def reshaped(x: Operand, shape: tuple[int, ...]) -> Operand:
    return x.reshaped(shape) if isinstance(x, Flow) else x.reshape(shape)


def _negated(x: Operand) -> Operand:
    return x.through(Scale(-1.0)) if isinstance(x, Flow) else np.asarray(-x.astype(np.float32))


def _difference(call: Call, a: Operand, b: Operand) -> Operand:
    return combined(call, Add, a, _negated(b))


def _quotient(call: Call) -> Operand:
    a, b = _operands(call)
    return combined(call, Multiply, a, b.through(Power(-1.0)) if isinstance(b, Flow) else np.asarray(1 / b))


def _mean(call: Call) -> Operand:
    return combined(call, Multiply, reduce(partial(combined, call, Add), _operands(call)), np.array(1 / len(call.args)))


def _extreme(call: Call, a: Operand, b: Operand) -> Operand:
    """The larger of two, or for Min the smaller."""
    is_max = call.operator == "Max"
    x, other = (a, b) if isinstance(a, Flow) else (b, a)
    if not isinstance(x, Flow):
        raise UnsupportedError("It begins with two constants.")
    if isinstance(other, np.ndarray) and other.size == 1:
        limit = tidy_number(other.item())
        return x.with_rank(max(x.ndim, other.ndim)).through(
            _clamp(limit, math.inf) if is_max else _clamp(-math.inf, limit)
        )
    gap = _difference(call, other, x)
    assert isinstance(gap, Flow)
    return combined(call, Add, x, gap.through(_clamp(0, math.inf) if is_max else _clamp(-math.inf, 0)))


def _clamp(low: float, high: float) -> Layer:
    low, high = (max(-NO_LIMIT, min(limit, NO_LIMIT)) for limit in (min(low, high), high))
    named: dict[tuple[float, float], Layer] = {(0, NO_LIMIT): activations.ReLU(), (0, 6): activations.ReLU6()}
    return named.get((low, high)) or Clamp(low, high)


def _power(call: Call) -> Flow:
    x, exponent = call.flow(), call.constant(1, "exponent")
    require(exponent.size == 1, "It has several exponents, and a layer has one.")
    return x.with_rank(max(x.ndim, exponent.ndim)).through(Power(tidy_number(exponent.item())))


def _prelu(call: Call) -> Operand:
    x, slopes = call.flow(), call.constant(1, "slopes")
    if slopes.size == 1:
        return x.through(activations.LeakyReLU(tidy_number(slopes.item())))
    if call.opset < 7 and slopes.ndim == 1:
        slopes = slopes.reshape(-1, *[1] * (x.ndim - 2))
    below = scaled(x.through(_clamp(-math.inf, 0)), call.allowance, slopes)
    return merged_flows(Add, x.through(activations.ReLU()), below)


def _selu(call: Call) -> Flow:
    alpha, gain = call.setting("alpha", _SELU_ALPHA), call.setting("gamma", _SELU_GAIN)
    if np.allclose((alpha, gain), (_SELU_ALPHA, _SELU_GAIN), 1e-6, 0):
        return call.flow().through(activations.SELU())
    return call.flow().through(activations.ELU(alpha)).through(Scale(gain))


def _celu(call: Call) -> Flow:
    alpha = call.setting("alpha", 1)
    narrowed = scaled(call.flow(), call.allowance, np.array(1 / alpha))
    require(alpha > 0, "Its alpha is not above 0.")
    return scaled(narrowed.through(activations.ELU()), call.allowance, np.array(alpha))


def _hard_sigmoid(call: Call) -> Flow:
    slope, offset = call.setting("alpha", 0.2), call.setting("beta", 0.5)
    if math.isclose(slope, 1 / 6, rel_tol=1e-6) and offset == 0.5:
        return call.flow().through(HardSigmoid())
    return call.flow().through(Scale(slope, offset)).through(Clamp(0.0, 1.0))


def _swish(call: Call) -> Flow:
    x, alpha = call.flow(), call.setting("alpha", 1)
    if alpha == 1:
        return x.through(activations.SiLU())
    return merged_flows(Multiply, x, x.through(Scale(alpha)).through(activations.Sigmoid()))


def _mish(call: Call) -> Flow:
    x = call.flow()
    return merged_flows(Multiply, x, x.through(activations.Softplus()).through(activations.Tanh()))


def _dropout(call: Call) -> Flow:
    rate, in_training = call.number("ratio", 1, 0.5), call.optional(2, "training mode")
    require(in_training is None or not (in_training.any() and rate), "It drops values in predicting too.")
    require(not any(call.wanted[1:]), "Its mask is used, and a layer gives none.")
    x = call.flow()
    return Flow(add(Dropout(rate), x.tap), x.axes, x.batch) if rate else x


def _is_nan(call: Call) -> Array:
    """PyTorch's attention asks this of its softmax, which gives NaN only for a row that is wholly masked."""
    require(isinstance(call.flow().tap.step.layer, activations.Softmax), "It looks for NaN, which no layer does.")
    return np.broadcast_to(False, call.shape())


def _where(call: Call) -> Operand:
    mask, (_, yes, no) = call.constant(0, "condition"), _operands(call)
    shape = np.broadcast_shapes(mask.shape, yes.shape, no.shape)
    if mask.all() or not mask.any():
        chosen = yes if mask.all() else no
        return broadcast(chosen, shape) if isinstance(chosen, Flow) else np.broadcast_to(chosen, shape)

    def masked(x: Operand, kept: Array) -> Operand:
        call.allowance.take(shape)
        if isinstance(x, Flow):
            return scaled(broadcast(x, shape), call.allowance, kept, trainable=False)
        return np.where(kept, x, 0)

    parts = masked(yes, mask), masked(no, ~mask)
    x, other = parts if isinstance(parts[0], Flow) else parts[::-1]
    assert isinstance(x, Flow)
    if isinstance(other, Flow):
        return merged_flows(Add, x, other)
    return scaled(x, call.allowance, offset=other, trainable=False)


_LAYERS: dict[str, Callable[[Call], Layer]] = {
    "Relu": lambda call: activations.ReLU(),
    "Tanh": lambda call: activations.Tanh(),
    "Sigmoid": lambda call: activations.Sigmoid(),
    "Softplus": lambda call: activations.Softplus(),
    "Softsign": lambda call: activations.Softsign(),
    "Asinh": lambda call: activations.Asinh(),
    "HardSwish": lambda call: HardSwish(),
    "LeakyRelu": lambda call: activations.LeakyReLU(call.setting("alpha", 0.01)),
    "Elu": lambda call: activations.ELU(call.setting("alpha", 1)),
    "Gelu": lambda call: activations.GELU(call.get("approximate") == "tanh"),
    "Clip": lambda call: _clamp(call.number("min", 1, -math.inf), call.number("max", 2, math.inf)),
    "Abs": lambda call: activations.LeakyReLU(-1.0),
    "Neg": lambda call: Scale(-1.0),
    "Sqrt": lambda call: Power(0.5),
    "Reciprocal": lambda call: Power(-1.0),
}

ARITHMETIC: dict[str, Handler] = {
    **dict.fromkeys(_LAYERS, lambda call: call.flow().through(_LAYERS[call.operator](call))),
    **dict.fromkeys(("Add", "Sum"), lambda call: reduce(partial(combined, call, Add), _operands(call))),
    **dict.fromkeys(("Max", "Min"), lambda call: reduce(partial(_extreme, call), _operands(call))),
    "Mul": lambda call: combined(call, Multiply, *_operands(call)),
    "Sub": lambda call: _difference(call, *_operands(call)),
    "Div": _quotient,
    "Mean": _mean,
    "Pow": _power,
    "PRelu": _prelu,
    "Selu": _selu,
    "Celu": _celu,
    "HardSigmoid": _hard_sigmoid,
    "Swish": _swish,
    "Mish": _mish,
    "IsNaN": _is_nan,
    "Where": _where,
    "Dropout": _dropout,
}
