"""The usual ways in which published models expect their pictures, as a layer after the input."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from layerloom.core.arrays import Weights
from layerloom.core.drawing.placement import with_room
from layerloom.core.graph.data_fit import layers_of
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.parts import Node, Wire
from layerloom.core.layers.arithmetic import Affine, Scale
from layerloom.core.layers.base import Layer
from layerloom.core.layers.ends import Input
from layerloom.core.project import Project

_NAME = "preprocessing"


class InputScaling(NamedTuple):
    """The network sees (value / 255 − mean) / spread. Each has one number, or one for each channel."""

    title: str
    mean: tuple[float, ...]
    spread: tuple[float, ...]

    def suits(self, graph: Graph) -> bool:
        source = _first_input(graph)
        return source is not None and len(self.mean) in (1, source.layer.settings()["shape"][0])


INPUT_SCALINGS = {
    "unit": InputScaling("8-bit values to 0…1", (0.0,), (1.0,)),
    "signed": InputScaling("8-bit values to −1…1", (0.5,), (0.5,)),
    "imagenet": InputScaling("8-bit colours as for ImageNet", (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
}


def with_input_scaling(project: Project, scaling: InputScaling) -> tuple[Project, Weights]:
    """The project, and the new layer's weights if it has any. It takes the place of one that was added before."""
    graph, source = project.graph, _first_input(project.graph)
    assert source is not None
    scale, offset = 1 / (255 * np.array(scaling.spread)), -np.array(scaling.mean) / scaling.spread + 0.0
    layer: Layer = Scale(scale.item(), offset.item()) if len(scale) == 1 else Affine(trainable=False)
    fed = [graph.node(wire.target) for wire in graph.wires_out_of(source.id)]
    old = next((node for node in fed if node.name == _NAME and isinstance(node.layer, Scale | Affine)), None)
    if old:
        node, graph = old, graph.replace_layer(old.id, layer)
    else:
        is_free = all(each.name != _NAME for each in graph.nodes)
        node = Node(_NAME, layer) if is_free else graph.add(layer).nodes[-1]
        wires = [replace(wire, source=node.id) if wire.source == source.id else wire for wire in graph.wires]
        graph = Graph((*graph.nodes, node), (*wires, Wire(source.id, node.id)))
    weights = {node.id: {"weight": scale.astype(np.float32), "bias": offset.astype(np.float32)}}
    return with_room(replace(project, graph=graph)), weights if layer.frozen else {}


def _first_input(graph: Graph) -> Node | None:
    return next(iter(layers_of(graph.nodes, Input)), None)
