"""Small networks for a user's own pictures, tables and sounds."""

from layerloom.core.graph.graph import Graph, chain
from layerloom.core.layers.activations import ReLU
from layerloom.core.layers.convolution import Conv2d
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.ends import Input
from layerloom.core.layers.normalisation import BatchNorm
from layerloom.core.layers.pooling import GlobalAvgPool
from layerloom.core.templates.ends import Ends
from layerloom.core.templates.networks.plain import add_separable
from layerloom.core.templates.sketch import Sketch

_LONGEST_UNSTRIDED_SIDE = 80
_LAST_SIDE = 8
_MOST_CHANNELS = 64


def pictures(ends: Ends) -> Graph:
    """Batch norm makes up for dim 16-bit pictures, and the global pool keeps the weights few at any size."""
    net, channels = Sketch(ends.sample), 16
    kernel, stride = (5, 2) if max(ends.sample[1:]) > _LONGEST_UNSTRIDED_SIDE else (3, 1)
    net.then(Conv2d(channels, kernel=kernel, stride=stride, padding=kernel // 2, bias=False), BatchNorm(), ReLU())
    while channels < _MOST_CHANNELS or max(net.shape[1:]) > _LAST_SIDE:
        if max(net.shape[1:]) > _LAST_SIDE // 2:
            net.halve()
        channels = min(2 * channels, _MOST_CHANNELS)
        net.then(Conv2d(channels, kernel=3, padding=1, bias=False), BatchNorm(), ReLU())
    return net.then(GlobalAvgPool(), Dense(ends.units), ends.output)


def table(ends: Ends) -> Graph:
    return chain(Input(ends.sample), Dense(64), ReLU(), Dense(32), ReLU(), Dense(ends.units), ends.output)


def keyword_spotting(ends: Ends) -> Graph:
    """It strides at once, since the largest activations decide how much RAM a microcontroller needs."""
    net = Sketch(ends.sample)
    net.then(Conv2d(16, kernel=5, stride=2, padding=2, bias=False), BatchNorm(), ReLU())
    add_separable(net, [(32, 2), (48, 2), (48, 1)])
    return net.then(GlobalAvgPool(), Dense(ends.units), ends.output)
