"""Making layers that were trained on 8-bit colour photographs take other pictures."""

import numpy as np

from layerloom.core.arrays import Array, Weights
from layerloom.core.data.fitting import EIGHT_BIT
from layerloom.core.data.schema import InputSchema, Scaling
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.parts import Node
from layerloom.core.layers.convolution import Conv2d
from layerloom.core.layers.normalisation import BatchNorm

# The preprocessing is a frozen layer, so that it goes wherever the network does: into runs, folds, files and exports.
SCALING_NAME = "imagenet_scaling"
SCALING_LAYER = BatchNorm(affine=False, epsilon=1e-12, trainable=False)

_MEANS, _DEVIATIONS = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def scaling_node(graph: Graph) -> Node | None:
    return next((node for node in graph.nodes if node.name == SCALING_NAME and isinstance(node.layer, BatchNorm)), None)


def adapts_to_data(graph: Graph) -> bool:
    node = scaling_node(graph)
    return node is not None and node.layer.frozen


def adapted_weights(analysis: Analysis, weights: Weights) -> Weights:
    """What the scaling layer and the convolution after it need for the analysis's data. Others have no such layer."""
    node = scaling_node(analysis.graph)
    if node is None or analysis.schema is None or node.id not in analysis.facts or not node.layer.frozen:
        return {}
    channels = analysis.facts[node.id].shapes[0][0]
    adapted = {node.id: _statistics(analysis.schema.inputs[0], channels)}
    for wire in analysis.graph.wires_out_of(node.id):
        layer, held = analysis.graph.node(wire.target).layer, weights.get(wire.target, {})
        if isinstance(layer, Conv2d) and layer.groups == 1 and "weight" in held and wire.target in analysis.facts:
            kernels = for_channels(held["weight"], channels) if held["weight"].ndim == 4 else held["weight"]
            if kernels is not held["weight"] and kernels.shape == analysis.facts[wire.target].weights[0].shape:
                adapted[wire.target] = {**held, "weight": kernels}
    return adapted


def for_channels(kernels: Array, channels: int) -> Array:
    """Kernels for another number of channels. If all of a picture's channels are equal, they answer as before.

    The channels take the colours in turn, so that they can be told apart. A colour that is left over goes to them all.
    """
    colours = kernels.shape[1]
    if channels == colours:
        return kernels
    shares = (np.arange(channels) % colours == np.arange(colours)[:, None]).astype(np.float32)
    shares[channels:] = 1
    return np.ascontiguousarray(np.einsum("oihw,ij->ojhw", kernels, shares / shares.sum(1, keepdims=True)))


def _statistics(source: InputSchema, channels: int) -> dict[str, Array]:
    """Values from 0 to 1 get ImageNet's scaling. The data's own has brought any others to about mean 0 and spread 1."""
    if source.scaling != EIGHT_BIT and (source.scaling != Scaling() or source.beyond_unit):
        means, deviations = np.zeros(channels), np.ones(channels)
    elif channels == len(_MEANS):
        means, deviations = _MEANS, _DEVIATIONS
    else:
        means, deviations = np.full(channels, _MEANS.mean()), np.full(channels, _DEVIATIONS.mean())
    return {"running_mean": means.astype(np.float32), "running_var": np.square(deviations).astype(np.float32)}
