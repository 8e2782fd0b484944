"""Seeded networks with branches, merges and fan-out."""

import numpy as np

from layerloom import core as ll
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
from support.layer_cases import CASES

_BY_KIND = {kind.kind: [layer for layer, _ in CASES if layer.kind == kind.kind] for kind, _ in CASES}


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
    return _with_classifier(graph)


def varied_graph(seed, layers=12):
    """Likewise, from every kind of layer in the table of cases, on an image, a sequence, or one of each."""
    random = np.random.default_rng(seed)
    graph = Graph()
    if seed % 3 != 1:
        graph = graph.add(Input(tuple(random.integers([1, 5, 5], [4, 9, 9])))).add(Conv2d(6, 3, padding=1), "input")
    if seed % 3:
        graph = graph.add(Input((3, 12)), name="signal").add(ll.Conv1d(6, 3, padding=1), "signal")
    kinds = [*_BY_KIND, *["add", "multiply", "concat"] * 6, *["batch-norm", "relu", "max-unpool", "reshape"] * 2]
    while len(graph.nodes) < layers:
        choices = _BY_KIND[random.choice(kinds)]
        layer = choices[random.integers(len(choices))]
        recent = [(node.id, port) for node in graph.nodes[-4:] for port in range(len(node.layer.output_ports))]
        sources = [recent[random.integers(len(recent))] for _ in layer.input_ports]
        if any(graph.node(key).layer.output_ports[port].type != "float" for key, port in sources):
            continue
        tried = graph
        if layer.kind == "max-unpool":
            tried = graph.add((ll.MaxPool1d, MaxPool2d)[random.integers(2)](2, places=True), sources[0])
            sources = [(tried.nodes[-1].id, 0), (tried.nodes[-1].id, 1)]
        tried = tried.add(layer, *sources)
        facts = analyse(tried).facts.get(tried.nodes[-1].id)
        if facts and 4 <= facts.values[0].size <= 1000:
            graph = tried
    return _with_classifier(graph)


def _with_classifier(graph):
    heads = []
    for node in graph.nodes:
        if not graph.wires_out_of(node.id):
            graph = graph.add(Dense(5), node.id)
            heads.append(graph.nodes[-1].id)
    if len(heads) > 1:
        graph = graph.add(Add(len(heads)), *heads)
    return graph.add(Output(), graph.nodes[-1].id)
