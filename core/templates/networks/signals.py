"""Networks for windows of readings. Of a window's two axes, the longer is taken as time."""

from layerloom.core.arrays import Shape
from layerloom.core.graph.graph import Graph
from layerloom.core.layers.activations import ReLU
from layerloom.core.layers.convolution import Conv1d
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.pooling import GlobalAvgPool, MaxPool1d
from layerloom.core.layers.recurrent import LSTM
from layerloom.core.layers.shapes import Permute
from layerloom.core.templates.ends import Ends
from layerloom.core.templates.sketch import Sketch


def sensor_conv1d(ends: Ends) -> Graph:
    window = _window(ends.sample)
    net, length = Sketch(window), max(window)
    if window[0] > window[1]:
        net.add(Permute((1, 0)))
    for channels in (16, 32):
        net.then(Conv1d(channels, kernel=5, padding=2), ReLU())
        if length > 1:
            net.add(MaxPool1d(2, round_up=length % 2 == 1))
            length = (length + 1) // 2
    return net.then(Conv1d(64, kernel=5, padding=2), ReLU(), GlobalAvgPool(), Dense(ends.units), ends.output)


def lstm(ends: Ends) -> Graph:
    window = _window(ends.sample)
    net = Sketch(window)
    if window[0] < window[1]:
        net.add(Permute((1, 0)))
    return net.then(LSTM(32), Dense(ends.units), ends.output)


def _window(sample: Shape) -> Shape:
    """A row is one channel, and a window that was read as a grey picture loses its first axis again."""
    return (1, *sample)[-2:]
