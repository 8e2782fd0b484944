"""The table that every layer is tested from: a layer, and the shape of each of its inputs."""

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
)

CASES = [
    (Dense(7), [(13,)]),
    (Dense(70, bias=False), [(3, 5, 4)]),
    (Dense(1), [(1,)]),
    (Dense(9, trainable=False), [(17, 2, 3)]),
    (Conv2d(5, 3), [(3, 7, 6)]),
    (Conv2d(19, 3, padding=1), [(9, 5, 8)]),
    (Conv2d(70, (2, 4), stride=(2, 3), padding=(1, 2), bias=False), [(2, 9, 11)]),
    (Conv2d(3, 1, stride=3), [(17, 8, 7)]),
    (Conv2d(4, 1, padding=2), [(1, 3, 2)]),
    (Conv2d(6, (4, 5), padding="same"), [(1, 6, 7)]),
    (Conv2d(2, 5), [(4, 5, 5)]),
    (MaxPool2d(2), [(5, 6, 4)]),
    (MaxPool2d(2), [(17, 7, 5)]),
    (MaxPool2d(3, stride=2, padding=1), [(3, 7, 8)]),
    (MaxPool2d((1, 3), stride=(2, 1)), [(9, 5, 5)]),
    (AvgPool2d(2), [(5, 6, 4)]),
    (AvgPool2d((3, 2), stride=1, padding=1), [(18, 4, 5)]),
    (AvgPool2d(3), [(1, 8, 7)]),
    (Flatten(), [(3, 4, 5)]),
    (Flatten(), [(6,)]),
    (Dropout(0.3), [(5, 3, 4)]),
    (Dropout(0.8), [(37,)]),
    (Add(), [(3, 4, 5)] * 2),
    (Add(3), [(11,)] * 3),
    (Concat(), [(3, 4, 5), (18, 4, 5)]),
    (Concat(3), [(5,), (16,), (1,)]),
    *((layer, [shape]) for layer in (ReLU(), Tanh(), Sigmoid(), Softmax()) for shape in [(19,), (3, 2, 5)]),
]


def case_name(case):
    layer, shapes = case
    return f"{layer.kind}-{'+'.join('x'.join(map(str, shape)) for shape in shapes)}"


def case_graph(layer, shapes, stems=True):
    """With `stems`, a trainable layer feeds each input, so that the layer's input gradient counts too."""
    graph, sources = Graph(), []
    for shape in shapes:
        graph = graph.add(Input(shape))
        if stems:
            graph = graph.add(Dense(shape[0]) if len(shape) == 1 else Conv2d(shape[0], 1), graph.nodes[-1].id)
        sources.append(graph.nodes[-1].id)
    graph = graph.add(layer, *sources, name="tested")
    for port in range(len(layer.output_ports)):
        graph = graph.add(Output("mse"), ("tested", port))
    return graph
