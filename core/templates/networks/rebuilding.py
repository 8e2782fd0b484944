"""Networks whose answer has the form of their input."""

import math

from layerloom.core.graph.graph import Graph
from layerloom.core.layers.activations import ReLU, Sigmoid
from layerloom.core.layers.convolution import Conv2d, ConvTranspose2d
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.ends import Output
from layerloom.core.layers.merges import Concat
from layerloom.core.layers.regularisation import Dropout
from layerloom.core.layers.shapes import Reshape
from layerloom.core.templates.ends import Ends
from layerloom.core.templates.sketch import Sketch, size_of


def autoencoder(ends: Ends) -> Graph:
    net, size = Sketch(ends.sample), math.prod(ends.sample)
    net.then(Dense(128), ReLU())
    # A code as long as the sample would let the network copy it and learn nothing.
    net.add(Dense(min(16, max(1, size // 2))), name="code")
    net.then(Dense(128), ReLU(), Dense(size))
    if ends.eight_bit:
        net.add(Sigmoid())
    if len(ends.sample) > 1:
        net.add(Reshape(ends.sample))
    return net.then(Output("mse", target="input"))


def unet(ends: Ends) -> Graph:
    """Aims at the data's target if that is a picture of the input's size, and else at the input, with pixels lost."""
    net = Sketch(ends.sample)
    target = ends.target if ends.target and ends.target[1:] == ends.sample[1:] else None
    if target is None:
        net.add(Dropout(0.2), name="noise")
    _level(net, (8, 16, 32))
    return net.then(Conv2d((target or ends.sample)[0], kernel=1), Output("mse", target="data" if target else "input"))


def _level(net: Sketch, widths: tuple[int, ...]) -> None:
    channels, deeper = widths[0], widths[1:]
    net.then(Conv2d(channels, kernel=3, padding=1), ReLU())
    if not deeper:
        return
    skip, (_, height, width) = net.last, net.shape
    net.halve()
    _level(net, deeper)
    # Halving rounds an odd length up; a wider filter with a border brings just that length back.
    kernel, border = size_of(2 + height % 2, 2 + width % 2), size_of(height % 2, width % 2)
    net.add(ConvTranspose2d(channels, kernel=kernel, stride=2, padding=border))
    net.add(Concat(), net.last, skip)
    net.then(Conv2d(channels, kernel=3, padding=1), ReLU())
