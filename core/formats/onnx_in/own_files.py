"""A file that Layerloom exported, back as the very layers that it was made from."""

from dataclasses import replace

import numpy as np
import onnx

from layerloom.core.arrays import Array, Weights
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.onnx_in.protos import array_of
from layerloom.core.formats.onnx_in.recurrent import recurrent_weights
from layerloom.core.formats.onnx_in.refusals import NODE_FAULTS
from layerloom.core.formats.onnx_in.seal import CLASSES, DRAWING, PREPROCESSING, is_sealed, metadata_of
from layerloom.core.formats.project.data_json import decode_schema
from layerloom.core.formats.project.graph_json import decode_drawing
from layerloom.core.formats.records import parse_json
from layerloom.core.graph.analysis import analyse
from layerloom.core.graph.graph import Graph
from layerloom.core.layers.ends import Output
from layerloom.core.project import Project


def restored(model: onnx.ModelProto, place: str) -> tuple[Project, Weights] | None:
    """None for any other file, for one that was edited, and for one with layers that this Layerloom lacks."""
    if not is_sealed(model):
        return None
    entries, tensors = metadata_of(model), {tensor.name: tensor for tensor in model.graph.initializer}
    try:
        project = decode_drawing(entries[DRAWING].encode(), place)
        if PREPROCESSING in entries:
            project = replace(project, schema=decode_schema(entries[PREPROCESSING], place))
        analysis = analyse(project.graph, project.schema)
        analysis.program()
        weights = {}
        for node in analysis.network:
            if shapes := {each.name: each.shape for each in analysis.facts[node.id].weights}:
                arrays = _arrays(node.name, node.layer.title, list(shapes), tensors)
                weights[node.id] = {name: np.array(arrays[name], np.float32).reshape(shapes[name]) for name in shapes}
    except (LayerloomError, *NODE_FAULTS):
        return None
    return replace(project, graph=_plain(project.graph)), weights


def stated_classes(model: onnx.ModelProto) -> tuple[str, ...] | None:
    """The class names in the metadata, which outlive the edits of other tools."""
    try:
        names = parse_json(metadata_of(model).get(CLASSES, "").encode(), CLASSES)
    except LayerloomError:
        return None
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        return None
    return tuple(names) if 1 < len(names) == len(set(names)) else None


def _arrays(layer: str, title: str, names: list[str], tensors: dict[str, onnx.TensorProto]) -> dict[str, Array]:
    if f"{layer}.W" not in tensors:
        return {name: array_of(tensors[f"{layer}.{name}"]) for name in names}
    w, r, b = (array_of(tensors[name])[0] if name in tensors else None for name in (f"{layer}.{k}" for k in "WRB"))
    assert w is not None and r is not None
    return recurrent_weights(title, w, r, b)


def _plain(graph: Graph) -> Graph:
    """Class weights and smoothing suited the data that it was trained on, which doesn't come along."""
    nodes = (
        replace(node, layer=node.layer.replace(class_weights="equal", label_smoothing=0.0))
        if isinstance(node.layer, Output)
        else node
        for node in graph.nodes
    )
    return Graph(tuple(nodes), graph.wires)
