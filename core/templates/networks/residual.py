"""Residual networks. Their layers are named as in torchvision, so that its weights load by name."""

from layerloom.core.graph.graph import Graph
from layerloom.core.layers.activations import ReLU
from layerloom.core.layers.convolution import Conv2d
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.merges import Add
from layerloom.core.layers.normalisation import BatchNorm
from layerloom.core.layers.pooling import GlobalAvgPool, MaxPool2d
from layerloom.core.templates.ends import Ends
from layerloom.core.templates.sketch import Sketch


def resnet8(ends: Ends) -> Graph:
    net = _stem(ends, Conv2d(16, kernel=3, padding=1, bias=False))
    return _stages(net, ends, (16, 32, 64), blocks=1)


def resnet18(ends: Ends) -> Graph:
    net = _stem(ends, Conv2d(64, kernel=7, stride=2, padding=3, bias=False))
    net.add(MaxPool2d(3, stride=2, padding=1), name="maxpool")
    return _stages(net, ends, (64, 128, 256, 512), blocks=2)


def _stem(ends: Ends, convolution: Conv2d) -> Sketch:
    net = Sketch(ends.sample)
    net.add(convolution, name="conv1")
    net.add(BatchNorm(), name="bn1")
    net.add(ReLU(), name="relu")
    return net


def _stages(net: Sketch, ends: Ends, widths: tuple[int, ...], blocks: int) -> Graph:
    for stage, channels in enumerate(widths, 1):
        for block in range(blocks):
            _block(net, f"layer{stage}.{block}", channels, stride=2 if stage > 1 and block == 0 else 1)
    net.add(GlobalAvgPool(), name="avgpool")
    net.add(Dense(ends.units), name="fc")
    return net.then(ends.output)


def _block(net: Sketch, name: str, channels: int, stride: int) -> None:
    skip = net.last
    net.add(Conv2d(channels, kernel=3, stride=stride, padding=1, bias=False), name=f"{name}.conv1")
    net.add(BatchNorm(), name=f"{name}.bn1")
    net.add(ReLU(), name=f"{name}.relu1")
    net.add(Conv2d(channels, kernel=3, padding=1, bias=False), name=f"{name}.conv2")
    change = net.add(BatchNorm(), name=f"{name}.bn2")
    if stride > 1:
        net.add(Conv2d(channels, kernel=1, stride=stride, bias=False), skip, name=f"{name}.downsample.0")
        skip = net.add(BatchNorm(), name=f"{name}.downsample.1")
    net.add(Add(), change, skip, name=f"{name}.add")
    net.add(ReLU(), name=f"{name}.relu2")
