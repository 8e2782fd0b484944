"""Seeded networks with branches, merges and fan-out."""

import numpy as np

from layerloom.core import (
    Add,
    AvgPool2d,
    Concat,
    Conv2d,
    Dense,
    Dropout,
    Flatten,
    Graph,
    Input,
    MaxPool2d,
    Output,
    ReLU,
    Sigmoid,
    Softmax,
    Tanh,
    analyse,
)


def _random_layer(random):
    def number(low, high):
        return int(random.integers(low, high + 1))

    choices = [
        lambda: Conv2d(number(1, 20), number(1, 3), number(1, 2), number(0, 1), trainable=number(0, 4) > 0),
        lambda: Conv2d(random.choice([4, 9]), 3, padding="same"),
        lambda: Dense(random.choice([4, 9, 21]), bias=number(0, 1) > 0),
        lambda: MaxPool2d(2, number(1, 2)),
        lambda: AvgPool2d(2, number(1, 2)),
        lambda: Dropout(0.25),
        *(Add, Add, Concat, Concat, Flatten, ReLU, ReLU, Sigmoid, Softmax, Tanh),
    ]
    return choices[number(0, len(choices) - 1)]()


def random_graph(seed, layers=12):
    """Layers are tried on random earlier ones and kept if they fit. Every loose end then joins one classifier."""
    random = np.random.default_rng(seed)
    graph = Graph().add(Input(tuple(random.integers([1, 5, 5], [4, 10, 10])))).add(Conv2d(4, 3, padding=1), "input")
    while len(graph.nodes) < layers:
        layer, recent = _random_layer(random), [node.id for node in graph.nodes[-4:]]
        tried = graph.add(layer, *(str(random.choice(recent)) for _ in layer.input_ports))
        if tried.nodes[-1].id in analyse(tried).facts:
            graph = tried
    heads = []
    for node in graph.nodes:
        if not graph.wires_out_of(node.id):
            graph = graph.add(Dense(5), node.id)
            heads.append(graph.nodes[-1].id)
    if len(heads) > 1:
        graph = graph.add(Add(len(heads)), *heads)
    return graph.add(Output(), graph.nodes[-1].id)
