"""The program's operations as PyTorch's functions. Any layer can be written with these, a plug-in's too."""

from collections.abc import Callable, Mapping
from typing import Any

from layerloom.core.formats.torch_out.script import Script, items, margins, options, real, size
from layerloom.core.formats.torch_out.windows import average_pool, by_axis, convolve, max_pool, spread, unpool
from layerloom.core.program.operations.base import Operation
from layerloom.core.program.operations.copies import Joining, Padding, Permuting, Repeating, Reshaping, Slicing
from layerloom.core.program.operations.elementwise import Apply, Drop, Rescale, Sum, Times
from layerloom.core.program.operations.normalising import BatchNormalise, Normalise
from layerloom.core.program.operations.pooling import AveragePool, MaxPool, Spread, Unpool
from layerloom.core.program.operations.products import Convolve, PairProduct, Product
from layerloom.core.program.operations.recurrence import Recur
from layerloom.core.program.operations.softmax import SoftmaxOver
from layerloom.core.program.values import Value

_RECUR = '''def recur(cell, gates, weight, bias):
    """The state after each step, from the inputs' share of the gates: batch, step, gate, unit."""
    h = c = gates.new_zeros(gates.shape[0], gates.shape[3])
    states = []
    for outer in gates.unbind(1):
        inner = F.linear(h, weight, bias).view_as(outer)
        if cell == "rnn":
            h = torch.tanh(outer + inner)[:, 0]
        elif cell == "lstm":
            enter, forget, offer, leave = (outer + inner).unbind(1)
            c = forget.sigmoid() * c + enter.sigmoid() * offer.tanh()
            h = leave.sigmoid() * c.tanh()
        else:
            reset, keep = (outer + inner)[:, :2].sigmoid().unbind(1)
            h = (1 - keep) * torch.tanh(outer[:, 2] + reset * inner[:, 2]) + keep * h
        states.append(h)
    return torch.stack(states, 1)'''


def _line(code: str, scale: float, offset: float = 0.0) -> str:
    code += "" if scale == 1 else f" * {real(scale)}"
    return code + (f" {'-' if offset < 0 else '+'} {real(abs(offset))}" if offset else "")


FUNCTIONS: Mapping[str, Callable[[float, float], str]] = {
    "relu": lambda a, b: "F.relu({0})",
    "clamp": lambda a, b: f"{{0}}.clamp({real(max(a, -3.4e38))}, {real(min(b, 3.4e38))})",
    "leaky-relu": lambda a, b: f"F.leaky_relu({{0}}, {real(a)})",
    "elu": lambda a, b: _line(f"F.elu({{0}}{options(alpha=(real(a), 1.0))})", b),
    "gelu": lambda a, b: "F.gelu({0})",
    "silu": lambda a, b: "F.silu({0})",
    "sigmoid": lambda a, b: "torch.sigmoid({0})",
    "tanh": lambda a, b: "torch.tanh({0})",
    "softplus": lambda a, b: f"F.softplus({{0}}{options(beta=(real(a), 1.0), threshold=(real(b), 20.0))})",
    "softsign": lambda a, b: "F.softsign({0})",
    "asinh": lambda a, b: "torch.asinh({0})",
    "line": lambda a, b: _line("{0}", a, b),
    "power": lambda a, b: _line(f"{{0}}.pow({real(a)})", b),
}


def reshaped(old: Value, new: tuple[int, ...]) -> str:
    if old.shape == new:
        return "{0}"
    return "{0}.flatten(1)" if len(new) == 1 else f"{{0}}.reshape(-1, {items(new)})"


def _rescale(script: Script, op: Rescale) -> str:
    along = "" if op.axis is None else by_axis(op.x.shape, op.axis)
    parts = ((" * ", op.weight), (" + ", op.bias))
    return "{0}" + "".join(f"{sign}{script.weight(weight)}{along}" for sign, weight in parts if weight)


def _normalise(script: Script, op: Normalise) -> str:
    dim, epsilon = op.axis + 1, real(op.epsilon)
    if not op.centre:
        return f"F.normalize({{0}}, dim={dim}{options(eps=(epsilon, 1e-12))})"
    return f"F.layer_norm({{0}}.movedim({dim}, -1), ({op.x.shape[op.axis]},), eps={epsilon}).movedim(-1, {dim})"


def _batch_normalise(script: Script, op: BatchNormalise) -> str:
    weights = items([script.weight(each) for each in (op.mean, op.variance, op.weight, op.bias)])
    training = "self.training" if op.adapts else "False"
    return f"F.batch_norm({{0}}, {weights}, {training}, {real(op.momentum)}, {real(op.epsilon)})"


def _recur(script: Script, op: Recur) -> str:
    script.helpers[_RECUR] = None
    return f'recur("{op.cell}", {{0}}, {script.weight(op.weight)}, {script.weight(op.bias)})'


def _slice(script: Script, op: Slicing) -> str:
    return f"{{0}}[{':, ' * (op.axis + 1)}{op.start}:{op.start + op.y.shape[op.axis]}]"


def _repeat(script: Script, op: Repeating) -> str:
    times = tuple(new // old for new, old in zip(op.y.shape, op.x.shape, strict=True))
    if times[0] == 1 and 2 <= len(times) <= 4:
        return f'F.interpolate({{0}}, size={size(op.y.shape[1:])}, mode="nearest-exact")'
    return "{0}" + "".join(f".repeat_interleave({each}, {dim})" for dim, each in enumerate(times, 1) if each > 1)


def _join(script: Script, op: Joining) -> str:
    return f"torch.cat([{items([f'{{{port}}}' for port in range(len(op.inputs))])}], dim={op.axis + 1})"


# Each gives an expression in which {0}, {1} and so on stand for the operation's inputs.
OPERATIONS: Mapping[type[Operation], Callable[[Script, Any], str]] = {
    Product: lambda script, op: f"F.linear({{0}}, {script.weight(op.weight)}, {script.weight(op.bias)})",
    PairProduct: lambda script, op: "{0} @ {1}",
    Convolve: convolve,
    MaxPool: max_pool,
    AveragePool: average_pool,
    Spread: spread,
    Unpool: unpool,
    Apply: lambda script, op: FUNCTIONS[op.function](op.a, op.b),
    Rescale: _rescale,
    Times: lambda script, op: "{0} * {1}",
    Sum: lambda script, op: "{0} + {1}",
    Drop: lambda script, op: f"F.dropout({{0}}, {real(op.rate)}, self.training)",
    Normalise: _normalise,
    BatchNormalise: _batch_normalise,
    SoftmaxOver: lambda script, op: f"F.softmax({{0}}, dim={op.axis + 1})",
    Recur: _recur,
    Reshaping: lambda script, op: reshaped(op.x, op.y.shape),
    Joining: _join,
    Permuting: lambda script, op: f"{{0}}.permute(0, {items([axis + 1 for axis in op.order])})",
    Slicing: _slice,
    Padding: lambda script, op: f"F.pad({{0}}, {margins(*zip(*op.margins, strict=True))})",
    Repeating: _repeat,
}
