"""The table that every layer is tested from: a layer, and the shape of each of its inputs."""

from layerloom import core as ll
from layerloom.core import Add, AvgPool2d, Concat, Conv2d, Dense, Dropout, Flatten, Graph, Input, MaxPool2d, Output
from layerloom.core.layers.arithmetic import Affine
from layerloom.core.layers.clipping import Clamp, HardSigmoid, HardSwish
from layerloom.core.layers.detection import Yolo
from layerloom.core.layers.log_softmax import LogSoftmax
from layerloom.core.layers.merges import MatrixProduct
from layerloom.core.layers.shapes import Crop

_SIMPLE = [
    ll.ReLU(),
    ll.Tanh(),
    ll.Sigmoid(),
    ll.Softmax(),
    ll.Softmax(-1),
    ll.Identity(),
    ll.ReLU6(),
    ll.LeakyReLU(0.2),
    ll.ELU(0.7),
    ll.SELU(),
    ll.GELU(),
    ll.SiLU(),
    ll.ScaledTanh(),
    ll.Softplus(),
    ll.Softplus(3, 2),
    ll.Softsign(),
    ll.Asinh(),
    ll.Scale(-1.5, 0.3),
    ll.Power(),
    ll.Power(3, 0.5),
    ll.L2Norm(),
    ll.L2Norm(20, -1),
    ll.LayerNorm(),
    ll.BatchNorm(),
]

# These need boxes, or have no gradient. They are tested in core/detection_layers.
TESTED_APART = {"anchors", "generate-proposals", "yolo-loss", "proposal-loss"}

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
    (Yolo(1), [(12, 3, 2)]),
    (Yolo(4, "tanh"), [(27, 2, 5)]),
    (Flatten(), [(3, 4, 5)]),
    (Flatten(), [(6,)]),
    (Dropout(0.3), [(5, 3, 4)]),
    (Dropout(0.8), [(37,)]),
    (Add(), [(3, 4, 5)] * 2),
    (Add(3), [(11,)] * 3),
    (Concat(), [(3, 4, 5), (18, 4, 5)]),
    (Concat(3), [(5,), (16,), (1,)]),
    *((layer, [shape]) for layer in _SIMPLE for shape in [(19,), (3, 2, 5)]),
    (Dense(19, last_axis=True), [(5, 3)]),
    (Dense(4, last_axis=True), [(2, 3, 17)]),
    (Conv2d(7, 3, dilation=(2, 3), padding=2), [(3, 7, 9)]),
    (Conv2d(36, 3, stride=2, padding=1, groups=3), [(6, 5, 6)]),
    (Conv2d(19, 3, stride=(1, 2), padding=1, groups="depthwise"), [(19, 5, 6)]),
    (Conv2d(6, 2, groups="depthwise", dilation=2), [(3, 5, 6)]),
    (Conv2d(4, 3, table=("1100", "0110", "1010")), [(3, 5, 6)]),
    (ll.Conv1d(9, 4, stride=3, padding=2), [(3, 17)]),
    (ll.Conv1d(6, 3, dilation=2, padding="same", groups=2), [(4, 11)]),
    (ll.Conv1d(5, 3, groups=5), [(5, 9)]),
    (ll.ConvTranspose2d(5, 3), [(3, 4, 5)]),
    (ll.ConvTranspose2d(18, (4, 3), 2, 1, output_padding=(0, 1)), [(9, 3, 4)]),
    (ll.ConvTranspose2d(6, 2, 3, groups=2, dilation=(1, 2), bias=False), [(4, 3, 2)]),
    (ll.ConvTranspose2d(9, 4, 2, "same", groups=9), [(9, 3, 2)]),
    (ll.ConvTranspose2d(3, 2, table=("110", "011")), [(2, 3, 2)]),
    (ll.ConvTranspose1d(7, 5, 2, 2), [(3, 6)]),
    (MaxPool2d(3, 2, round_up=True), [(3, 6, 8)]),
    (MaxPool2d(2, padding=1, round_up=True), [(2, 5, 4)]),
    (ll.MaxPool1d(3, 2, 1), [(9, 10)]),
    (ll.AvgPool1d(4, 3), [(3, 14)]),
    (ll.TrainableAvgPool2d(3, 2), [(9, 7, 5)]),
    (ll.TrainableAvgPool1d(), [(3, 8)]),
    *((layer, [shape]) for layer in (ll.GlobalAvgPool(), ll.GlobalMaxPool()) for shape in [(19, 3, 4), (3, 7)]),
    (ll.MaxUnpool(), [(9, 7, 6)]),
    (ll.MaxUnpool(), [(3, 11)]),
    (ll.AvgUnpool2d(), [(3, 2, 4)]),
    (ll.AvgUnpool2d((3, 2), (2, 3)), [(10, 3, 2)]),
    (ll.AvgUnpool1d(3, 1), [(3, 5)]),
    (ll.Upsample((3, 2)), [(9, 2, 3)]),
    (ll.Upsample(), [(3, 5)]),
    (ll.BatchNorm(affine=False, momentum=0.3), [(17, 7)]),
    (ll.BatchNorm(trainable=False), [(5, 9, 8)]),
    (ll.LayerNorm(over="channels"), [(11, 2, 3)]),
    (ll.LayerNorm(over="sample"), [(3, 4, 5)]),
    (ll.LayerNorm(affine=False), [(4, 9)]),
    (ll.LocalResponseNorm(3, 0.5), [(7, 3, 4)]),
    (ll.LocalResponseNorm(4, 2, 0.6, 2), [(10, 5)]),
    (ll.L2Norm(epsilon=50), [(5, 3)]),
    (ll.Multiply(), [(3, 4, 5)] * 2),
    (ll.Multiply(3), [(11,)] * 3),
    (Concat(axis=-1), [(3, 4), (3, 9)]),
    (Concat(axis=1), [(3, 4, 2), (3, 1, 2)]),
    (ll.Slice(3), [(11, 2, 3)]),
    (ll.Slice(2, -1), [(3, 19)]),
    (ll.Reshape((5, -1)), [(3, 4, 5)]),
    (ll.Reshape((2, 3, 3)), [(18,)]),
    (ll.Permute((2, 0, 1)), [(3, 4, 5)]),
    (ll.Permute(), [(9, 4)]),
    (ll.ZeroPad((2, 1)), [(3, 4, 5)]),
    (ll.ZeroPad(3), [(2, 4)]),
    *((cell(11), [(5, 3)]) for cell in (ll.RNN, ll.LSTM, ll.GRU)),
    *((cell(16, "sequence", bias=False), [(4, 9)]) for cell in (ll.RNN, ll.LSTM, ll.GRU)),
    (ll.LSTM(3), [(1, 2)]),
    (ll.GRU(5, trainable=False), [(3, 2)]),
    (ll.SelfAttention(3), [(7, 15)]),
    (ll.SelfAttention(2, positions=False, bias=False), [(18, 32)]),
    (ll.PositionEmbedding(), [(5, 11)]),
    *((layer, [(3, 2, 5)]) for layer in (Clamp(-0.5, 0.8), HardSigmoid(), HardSwish(), ll.GELU(approximate=True))),
    (LogSoftmax(), [(19,)]),
    (LogSoftmax(1), [(3, 4, 2)]),
    (Affine(), [(9, 2, 3)]),
    (Affine(-1, bias=False), [(3, 11)]),
    (Affine("all"), [(3, 5)]),
    (Crop(2, 3, -1), [(3, 2, 6)]),
    (Crop(4), [(5, 9)]),
    (MatrixProduct(), [(5, 3), (3, 9)]),
    (MatrixProduct(), [(2, 3, 4), (2, 4, 5)]),
    (ll.Multiply(broadcast=True), [(9, 4, 5), (9, 1, 1)]),
    (Add(broadcast=True), [(3, 1), (1, 5)]),
    (ll.LSTM(5, "sequence", backwards=True), [(5, 3)]),
    (ll.GRU(3, backwards=True), [(4, 2)]),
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
            stem = {1: Dense(shape[0]), 2: ll.Conv1d(shape[0], 1), 3: Conv2d(shape[0], 1)}[len(shape)]
            graph = graph.add(stem, graph.nodes[-1].id)
        sources.append(graph.nodes[-1].id)
    if layer.kind == "max-unpool":
        pool = MaxPool2d(2, places=True) if len(shapes[0]) == 3 else ll.MaxPool1d(3, 2, 1, places=True)
        graph, sources = graph.add(pool, *sources, name="pool"), ["pool", ("pool", 1)]
    graph = graph.add(layer, *sources, name="tested")
    for number, port in enumerate(layer.output_ports):
        if port.type == "float":
            graph = graph.add(Output("mse"), ("tested", number))
    return graph
