"""The templates' graphs."""

from layerloom.core.graph.graph import Graph, chain
from layerloom.core.layers.activations import ReLU
from layerloom.core.layers.convolution import Conv2d
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.ends import Input, Output
from layerloom.core.layers.pooling import MaxPool2d


def mlp() -> Graph:
    return chain(Input((1, 28, 28)), Dense(256), ReLU(), Dense(128), ReLU(), Dense(10), Output())


def lenet5() -> Graph:
    return chain(
        Input((1, 28, 28)),
        *(Conv2d(6, kernel=5, padding=2), ReLU(), MaxPool2d(2)),
        *(Conv2d(16, kernel=5), ReLU(), MaxPool2d(2)),
        *(Dense(120), ReLU(), Dense(84), ReLU(), Dense(10)),
        Output(),
    )


def convnet() -> Graph:
    return chain(
        Input((1, 28, 28)),
        *(Conv2d(32, kernel=3, padding=1), ReLU(), MaxPool2d(2)),
        *(Conv2d(64, kernel=3, padding=1), ReLU(), MaxPool2d(2)),
        *(Dense(128), ReLU(), Dense(10)),
        Output(),
    )
