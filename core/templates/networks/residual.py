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

RESNET18_WIDTHS = {4: 64, 8: 128, 16: 256, 32: 512}  # each stage's channels, by its stride


def resnet8(ends: Ends) -> Graph:
    net = Sketch(ends.sample)
    _stem(net, Conv2d(16, kernel=3, padding=1, bias=False))
    _stages(net, (16, 32, 64), blocks=1)
    return with_head(net, ends)


def resnet18(ends: Ends) -> Graph:
    net = Sketch(ends.sample)
    resnet18_body(net)
    return with_head(net, ends)


def resnet18_body(net: Sketch, stride: int = 32) -> None:
    """As far as the stage whose output is `stride` times smaller than the picture."""
    _stem(net, Conv2d(64, kernel=7, stride=2, padding=3, bias=False))
    net.add(MaxPool2d(3, stride=2, padding=1), name="maxpool")
    _stages(net, tuple(width for reached, width in RESNET18_WIDTHS.items() if reached <= stride), blocks=2)


def with_head(net: Sketch, ends: Ends) -> Graph:
    net.add(GlobalAvgPool(), name="avgpool")
    net.add(Dense(ends.units), name="fc")
    return net.then(ends.output)


def _stem(net: Sketch, convolution: Conv2d) -> None:
    net.add(convolution, name="conv1")
    net.add(BatchNorm(), name="bn1")
    net.add(ReLU(), name="relu")


def _stages(net: Sketch, widths: tuple[int, ...], blocks: int) -> None:
    for stage, channels in enumerate(widths, 1):
        for block in range(blocks):
            _block(net, f"layer{stage}.{block}", channels, stride=2 if stage > 1 and block == 0 else 1)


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
