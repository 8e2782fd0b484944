"""The blocks that ship. Each is drawn anew for the shape that will arrive."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, TypeAlias

from layerloom.core.arrays import Shape, format_shape
from layerloom.core.drawing.pieces import Piece
from layerloom.core.errors import GraphError
from layerloom.core.graph.graph import Graph
from layerloom.core.layers.activations import GELU, ReLU
from layerloom.core.layers.attention import SelfAttention
from layerloom.core.layers.base import Layer
from layerloom.core.layers.convolution import Conv1d, Conv2d
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.merges import Add, Concat
from layerloom.core.layers.normalisation import BatchNorm, LayerNorm
from layerloom.core.layers.pooling import MaxPool1d, MaxPool2d
from layerloom.core.layers.shapes import Permute, Reshape
from layerloom.core.project import Block, Project
from layerloom.core.settings import Configurable, Setting

_Channels: TypeAlias = Annotated[
    int | Literal["same"], Setting("How many channels come out.", minimum=1, maximum=65_536)
]
_Stride: TypeAlias = Annotated[int, Setting("2 halves the height and the width.", minimum=1, maximum=16)]
_ARRIVING = ""  # as a source: whatever feeds the block


class _Parts:
    """A block in the making. Each layer is fed by the `last`, unless its sources are named."""

    def __init__(self, block: str) -> None:
        self._block, self._graph, self.last = block, Graph(), _ARRIVING
        self._inlets: list[tuple[str, int]] = []

    def add(self, name: str, layer: Layer, *sources: str) -> str:
        self._graph = self._graph.add(layer, name=f"{self._block}.{name}")
        new = self._graph.nodes[-1].id
        for port, source in enumerate(sources or (self.last,)):
            if source == _ARRIVING:
                self._inlets.append((new, port))
            else:
                self._graph = self._graph.connect(source, new, 0, port)
        self.last = new
        return new

    def piece(self) -> Piece:
        block = Block(self._block, (tuple(node.id for node in self._graph.nodes),))
        return Piece(Project(self._graph, blocks=(block,)), tuple(self._inlets))


@dataclass(frozen=True)
class StockBlock(Configurable, ABC):
    """Its docstring is its help."""

    kind: ClassVar[str]
    title: ClassVar[str]
    keywords: ClassVar[str]
    usual: ClassVar[Shape] = (16, 32, 32)  # what it is drawn for if nothing feeds it yet

    def piece(self, arriving: Shape | None) -> Piece:
        """Raises `GraphError` if it can't be made to suit the shape."""
        parts = _Parts(f"{self.kind}1")
        self._draw(parts, arriving or self.usual)
        return parts.piece()

    @abstractmethod
    def _draw(self, parts: _Parts, shape: Shape) -> None: ...

    def _convolution(self, shape: Shape) -> type[Conv1d] | type[Conv2d]:
        if len(shape) not in (2, 3):
            raise GraphError(f"The {self.title.lower()} takes pictures or signals, not {format_shape(shape)} values.")
        return Conv1d if len(shape) == 2 else Conv2d


@dataclass(frozen=True)
class Residual(StockBlock):
    """Two convolutions, with their input added back, as in ResNet. After a row of values it uses dense layers."""

    kind, title, keywords = "residual", "Residual block", "resnet skip shortcut"

    channels: _Channels = "same"
    stride: _Stride = 1

    def _draw(self, parts: _Parts, shape: Shape) -> None:
        channels = shape[0] if self.channels == "same" else self.channels
        stem = "dense" if len(shape) == 1 else "conv"

        def weighted(kernel: int, stride: int) -> Layer:
            if len(shape) == 1:
                return Dense(channels, bias=False)
            return self._convolution(shape)(channels, kernel, stride, padding=kernel // 2, bias=False)

        parts.add(f"{stem}1", weighted(3, self.stride))
        parts.add("bn1", BatchNorm())
        parts.add("relu1", ReLU())
        parts.add(f"{stem}2", weighted(3, 1))
        change, skip = parts.add("bn2", BatchNorm()), _ARRIVING
        if self.stride > 1 or channels != shape[0]:
            parts.add("shortcut", weighted(1, self.stride), _ARRIVING)
            skip = parts.add("bn3", BatchNorm())
        parts.add("add", Add(), change, skip)
        parts.add("relu2", ReLU())


@dataclass(frozen=True)
class Separable(StockBlock):
    """A filter for each channel, then a 1×1 convolution that mixes them, as in MobileNet. It needs few weights."""

    kind, title, keywords = "separable", "Separable block", "mobilenet depthwise pointwise"

    channels: _Channels = "same"
    stride: _Stride = 1

    def _draw(self, parts: _Parts, shape: Shape) -> None:
        convolution, channels = self._convolution(shape), shape[0] if self.channels == "same" else self.channels
        parts.add("depthwise", convolution(shape[0], 3, self.stride, padding=1, bias=False, groups="depthwise"))
        parts.add("bn1", BatchNorm())
        parts.add("relu1", ReLU())
        parts.add("pointwise", convolution(channels, 1, bias=False))
        parts.add("bn2", BatchNorm())
        parts.add("relu2", ReLU())


@dataclass(frozen=True)
class Inception(StockBlock):
    """Filters of three sizes and a pooling side by side, joined by their channels, as in GoogLeNet."""

    kind, title, keywords = "inception", "Inception block", "googlenet branches"

    channels: Annotated[int | Literal["same"], Setting("How many channels come out.", minimum=4, maximum=65_536)] = (
        "same"
    )

    def _draw(self, parts: _Parts, shape: Shape) -> None:
        convolution, channels = self._convolution(shape), max(4, shape[0]) if self.channels == "same" else self.channels
        share = channels // 4
        ends = [parts.add("conv1", convolution(channels - 3 * share, 1))]
        for kernel in (3, 5):
            parts.add(f"reduce{kernel}", convolution(share, 1), _ARRIVING)
            parts.add(f"relu{kernel}", ReLU())
            ends.append(parts.add(f"conv{kernel}", convolution(share, kernel, padding=kernel // 2)))
        parts.add("pool", (MaxPool1d if len(shape) == 2 else MaxPool2d)(3, stride=1, padding=1), _ARRIVING)
        parts.add("concat", Concat(4), *ends, parts.add("project", convolution(share, 1)))
        parts.add("relu", ReLU())


@dataclass(frozen=True)
class Transformer(StockBlock):
    """Self-attention and two dense layers, each with its input added back. A picture's pixels become its steps.

    It learns nothing from the order of the steps unless a position embedding comes before it.
    """

    kind, title, keywords = "transformer", "Transformer block", "attention encoder vit"
    usual = (16, 64)

    heads: Annotated[int | Literal["auto"], Setting("They share the features.", minimum=1, maximum=256)] = "auto"
    widening: Annotated[int, Setting("How many times wider the hidden layer is.", minimum=1, maximum=16)] = 2

    def _draw(self, parts: _Parts, shape: Shape) -> None:
        if len(shape) not in (2, 3):
            raise GraphError(f"The transformer block takes steps×features or a picture, not {format_shape(shape)}.")
        features = shape[1] if len(shape) == 2 else shape[0]
        if len(shape) == 3:
            parts.add("pixels", Reshape((features, -1)))
            parts.add("steps", Permute((1, 0)))
        heads = next(each for each in (4, 3, 2, 1) if features % each == 0) if self.heads == "auto" else self.heads
        skip = parts.last
        parts.add("norm1", LayerNorm())
        skip = parts.add("add1", Add(), parts.add("attention", SelfAttention(heads, positions=False)), skip)
        parts.add("norm2", LayerNorm())
        parts.add("dense1", Dense(self.widening * features, last_axis=True))
        parts.add("gelu", GELU())
        parts.add("add2", Add(), parts.add("dense2", Dense(features, last_axis=True)), skip)


STOCK: tuple[type[StockBlock], ...] = (Residual, Separable, Inception, Transformer)
