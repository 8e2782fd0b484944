"""Chains of dense layers and convolutions."""

from collections.abc import Sequence

from layerloom.core.graph.graph import Graph, chain
from layerloom.core.layers.activations import ReLU
from layerloom.core.layers.convolution import Conv2d
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.ends import Input
from layerloom.core.layers.normalisation import BatchNorm
from layerloom.core.layers.pooling import GlobalAvgPool
from layerloom.core.templates.ends import GREY_DIGITS, Ends
from layerloom.core.templates.sketch import Sketch


def mlp(ends: Ends) -> Graph:
    return chain(Input(ends.sample), Dense(256), ReLU(), Dense(128), ReLU(), Dense(ends.units), ends.output)


def spirals(ends: Ends) -> Graph:
    return chain(Input(ends.sample), Dense(32), ReLU(), Dense(32), ReLU(), Dense(ends.units), ends.output)


def digits(ends: Ends) -> Graph:
    """The first filters are wide and start faint, so that what they learn is not hidden under their first noise."""
    net = Sketch(ends.sample)
    for convolution in (Conv2d(8, kernel=7, padding=3, weight_scale=0.2), Conv2d(16, kernel=5, padding=2)):
        net.then(convolution, ReLU())
        net.halve()
    return net.then(Dense(ends.units), ends.output)


def lenet5(ends: Ends = GREY_DIGITS) -> Graph:
    net = Sketch(ends.sample)
    net.then(Conv2d(6, kernel=5, padding=2), ReLU())
    net.halve()
    # Without a border, the second convolution would leave nothing of a small picture.
    net.then(Conv2d(16, kernel=5, padding=2 if min(net.shape[1:]) < 6 else 0), ReLU())
    net.halve()
    return net.then(Dense(120), ReLU(), Dense(84), ReLU(), Dense(ends.units), ends.output)


def convnet(ends: Ends) -> Graph:
    net = Sketch(ends.sample)
    for channels in (32, 64):
        net.then(Conv2d(channels, kernel=3, padding=1), ReLU())
        net.halve()
    return net.then(Dense(128), ReLU(), Dense(ends.units), ends.output)


def separable(ends: Ends) -> Graph:
    net = Sketch(ends.sample)
    net.then(Conv2d(16, kernel=3, stride=2, padding=1, bias=False), BatchNorm(), ReLU())
    add_separable(net, [(32, 1), (64, 2), (64, 1), (128, 2)])
    return net.then(GlobalAvgPool(), Dense(ends.units), ends.output)


def add_separable(net: Sketch, blocks: Sequence[tuple[int, int]]) -> None:
    """Each block is given as its channels and its stride."""
    for number, (channels, stride) in enumerate(blocks, 1):
        depthwise = Conv2d(net.shape[0], kernel=3, stride=stride, padding=1, bias=False, groups="depthwise")
        net.add(depthwise, name=f"depthwise{number}")
        net.then(BatchNorm(), ReLU())
        net.add(Conv2d(channels, kernel=1, bias=False), name=f"pointwise{number}")
        net.then(BatchNorm(), ReLU())
