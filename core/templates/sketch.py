"""Drawing a graph layer by layer."""

from layerloom.core.arrays import Shape
from layerloom.core.graph.analysis import analyse
from layerloom.core.graph.graph import Graph
from layerloom.core.layers.base import Layer
from layerloom.core.layers.ends import Input
from layerloom.core.layers.pooling import MaxPool2d
from layerloom.core.layers.sliding import Size


class Sketch:
    """A growing graph. Each new layer is fed by the `last` one, unless its sources are named."""

    def __init__(self, start: Shape | Graph) -> None:
        self.graph = start if isinstance(start, Graph) else Graph().add(Input(start))

    @property
    def last(self) -> str:
        return self.graph.nodes[-1].id

    @property
    def shape(self) -> Shape:
        return analyse(self.graph).facts[self.last].shapes[0]

    def add(self, layer: Layer, *sources: str, name: str | None = None) -> str:
        self.graph = self.graph.add(layer, *(sources or (self.last,)), name=name)
        return self.last

    def then(self, *layers: Layer) -> Graph:
        for layer in layers:
            self.add(layer)
        return self.graph

    def halve(self) -> None:
        """A 2×2 max pool that loses no pixel of an odd size, and leaves an axis of length 1 alone."""
        _, height, width = self.shape
        window = size_of(min(height, 2), min(width, 2))
        self.add(MaxPool2d(window, round_up=any(length > 1 and length % 2 for length in (height, width))))


def size_of(down: int, across: int) -> Size:
    """One number where it will do, as a user would type it."""
    return down if down == across else (down, across)
