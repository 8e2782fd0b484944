"""Putting a run's result into the project, which someone may have saved again since the run began."""

from dataclasses import replace
from pathlib import Path
from secrets import token_hex

from layerloom.core.arrays import Weights
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.project.project_file import SUFFIX
from layerloom.core.graph.graph import Graph
from layerloom.core.layers.ends import Output
from layerloom.core.model import Model, load
from layerloom.core.project import Project
from layerloom.core.runs.reading import Run
from layerloom.core.training.steering import with_frozen


def store_result(path: Path, run: Run | None, trained: Project, weights: Weights) -> None:
    """The project keeps its own layout and training settings. If it can't take the result, the run's folder does."""
    try:
        current = load(path)
        if not _same_network(current.project.graph, trained.graph):
            raise FileError(f"{path}: its network has changed since the run began, so it is left as it is.")
        project = replace(current.project, graph=trained.graph, data=trained.data, schema=trained.schema)
        Model(project, {**current.weights, **weights}, current.given).save(path)
    except FileError as error:
        rescue = run.folder / f"result{SUFFIX}" if run else path.with_name(f"{path.stem}-{token_hex(4)}{SUFFIX}")
        try:
            Model(trained, weights).save(rescue)
        except FileError as second:
            raise LayerloomError(f"{error} {second}") from None
        raise LayerloomError(f"{error} The trained network is in {rescue}.") from None


def with_loss(graph: Graph, loss: str) -> Graph:
    for node in graph.nodes:
        if isinstance(node.layer, Output):
            graph = graph.replace_layer(node.id, node.layer.replace(loss=loss))
    return graph


def _same_network(first: Graph, second: Graph) -> bool:
    """The loss and what is frozen don't count, since a run can be given its own."""
    first, second = (with_frozen(with_loss(graph, "mse"), ()) for graph in (first, second))
    return first.nodes == second.nodes and set(first.wires) == set(second.wires)
