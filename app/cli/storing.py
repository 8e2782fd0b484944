"""Putting a run's result into the project, which someone may have saved again since the run began."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from layerloom.app.cli.output import note
from layerloom.core.arrays import Weights
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.project_file import SUFFIX
from layerloom.core.graph.graph import Graph
from layerloom.core.layers.ends import Output
from layerloom.core.model import Model, load
from layerloom.core.project import Project
from layerloom.core.training.runs import Run


def store_result(path: Path, run: Run, trained: Project, weights: Weights) -> None:
    """The project keeps its own layout and training settings. If it can't take the result, the run's folder does."""
    try:
        current = load(path)
        if not _same_network(current.project.graph, trained.graph):
            raise FileError(f"{path}: its network has changed since the run began, so it is left as it is.")
        project = replace(current.project, graph=trained.graph, data=trained.data, schema=trained.schema)
        Model(project, {**current.weights, **weights}, current.given).save(path)
    except FileError as error:
        rescue = run.folder / f"result{SUFFIX}"
        try:
            Model(trained, weights).save(rescue)
        except FileError as second:
            raise LayerloomError(f"{error} {second}") from None
        raise LayerloomError(f"{error} The trained network is in {rescue}.") from None
    with despite_file_errors():
        run.finish()


@contextmanager
def despite_file_errors() -> Iterator[None]:
    """For a run's own files: failing to write them is no reason to throw the training away."""
    try:
        yield
    except FileError as error:
        note(f"The run's record is not up to date. {error}")


def with_loss(graph: Graph, loss: str) -> Graph:
    for node in graph.nodes:
        if isinstance(node.layer, Output):
            graph = graph.replace_layer(node.id, node.layer.replace(loss=loss))
    return graph


def _same_network(first: Graph, second: Graph) -> bool:
    """The loss doesn't count, since a run can be given its own."""
    first, second = with_loss(first, "mse"), with_loss(second, "mse")
    return first.nodes == second.nodes and set(first.wires) == set(second.wires)
