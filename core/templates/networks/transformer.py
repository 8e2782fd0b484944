"""A small vision transformer."""

import math

from layerloom.core.graph.graph import Graph
from layerloom.core.layers.activations import GELU
from layerloom.core.layers.attention import PositionEmbedding, SelfAttention
from layerloom.core.layers.convolution import Conv2d
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.merges import Add
from layerloom.core.layers.normalisation import LayerNorm
from layerloom.core.layers.pooling import GlobalAvgPool
from layerloom.core.layers.shapes import Permute, Reshape
from layerloom.core.templates.ends import Ends
from layerloom.core.templates.sketch import Sketch, size_of

_PATCHES_PER_SIDE = 4
_FEATURES = 64
_BLOCKS = 2


def transformer(ends: Ends) -> Graph:
    net = Sketch(ends.sample)
    patch = size_of(*(math.ceil(length / _PATCHES_PER_SIDE) for length in ends.sample[1:]))
    net.add(Conv2d(_FEATURES, kernel=patch, stride=patch, padding="same"), name="patches")
    net.then(Reshape((_FEATURES, -1)), Permute((1, 0)), PositionEmbedding())
    for _ in range(_BLOCKS):
        skip = net.last
        net.then(LayerNorm(), SelfAttention(heads=4, positions=False))
        skip = net.add(Add(), net.last, skip)
        net.then(LayerNorm(), Dense(2 * _FEATURES, last_axis=True), GELU(), Dense(_FEATURES, last_axis=True))
        net.add(Add(), net.last, skip)
    return net.then(LayerNorm(), Permute((1, 0)), GlobalAvgPool(), Dense(ends.units), ends.output)
