"""tiny-dnn's two recipes. The order and shapes of their weights are those of its files."""

from layerloom.core.graph.graph import Graph
from layerloom.core.layers.activations import ReLU, Softmax, Tanh
from layerloom.core.layers.arithmetic import Scale
from layerloom.core.layers.convolution import Conv2d
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.ends import Output
from layerloom.core.layers.pooling import TrainableAvgPool2d
from layerloom.core.layers.shapes import ZeroPad
from layerloom.core.templates.ends import Ends
from layerloom.core.templates.sketch import Sketch, size_of

_LENET_TABLE = (
    "1000111001111011",
    "1100011100111101",
    "1110001110010111",
    "0111001111001011",
    "0011100111101101",
    "0001110011110111",
)
_LENET_SIDE = 32


def lenet5_classic(ends: Ends) -> Graph:
    net = Sketch(ends.sample)
    # The border comes before the scaling, which turns its zeros into the −1 of the background.
    if border := size_of(*map(_lenet_border, ends.sample[1:])):
        net.add(ZeroPad(border))
    _centre(net, ends)
    net.then(Conv2d(6, kernel=5), Tanh(), TrainableAvgPool2d(2), Tanh())
    net.then(Conv2d(16, kernel=5, table=_LENET_TABLE), Tanh(), TrainableAvgPool2d(2), Tanh())
    net.then(Conv2d(120, kernel=5), Tanh(), Dense(ends.units))
    return net.then(Tanh(), Output("mse")) if ends.classes else net.then(ends.output)


def cifar10_classic(ends: Ends) -> Graph:
    net = Sketch(ends.sample)
    _centre(net, ends)
    for channels in (32, 32, 64):
        net.add(Conv2d(channels, kernel=5, padding=2))
        net.halve()
        net.add(ReLU())
    # The published weights were trained with no activation between these two.
    net.then(Dense(64), Dense(ends.units))
    return net.then(Softmax(), Output("binary-cross-entropy")) if ends.classes else net.then(ends.output)


def _centre(net: Sketch, ends: Ends) -> None:
    """Brings 8-bit pixels to −1..1. Other values are taken as the data's own scaling leaves them."""
    if ends.eight_bit:
        net.add(Scale(2.0, -1.0))


def _lenet_border(length: int) -> int:
    """Enough to reach 32 pixels, or beyond that a size that both pools divide, if there is one."""
    return (_LENET_SIDE + 1 - length) // 2 if length < _LENET_SIDE else -length % 4 // 2
