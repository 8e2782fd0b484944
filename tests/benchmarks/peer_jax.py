"""A graph in JAX, channels-last, with the whole step, from gathering the batch to Adam, under one `jit`."""

import functools
import time

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from layerloom.core.graph.traverse import execution_order

_CALL_SECONDS = 0.05
# These take, and give, values with the channels last.
_SPATIAL = ("conv", "conv-transpose", "max-pool", "avg-pool", "batch-norm", "global-avg-pool", "concat")
_ANY_LAYOUT = ("relu", "tanh", "gelu", "add", "dropout")


def _family(layer):
    return layer.kind.removesuffix("1d").removesuffix("2d")


def convert_weights(graph, weights):
    """Kernels as XLA likes them: [..., in, out]."""

    def convert(kind, array):
        if kind == "conv" and array.ndim > 1:
            return np.moveaxis(array, (0, 1), (-1, -2))
        if kind == "conv-transpose" and array.ndim > 1:
            return np.moveaxis(np.flip(array, range(2, array.ndim)), (0, 1), (-2, -1))
        return array.T if array.ndim == 2 and kind != "position-embedding" else array

    return {
        key: {
            name: jnp.array(convert(_family(graph.node(key).layer), array))
            for name, array in arrays.items()
            if not name.startswith("running")
        }
        for key, arrays in weights.items()
    }


def _convolve(operation, w, x):
    window, space = operation.window, "HW"[: x.ndim - 2]
    pads, stride, spread = list(zip(window.before, window.after, strict=True)), window.stride, None
    if operation.transposed:
        pads = [(size - 1 - before, size - 1 - after) for size, (before, after) in zip(window.size, pads, strict=True)]
        stride, spread = (1,) * len(space), stride
    axes = (f"N{space}C", f"{space}IO", f"N{space}C")
    y = lax.conv_general_dilated(x, w["weight"], stride, pads, spread, None, axes, operation.groups)
    return y + w["bias"] if "bias" in w else y


def _pool(window, x, largest):
    pads = [(0, 0), *zip(window.before, window.after, strict=True), (0, 0)]
    geometry = (1, *window.size, 1), (1, *window.stride, 1), pads
    if largest:
        return lax.reduce_window(x, -jnp.inf, lax.max, *geometry)
    return lax.reduce_window(x, 0.0, lax.add, *geometry) / window.taps


def _standardise(w, x, axes):
    return (x - x.mean(axes, keepdims=True)) * lax.rsqrt(x.var(axes, keepdims=True) + 1e-5) * w["weight"] + w["bias"]


def _lstm(w, x):
    def step(state, outer):
        enter, forget, offer, leave = jnp.split(outer + state[0] @ w["weight_hh_l0"], 4, -1)
        memory = jax.nn.sigmoid(forget) * state[1] + jax.nn.sigmoid(enter) * jnp.tanh(offer)
        return (jax.nn.sigmoid(leave) * jnp.tanh(memory), memory), None

    start = jnp.zeros((len(x), len(w["weight_hh_l0"])))
    outer = x.swapaxes(0, 1) @ w["weight_ih_l0"] + w["bias_ih_l0"] + w["bias_hh_l0"]
    return lax.scan(step, (start, start), outer)[0][0]


def _attend(heads, w, x):
    parts = jnp.split(x @ w["in_proj_weight"] + w["in_proj_bias"], 3, -1)
    gathered = jax.nn.dot_product_attention(*(part.reshape(*x.shape[:2], heads, -1) for part in parts))
    return gathered.reshape(x.shape) @ w["out_proj.weight"] + w["out_proj.bias"]


def _layer(layer, operation, w, key, x, *others):
    return {
        "dense": lambda: (x if layer.last_axis else x.reshape(len(x), -1)) @ w["weight"] + w["bias"],
        "conv": lambda: _convolve(operation, w, x),
        "conv-transpose": lambda: _convolve(operation, w, x),
        "max-pool": lambda: _pool(operation.window, x, largest=True),
        "avg-pool": lambda: _pool(operation.window, x, largest=False),
        "global-avg-pool": lambda: x.mean(tuple(range(1, x.ndim - 1))),
        "batch-norm": lambda: _standardise(w, x, tuple(range(x.ndim - 1))),
        "layer-norm": lambda: _standardise(w, x, -1),
        "lstm": lambda: _lstm(w, x),
        "self-attention": lambda: _attend(layer.heads, w, x),
        "position-embedding": lambda: x + w["weight"],
        "dropout": lambda: x * jax.random.bernoulli(key, 1 - layer.rate, x.shape) / (1 - layer.rate),
        "relu": lambda: jax.nn.relu(x),
        "tanh": lambda: jnp.tanh(x),
        "gelu": lambda: jax.nn.gelu(x, approximate=False),
        "add": lambda: x + others[0],
        "concat": lambda: jnp.concatenate([x, *others], -1),
        "reshape": lambda: x.reshape(len(x), *layer.shape),
        "permute": lambda: x.transpose(0, *(axis + 1 for axis in layer.order)),
    }[_family(layer)]()


def forward(analysis, parameters, x, key):
    """In the training phase. It keeps no running averages for batch norm, which only spares it work."""
    graph = analysis.graph
    first, *nodes, _ = execution_order(graph)
    values = {first.id: (x, False)}
    for node in nodes:
        arriving = [values[wire.source] for wire in graph.wires_into(node.id)]
        last = arriving[0][1] if _family(node.layer) in _ANY_LAYOUT else _family(node.layer) in _SPATIAL
        inputs = [
            value if was == last else jnp.moveaxis(value, *((1, -1) if last else (-1, 1))) for value, was in arriving
        ]
        operation = next(each for each in analysis.lowered.operations if each.layer == node.id)
        values[node.id] = _layer(node.layer, operation, parameters.get(node.id), key, *inputs), last
    y, last = values[nodes[-1].id]
    return jnp.moveaxis(y, -1, 1) if last else y


def steps(case, weights):
    """Takes some steps and yields their number of samples, for ever. JAX uses whatever cores the process may."""
    analysis, rate = case.analysis, case.project.training.learning_rate
    (x, scale, offset), (y, *y_scaling) = case.arrays()
    x, y = jnp.array(x), jnp.array(y)

    def loss(parameters, inputs, targets, key):
        scores = forward(analysis, parameters, inputs * scale + offset, key)
        if y_scaling:
            return jnp.mean((scores - (targets * y_scaling[0] + y_scaling[1])) ** 2)
        return -jnp.take_along_axis(jax.nn.log_softmax(scores), targets[:, None], 1).mean()

    @functools.partial(jax.jit, donate_argnums=0)
    def step(state, x, y, batch):
        parameters, means, squares, count = state
        value, gradients = jax.value_and_grad(loss)(parameters, x[batch], y[batch], jax.random.key(count))
        means = jax.tree.map(lambda mean, gradient: 0.9 * mean + 0.1 * gradient, means, gradients)
        squares = jax.tree.map(lambda square, gradient: 0.999 * square + 0.001 * gradient**2, squares, gradients)
        size = rate * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
        parameters = jax.tree.map(lambda w, m, v: w - size * m / (jnp.sqrt(v) + 1e-8), parameters, means, squares)
        return (parameters, means, squares, count + 1), value

    parameters = convert_weights(analysis.graph, weights)
    state = parameters, *(jax.tree.map(jnp.zeros_like, parameters) for _ in range(2)), jnp.int32(1)
    random, samples, most, deadline = np.random.default_rng(0), 0, case.batch, 0.0
    while True:
        for batch in random.permutation(len(x)).astype(np.int32).reshape(-1, case.batch):
            state, value = step(state, x, y, batch)
            samples += len(batch)
            # Steps are dispatched ahead of their results for a moment, and counted only once they are done.
            if time.perf_counter() > deadline or samples >= most:
                value.block_until_ready()
                late = time.perf_counter() > deadline
                most = max(most // 2, case.batch) if late else 2 * most
                yield samples
                samples, deadline = 0, time.perf_counter() + _CALL_SECONDS
