"""The layers that ONNX has an operator of its own for. Any other is written operation by operation."""

from collections.abc import Callable, Mapping
from functools import partial, reduce

import numpy as np

from layerloom.core.formats.exporting.lowered import Lowered
from layerloom.core.formats.onnx_out.draft import Draft, Tensor
from layerloom.core.formats.onnx_out.operations import add_operation, layer_normalise
from layerloom.core.formats.onnx_out.recurrence import cell
from layerloom.core.layers.axes import axis_of
from layerloom.core.layers.base import Layer
from layerloom.core.layers.clipping import HardSigmoid, HardSwish
from layerloom.core.layers.log_softmax import LogSoftmax
from layerloom.core.layers.merges import Add, Multiply
from layerloom.core.layers.normalisation import LayerNorm, LocalResponseNorm
from layerloom.core.layers.pooling import GlobalAvgPool, GlobalMaxPool
from layerloom.core.layers.recurrent import GRU, LSTM, RNN, Recurrent
from layerloom.core.layers.shapes import Slice
from layerloom.core.program.operations.copies import Slicing
from layerloom.core.program.operations.elementwise import Rescale
from layerloom.core.program.operations.normalising import Normalise
from layerloom.core.program.operations.products import Product
from layerloom.core.program.operations.recurrence import Recur


def _global_pool(operator: str) -> Callable[[Draft, Layer, Lowered, Tensor], list[Tensor]]:
    return lambda draft, layer, lowered, x: [draft.add("Flatten", draft.add(operator, x))]


def _merge(operator: str) -> Callable[..., list[Tensor]]:
    return lambda draft, layer, lowered, *parts: [reduce(partial(draft.add, operator), parts)]


def _log_softmax(draft: Draft, layer: LogSoftmax, lowered: Lowered, x: Tensor) -> list[Tensor]:
    return [draft.add("LogSoftmax", x, axis=axis_of(lowered.inputs[0], layer.axis) + 1)]


def _layer_norm(draft: Draft, layer: LayerNorm, lowered: Lowered, x: Tensor) -> list[Tensor]:
    (normalise,), scale = lowered.every(Normalise), lowered.first(Rescale)
    if layer.over != "sample":
        return [layer_normalise(draft, normalise, x, scale)]
    weight, bias = (draft.optional(scale.weight), draft.optional(scale.bias)) if scale else (None, None)
    weight = weight or draft.constant(np.ones(lowered.inputs[0].shape), "ones")
    return [draft.add("LayerNormalization", x, weight, bias, axis=1, epsilon=float(layer.epsilon))]


def _response_norm(draft: Draft, layer: LocalResponseNorm, lowered: Lowered, x: Tensor) -> list[Tensor] | None:
    # onnxruntime runs no others.
    if len(lowered.inputs[0].shape) != 3 or not (layer.size % 2 and layer.alpha and layer.beta):
        return None
    settings = {"alpha": float(layer.alpha), "beta": float(layer.beta), "bias": float(layer.k)}
    return [draft.add("LRN", x, size=layer.size, **settings)]


def _slice(draft: Draft, layer: Slice, lowered: Lowered, x: Tensor) -> list[Tensor]:
    parts = lowered.every(Slicing)
    lengths = draft.whole([part.y.shape[part.axis] for part in parts], "lengths")
    return draft.add_several(len(parts), "Split", x, lengths, axis=parts[0].axis + 1)


def _recurrent(draft: Draft, layer: Recurrent, lowered: Lowered, x: Tensor) -> list[Tensor]:
    (entry,), (recur,) = lowered.every(Product), lowered.every(Recur)
    return [cell(draft, recur, x, entry, last_step=layer.output == "last-step", backwards=layer.backwards)]


# A rule that returns None leaves the layer to its operations.
_LAYERS: Mapping[type[Layer], Callable[..., list[Tensor] | None]] = {
    Add: _merge("Add"),
    Multiply: _merge("Mul"),
    HardSigmoid: lambda draft, layer, lowered, x: [draft.add("HardSigmoid", x, alpha=1 / 6, beta=0.5)],
    HardSwish: lambda draft, layer, lowered, x: [draft.add("HardSwish", x)],
    LogSoftmax: _log_softmax,
    GlobalAvgPool: _global_pool("GlobalAveragePool"),
    GlobalMaxPool: _global_pool("GlobalMaxPool"),
    LayerNorm: _layer_norm,
    LocalResponseNorm: _response_norm,
    Slice: _slice,
    RNN: _recurrent,
    LSTM: _recurrent,
    GRU: _recurrent,
}


def add_layer(draft: Draft, lowered: Lowered) -> None:
    """The layer's main node and its result take its name, and the rest are named under it."""
    layer, first = lowered.node.layer, len(draft.steps)
    draft.scope = name = lowered.node.name
    rule = _LAYERS.get(type(layer))
    if rule and (results := rule(draft, layer, lowered, *(draft.tensors[value] for value in lowered.inputs))):
        draft.tensors.update(zip(lowered.outputs, results, strict=True))
    else:
        for operation in lowered.operations:
            add_operation(draft, operation)
    if steps := draft.steps[first:]:
        weights = (weight for operation in lowered.operations for weight in operation.weights)
        holders = {draft.holders[weight] for weight in weights if weight in draft.holders}
        weighted = (step for step in steps if step.operator != "Transpose" and holders.intersection(step.inputs))
        next(weighted, steps[-1]).label = name
    made = {tensor for step in steps for tensor in step.outputs}
    for port, value in zip(layer.output_ports, lowered.outputs, strict=False):
        if draft.tensors[value] in made:
            draft.tensors[value].label = name if len(lowered.outputs) == 1 else f"{name}/{port.name}"
