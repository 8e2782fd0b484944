"""A file doesn't say which loss its model was trained with, so the first data settles the importer's guess."""

from dataclasses import replace

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import Dataset
from layerloom.core.data.schema import TargetSchema
from layerloom.core.graph.analysis import analyse
from layerloom.core.graph.data_fit import bind_targets
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.parts import Node
from layerloom.core.layers.activations import Identity, Sigmoid, Softmax
from layerloom.core.layers.base import Layer
from layerloom.core.layers.ends import Output
from layerloom.core.layers.log_softmax import LogSoftmax
from layerloom.core.layers.shapes import Flatten, Reshape
from layerloom.core.program.objective import Loss
from layerloom.core.project import Project

_GUESSES = ("cross-entropy", "binary-cross-entropy", "mse")


def with_suited_loss(project: Project, data: Dataset) -> Project:
    """Only for an imported model that has not been trained here. What it predicts stays as it is."""
    if not project.keeps_scaling or project.schema:
        return project
    graph, analysis = project.graph, analyse(project.graph)
    wants_numbers = bool(data.recipe and data.recipe.task == "regression")
    for key, target in bind_targets(analysis.inputs, analysis.outputs, data.schema).items():
        node = graph.node(key)
        end = node.layer
        is_guess = isinstance(end, Output) and end.loss in _GUESSES and (end.target, end.gives) == ("data", "scores")
        last = _last_layer(graph, node) if is_guess and not target.boxes else None
        if last and (loss := _loss_for(last, target, data.train.targets[target.name], wants_numbers)):
            graph = graph.replace_layer(key, end.replace(loss=loss))
    return project if graph == project.graph else replace(project, graph=graph)


def _loss_for(last: Layer, target: TargetSchema, values: Array, wants_numbers: bool) -> Loss | None:
    is_bare = last.family != "Activation"
    if target.classes:
        return "cross-entropy" if is_bare or isinstance(last, Softmax | LogSoftmax) else None
    if isinstance(last, Sigmoid) and target.beyond_unit:
        return None  # it could never give them, and binary cross-entropy's refusal says so
    is_yes_or_no = not (wants_numbers or target.beyond_unit) and bool(((values == 0) | (values == 1)).all())
    return "binary-cross-entropy" if is_yes_or_no and (is_bare or isinstance(last, Sigmoid)) else "mse"


def _last_layer(graph: Graph, node: Node) -> Layer | None:
    for _ in graph.nodes:
        if not (wires := graph.wires_into(node.id)):
            break
        node = graph.node(wires[0].source)
        if not isinstance(node.layer, Reshape | Flatten | Identity):
            return node.layer
    return None
