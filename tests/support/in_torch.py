"""The same graph in PyTorch, written from the layers' settings alone, with nothing of their lowering."""

from functools import partial

import numpy as np
import pytest

from layerloom.core.graph.traverse import execution_order

torch = pytest.importorskip("torch", reason="needs PyTorch: pip install '.[peers]'")
functional = torch.nn.functional


def _pooling(layer):
    return layer.window, layer.window if layer.stride == "window" else layer.stride, layer.padding


def _by_channel(row, x):
    return row.reshape(-1, *[1] * (x.ndim - 2))


def _scaled(w, x):
    return x * _by_channel(w["weight"], x) + _by_channel(w["bias"], x)


def _for(x, name):
    return getattr(functional, f"{name}{x.ndim - 2}d")


def _convolution(layer, w, x):
    weight, groups = w["weight"], x.shape[1] if layer.groups == "depthwise" else layer.groups
    transposed = "transpose" in layer.kind
    if layer.table != "all":
        links = torch.tensor([[int(tick) for tick in row] for row in layer.table])
        weight = weight * (links if transposed else links.T)[..., None, None]
    if not transposed:
        return _for(x, "conv")(x, weight, w.get("bias"), layer.stride, layer.padding, layer.dilation, groups)
    padding = (layer.kernel - layer.stride) // 2 if layer.padding == "same" else layer.padding
    settings = layer.stride, padding, layer.output_padding, groups, layer.dilation
    return _for(x, "conv_transpose")(x, weight, w.get("bias"), *settings)


def _max_pool(layer, w, x):
    y, places = _for(x, "max_pool")(x, *_pooling(layer), ceil_mode=layer.round_up, return_indices=True)
    return y, (places, layer, x.shape)


def _max_unpool(layer, w, x, origin):
    places, pool, shape = origin
    # PyTorch gives every window that shares a maximum its gradient; a true one goes only to the value that is kept.
    flat = places.flatten(2)
    overwritten = (flat[..., None] == flat[..., None, :]).triu(1).any(-1).reshape(x.shape)
    return _for(x, "max_unpool")(torch.where(overwritten, x.detach(), x), places, *_pooling(pool), output_size=shape)


def _avg_unpool(layer, w, x):
    size = np.broadcast_to(layer.window, x.ndim - 2)
    ones, stride = (
        torch.ones(x.shape[1], 1, *size, dtype=x.dtype),
        layer.window if layer.stride == "window" else layer.stride,
    )
    return _scaled(w, _for(x, "conv_transpose")(x, ones, stride=stride, groups=x.shape[1]))


def _batch_norm(layer, w, x, training):
    running = w["running_mean"], w["running_var"]
    adapts = training and layer.trainable
    return functional.batch_norm(x, *running, w.get("weight"), w.get("bias"), adapts, layer.momentum, layer.epsilon)


def _layer_norm(layer, w, x):
    x = x.movedim(1, -1) if layer.over == "channels" else x
    shape = x.shape[1:] if layer.over == "sample" else x.shape[-1:]
    y = functional.layer_norm(x, shape, w.get("weight"), w.get("bias"), layer.epsilon)
    return y.movedim(-1, 1) if layer.over == "channels" else y


def _recurrent(layer, w, x):
    module = getattr(torch.nn, layer.title)(x.shape[-1], layer.units, bias=layer.bias, batch_first=True, dtype=x.dtype)
    states, _ = torch.func.functional_call(module, w, (x.flip(1) if layer.backwards else x,), strict=True)
    if layer.output == "last-step":
        return states[:, -1]
    return states.flip(1) if layer.backwards else states


def _affine(layer, w, x):
    shape = x.shape[1:] if layer.axis == "all" else (-1, *[1] * (x.ndim - 1 - _dim(layer) % x.ndim))
    return x * w["weight"].reshape(shape) + (w["bias"].reshape(shape) if layer.bias else 0)


def _attention(layer, w, x):
    module = torch.nn.MultiheadAttention(x.shape[-1], layer.heads, bias=layer.bias, batch_first=True, dtype=x.dtype)
    x, own = x + w.get("position", 0), {name: tensor for name, tensor in w.items() if name != "position"}
    return torch.func.functional_call(module, own, (x, x, x), strict=True)[0]


def _yolo(layer, w, x):
    is_size = torch.isin(torch.arange(x.shape[1]) % (layer.classes + 5), torch.tensor([2, 3]))
    return torch.where(is_size[:, None, None], x, getattr(functional, layer.activation)(x))


def _slice(layer, w, x):
    length = x.shape[_dim(layer)]
    return x.tensor_split([length // layer.parts * part for part in range(1, layer.parts)], _dim(layer))


def _dim(layer):
    return layer.axis + (layer.axis >= 0)


def _both(kind, function):
    return {f"{kind}1d": function, f"{kind}2d": function}


LAYERS = {
    "dense": lambda layer, w, x: functional.linear(x if layer.last_axis else x.flatten(1), w["weight"], w.get("bias")),
    **_both("conv", _convolution),
    **_both("conv-transpose", _convolution),
    **_both("max-pool", _max_pool),
    **_both("avg-pool", lambda layer, w, x: _for(x, "avg_pool")(x, *_pooling(layer))),
    **_both("trainable-avg-pool", lambda layer, w, x: _scaled(w, _for(x, "avg_pool")(x, *_pooling(layer)))),
    **_both("avg-unpool", _avg_unpool),
    "max-unpool": _max_unpool,
    "global-avg-pool": lambda layer, w, x: x.flatten(2).mean(2),
    "global-max-pool": lambda layer, w, x: x.flatten(2).amax(2),
    "upsample": lambda layer, w, x: functional.interpolate(x, scale_factor=layer.factor),
    **{
        name: lambda layer, w, x: getattr(functional, layer.kind)(x)
        for name in ("relu", "relu6", "selu", "silu", "tanh", "sigmoid", "softsign")
    },
    "identity": lambda layer, w, x: x,
    "leaky-relu": lambda layer, w, x: functional.leaky_relu(x, layer.slope),
    "elu": lambda layer, w, x: functional.elu(x, layer.alpha),
    "scaled-tanh": lambda layer, w, x: (1 + x.tanh()) / 2,
    "softplus": lambda layer, w, x: functional.softplus(x, layer.beta, layer.threshold),
    "asinh": lambda layer, w, x: x.asinh(),
    "softmax": lambda layer, w, x: x.softmax(_dim(layer)),
    "scale": lambda layer, w, x: x * layer.scale + layer.offset,
    "power": lambda layer, w, x: layer.scale * x**layer.exponent,
    "dropout": lambda layer, w, x: functional.dropout(x, layer.rate, training=False),
    "layer-norm": _layer_norm,
    "local-response-norm": lambda layer, w, x: functional.local_response_norm(
        x, layer.size, layer.alpha, layer.beta, layer.k
    ),
    "l2-norm": lambda layer, w, x: layer.scale * functional.normalize(x, dim=_dim(layer), eps=layer.epsilon),
    "add": lambda layer, w, *xs: sum(xs),
    "multiply": lambda layer, w, *xs: torch.stack(torch.broadcast_tensors(*xs)).prod(0),
    "gelu": lambda layer, w, x: functional.gelu(x, approximate="tanh" if layer.approximate else "none"),
    "clamp": lambda layer, w, x: x.clamp(layer.low, layer.high),
    "hard-sigmoid": lambda layer, w, x: functional.hardsigmoid(x),
    "hard-swish": lambda layer, w, x: functional.hardswish(x),
    "log-softmax": lambda layer, w, x: x.log_softmax(_dim(layer)),
    "affine": _affine,
    "crop": lambda layer, w, x: x.narrow(_dim(layer), layer.start, layer.length),
    "matrix-product": lambda layer, w, left, right: left @ right,
    "concat": lambda layer, w, *xs: torch.cat(xs, _dim(layer)),
    "slice": _slice,
    "yolo": _yolo,
    "flatten": lambda layer, w, x: x.flatten(1),
    "reshape": lambda layer, w, x: x.reshape(len(x), *layer.shape),
    "permute": lambda layer, w, x: x.permute(0, *(axis + 1 for axis in layer.order)),
    "zero-pad": lambda layer, w, x: functional.pad(
        x, np.broadcast_to(layer.padding, x.ndim - 2)[::-1].repeat(2).tolist()
    ),
    **dict.fromkeys(("rnn", "lstm", "gru"), _recurrent),
    "self-attention": _attention,
    "position-embedding": lambda layer, w, x: x + w["weight"],
}


class TorchNetwork:
    def __init__(self, graph, weights, dtype=torch.float64):
        self.graph, self.dtype = graph, dtype
        self.weights = {
            key: {
                name: torch.tensor(
                    np.array(array),
                    dtype=dtype,
                    requires_grad=not (graph.node(key).layer.frozen or name.startswith("running_")),
                )
                for name, array in arrays.items()
            }
            for key, arrays in weights.items()
        }

    def parameters(self):
        return [tensor for tensors in self.weights.values() for tensor in tensors.values() if tensor.requires_grad]

    def scores(self, inputs, training=False):
        """What arrives at each output layer, by id."""
        values, scores = {}, {}
        for node in execution_order(self.graph):
            arriving = [values[wire.source][wire.source_port] for wire in self.graph.wires_into(node.id)]
            if node.layer.kind == "input":
                values[node.id] = (torch.tensor(inputs[node.id], dtype=self.dtype),)
            elif node.layer.kind == "output":
                scores[node.id] = arriving[0]
            elif node.layer.kind == "batch-norm":
                values[node.id] = (_batch_norm(node.layer, self.weights[node.id], *arriving, training),)
            else:
                result = LAYERS[node.layer.kind](node.layer, self.weights.get(node.id, {}), *arriving)
                values[node.id] = result if isinstance(result, tuple) else (result,)
        return scores

    def loss(self, inputs, targets, class_weights=None):
        return sum(
            self.graph.node(key).layer.weight
            * self._one_loss(key, scores, torch.tensor(targets[key]), (class_weights or {}).get(key))
            for key, scores in self.scores(inputs, training=True).items()
        )

    def _one_loss(self, key, y, target, by_class):
        layer, last = self.graph.node(key).layer, self.graph.node(self.graph.wires_into(key)[0].source).layer.kind
        by_class = None if by_class is None else torch.tensor(by_class, dtype=self.dtype)
        if layer.loss == "cross-entropy":
            scores = y.log() if last == "softmax" else y
            return functional.cross_entropy(scores, target.long(), by_class, label_smoothing=layer.label_smoothing)
        shares = torch.ones(len(y), dtype=self.dtype)
        if not target.is_floating_point():
            shares = shares if by_class is None else by_class[target.long()]
            low, high = LEVELS.get(last, (0, 1))
            if layer.loss == "binary-cross-entropy":
                low, high = layer.label_smoothing / 2, 1 - layer.label_smoothing / 2
            target = low + (high - low) * functional.one_hot(target.long(), y.shape[1]).to(self.dtype)
        each = _elementwise_loss(layer, last)(y, target.to(self.dtype), reduction="none")
        return (each.flatten(1).mean(1) * shares).sum() / shares.sum()


# tiny-dnn's targets for a class label, by the last layer.
LEVELS = {"tanh": (-0.8, 0.8), "asinh": (-0.8, 0.8), **dict.fromkeys(("sigmoid", "relu", "identity"), (0.1, 0.9))}


def _elementwise_loss(layer, last):
    squashed = last in ("sigmoid", "softmax")
    return {
        "mse": functional.mse_loss,
        "absolute": functional.l1_loss,
        "absolute-eps": lambda y, t, reduction: functional.threshold((y - t).abs(), layer.epsilon, 0),
        "huber": partial(functional.huber_loss, delta=layer.delta),
        "binary-cross-entropy": (
            functional.binary_cross_entropy if squashed else functional.binary_cross_entropy_with_logits
        ),
    }[layer.loss]
