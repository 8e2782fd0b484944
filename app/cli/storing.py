"""Putting a command's result into the project, which someone may have saved since the command began."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from secrets import token_hex

from layerloom.core.arrays import Weights
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.errors import ChangedError, FileError
from layerloom.core.formats.project.project_file import SUFFIX
from layerloom.core.formats.tensors import flatten_weights
from layerloom.core.formats.versions import ABSENT, version_of, write_over
from layerloom.core.graph.graph import Graph
from layerloom.core.layers.ends import Output
from layerloom.core.model import Model, load, writer_of
from layerloom.core.project import Project
from layerloom.core.runs.reading import Run
from layerloom.core.training.steering import with_frozen


def store_new(path: Path, model: Model, *, force: bool) -> None:
    """Without `force`, it replaces nothing, not even a file that was made since the command looked."""
    write_over(path, writer_of(model), None if force else ABSENT)


def store_result(path: Path, before: Model, run: Run | None, trained: Project, weights: Weights) -> None:
    """The project keeps its own layout and training settings. If it can't take the result, the run's folder does.

    `before` is what the file held when the command began.
    """
    try:
        while not _merge(path, before, trained, weights):
            pass
    except FileError as error:
        rescue = run.folder / f"result{SUFFIX}" if run else path.with_name(f"{path.stem}-{token_hex(4)}{SUFFIX}")
        try:
            Model(trained, weights).save(rescue)
        except FileError as second:
            raise LayerloomError(f"{error} {second}") from None
        raise LayerloomError(f"{error} The trained network is in {rescue}.") from None


def _merge(path: Path, before: Model, trained: Project, weights: Weights) -> bool:
    """False if the file was saved again between the reading and the writing."""
    version, current = version_of(path), load(path)
    for changed, is_same in (
        ("network has", _same_network(current.project.graph, trained.graph)),
        ("data has", current.project.data in (before.project.data, trained.data)),
        ("weights have", _same_weights(current.weights, before.weights)),
    ):
        if not is_same:
            raise FileError(f"{path}: its {changed} changed since the run began, so it is left as it is.")
    project = replace(current.project, graph=trained.graph, data=trained.data, schema=trained.schema)
    with suppress(ChangedError):
        write_over(path, writer_of(Model(project, {**current.weights, **weights}, current.given)), version)
        return True
    return False


def with_loss(graph: Graph, loss: str) -> Graph:
    for node in graph.nodes:
        if isinstance(node.layer, Output):
            graph = graph.replace_layer(node.id, node.layer.replace(loss=loss))
    return graph


def _same_weights(first: Weights, second: Weights) -> bool:
    ours, theirs = flatten_weights(first), flatten_weights(second)
    return ours.keys() == theirs.keys() and all(ours[key].tobytes() == theirs[key].tobytes() for key in ours)


def _same_network(first: Graph, second: Graph) -> bool:
    """The loss and what is frozen don't count, since a run can be given its own."""
    first, second = (with_frozen(with_loss(graph, "mse"), ()) for graph in (first, second))
    return first.nodes == second.nodes and set(first.wires) == set(second.wires)
