"""The layers that PyTorch has a module or a function for. Any other is written operation by operation."""

from collections.abc import Callable, Mapping
from typing import Any

from layerloom.core.formats.exporting.lowered import Lowered
from layerloom.core.formats.exporting.windows import spare
from layerloom.core.formats.torch_out.operations import OPERATIONS
from layerloom.core.formats.torch_out.script import Script, options, real, size
from layerloom.core.formats.torch_out.windows import filter_options, padded
from layerloom.core.layers.activations import GELU, SELU, ReLU6, ScaledTanh
from layerloom.core.layers.attention import SelfAttention
from layerloom.core.layers.axes import axis_of
from layerloom.core.layers.base import Layer
from layerloom.core.layers.clipping import HardSigmoid, HardSwish
from layerloom.core.layers.convolution import Conv1d, Conv2d, ConvTranspose1d, ConvTranspose2d, Filters
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.log_softmax import LogSoftmax
from layerloom.core.layers.merges import Add, Multiply
from layerloom.core.layers.normalisation import BatchNorm, LayerNorm, LocalResponseNorm
from layerloom.core.layers.pooling import GlobalAvgPool, GlobalMaxPool
from layerloom.core.layers.recurrent import GRU, LSTM, RNN, Recurrent
from layerloom.core.program.operations.products import Convolve
from layerloom.core.program.values import Weight

_CONNECT = '''def connect(module, table):
    """Keeps the missing connections at 0 in training. The table's rows and columns are the weight's first two axes."""
    mask = torch.tensor([[tick == "1" for tick in row] for row in table])
    mask = mask.reshape(*mask.shape, *[1] * (module.weight.ndim - 2))
    module.weight.register_hook(lambda gradient: gradient * mask.to(gradient.device))'''


def _weights(lowered: Lowered) -> list[Weight]:
    return [weight for operation in lowered.operations for weight in operation.weights]


def _dense(script: Script, layer: Dense, lowered: Lowered) -> str:
    (x,), weights = lowered.inputs, _weights(lowered)
    made = f"nn.Linear({weights[0].shape[1]}, {layer.units}{options(bias=(layer.bias, True))})"
    return f"{script.module(made, weights)}({{0}}{'' if layer.last_axis or len(x.shape) == 1 else '.flatten(1)'})"


def _convolution(script: Script, layer: Filters, lowered: Lowered) -> str:
    (op,) = lowered.every(Convolve)
    window, even = op.window, op.window.before == op.window.after
    settings = filter_options(window, op.groups, window.before if even or op.transposed else (0,))
    x, cut = "{0}" if even or op.transposed else padded(window), ""
    if op.transposed:
        extra = spare(window, op.x.shape[1:], op.y.shape[1:])
        settings += options(output_padding=(size(extra), 0))
        # PyTorch cuts as much from the far end as from the near one, and “same” may need one more.
        cut = "" if even else f"[..., {', '.join(f':{length}' for length in op.y.shape[1:])}]"
    kind = f"nn.Conv{'Transpose' * op.transposed}{layer.axes}d"
    sizes = f"{op.x.shape[0]}, {layer.channels}, {size(window.size)}"
    module = script.module(f"{kind}({sizes}{settings}{options(bias=(layer.bias, True))})", op.weights)
    if op.weight.mask is not None and op.weight.trainable:
        script.helpers[_CONNECT] = None
        rows = ["".join("01"[int(tick)] for tick in row) for row in op.weight.mask.reshape(op.weight.shape[:2])]
        script.constructor.append(f"connect({module}, {rows})".replace("'", '"'))
    return f"{module}({x}){cut}"


def _batch_norm(script: Script, layer: BatchNorm, lowered: Lowered) -> str | None:
    shape = lowered.inputs[0].shape
    if len(shape) > 4:
        return None
    settings = options(
        eps=(real(layer.epsilon), 1e-5), momentum=(real(layer.momentum), 0.1), affine=(layer.affine, True)
    )
    return script.module(f"nn.BatchNorm{max(1, len(shape) - 1)}d({shape[0]}{settings})", _weights(lowered)) + "({0})"


def _layer_norm(script: Script, layer: LayerNorm, lowered: Lowered) -> str:
    shape = lowered.inputs[0].shape
    over = {"sample": shape, "channels": shape[0], "last-axis": shape[-1]}[layer.over]
    settings = options(eps=(real(layer.epsilon), 1e-5), elementwise_affine=(layer.affine, True))
    module = script.module(f"nn.LayerNorm({over}{settings})", _weights(lowered))
    return module + ("({0}.movedim(1, -1)).movedim(-1, 1)" if layer.over == "channels" else "({0})")


def _response_norm(script: Script, layer: LocalResponseNorm, lowered: Lowered) -> str | None:
    settings = f"{layer.size}, alpha={real(layer.alpha)}, beta={real(layer.beta)}, k={real(layer.k)}"
    return f"F.local_response_norm({{0}}, {settings})" if len(lowered.inputs[0].shape) > 1 else None


def _recurrent(script: Script, layer: Recurrent, lowered: Lowered) -> str:
    sizes = f"{lowered.inputs[0].shape[1]}, {layer.units}{options(bias=(layer.bias, True))}"
    module = script.module(f"nn.{layer.cell.upper()}({sizes}, batch_first=True)", _weights(lowered))
    flip = ".flip(1)" * layer.backwards
    return f"{module}({{0}}{flip})[0]" + ("[:, -1]" if layer.output == "last-step" else flip)


def _attention(script: Script, layer: SelfAttention, lowered: Lowered) -> None:
    (x,), weights = lowered.inputs, _weights(lowered)
    position = weights.pop(0) if layer.positions else None
    sizes = f"{x.shape[1]}, {layer.heads}{options(bias=(layer.bias, True))}"
    module = script.module(f"nn.MultiheadAttention({sizes}, batch_first=True)", weights)
    x = script.then(f"{{0}} + {script.weight(position)}", x) if position else x
    script.say(lowered.outputs, f"{module}({{0}}, {{0}}, {{0}}, need_weights=False)[0]", [x])


def _merge(sign: str) -> Callable[[Script, Layer, Lowered], str]:
    return lambda script, layer, lowered: sign.join(f"{{{port}}}" for port in range(len(lowered.inputs)))


def _always(code: str) -> Callable[[Script, Layer, Lowered], str]:
    return lambda script, layer, lowered: code


# A rule returns an expression of the layer's inputs, or makes statements itself, or leaves it to the operations.
_LAYERS: Mapping[type[Layer], Callable[[Script, Any, Lowered], str | None]] = {
    Dense: _dense,
    **dict.fromkeys((Conv1d, Conv2d, ConvTranspose1d, ConvTranspose2d), _convolution),
    **dict.fromkeys((RNN, LSTM, GRU), _recurrent),
    SelfAttention: _attention,
    BatchNorm: _batch_norm,
    LayerNorm: _layer_norm,
    LocalResponseNorm: _response_norm,
    GlobalAvgPool: _always("{0}.flatten(2).mean(2)"),
    GlobalMaxPool: _always("{0}.flatten(2).amax(2)"),
    Add: _merge(" + "),
    Multiply: _merge(" * "),
    ReLU6: _always("F.relu6({0})"),
    SELU: _always("F.selu({0})"),
    ScaledTanh: _always("(1 + torch.tanh({0})) / 2"),
    HardSigmoid: _always("F.hardsigmoid({0})"),
    HardSwish: _always("F.hardswish({0})"),
    GELU: lambda script, layer, lowered: 'F.gelu({0}, approximate="tanh")' if layer.approximate else None,
    LogSoftmax: lambda script, layer, lowered: (
        f"F.log_softmax({{0}}, dim={axis_of(lowered.inputs[0], layer.axis) + 1})"
    ),
}


def add_layer(script: Script, lowered: Lowered) -> None:
    script.begin(lowered.node.name)
    said, rule = len(script.statements), _LAYERS.get(type(lowered.node.layer))
    if rule and (code := rule(script, lowered.node.layer, lowered)):
        script.say(lowered.outputs, code, lowered.inputs)
    if len(script.statements) == said:
        for op in lowered.operations:
            script.say(op.outputs, OPERATIONS[type(op)](script, op), op.inputs)
