"""Weights from other programs' files, matched to a network's layers before anything changes."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from layerloom.core.arrays import Array, Weights, format_shape
from layerloom.core.data.schema import Schema
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.weights.pairing import pair_arrays
from layerloom.core.formats.weights.sources import TEXT_SUFFIX, WEIGHT_SUFFIXES, WeightSource, read_source, reading
from layerloom.core.graph.analysis import Analysis, analyse
from layerloom.core.graph.parts import Node
from layerloom.core.layers.convolution import Filters
from layerloom.core.project import Project
from layerloom.core.transfer.adapting import scaling_node
from layerloom.core.wording import counted, quote_some, quoted


@dataclass(frozen=True)
class LayerMatch:
    """`source` says where in the file the layer's weights are."""

    layer: str
    shapes: str
    how: Literal["by name", "by order", "by order (a guess)", "unchanged"]
    source: str = ""


@dataclass(frozen=True, eq=False)
class Match:
    """What loading a file would do. `notes` are sentences that the user should read first.

    `tabled` has, by layer name, how many kernels the file has where the layer's table has none.
    `schema` is the preprocessing and class names that came with the weights, if the project is to take them.
    """

    weights: Weights
    layers: tuple[LayerMatch, ...]
    notes: tuple[str, ...]
    tabled: Mapping[str, int]
    schema: Schema | None = None

    def table_notes(self, remedy: str) -> list[str]:
        return [
            f"The file has {counted(count, 'kernel')} for “{name}” that its connection table leaves out, and they are "
            f"ignored. That is right only if the file was trained with this table. If it was not, {remedy}."
            for name, count in self.tabled.items()
        ]

    def warn(self) -> None:
        """For Python, where there is no preview."""
        for note in (*self.table_notes("pass connect_all=True"), *self.notes):
            warnings.warn(note, stacklevel=3)


def plan_loading(project: Project, path: Path, *, connect_all: bool = False) -> tuple[Project, Match]:
    """The project as it is to be with the file's weights. `connect_all` drops the tables that leave some out."""
    match = match_weights(path, analyse(project.graph, project.schema))
    if connect_all and (names := match.tabled):
        for name in names:
            layer = project.graph.node(name).layer
            project = replace(project, graph=project.graph.replace_layer(name, layer.replace(table="all")))
        match = match_weights(path, analyse(project.graph, project.schema))
        match = replace(match, notes=(*match.notes, f"The connections of {quote_some(names)} are set to “all”."))
    return replace(project, schema=match.schema or project.schema), match


def match_weights(path: Path, analysis: Analysis) -> Match:
    """All of the file must fit, and cover in full each layer that it touches."""
    if path.suffix.lower() == TEXT_SUFFIX:
        return _match_text(path, analysis)
    with reading(path, WEIGHT_SUFFIXES):
        return match_source(read_source(path), path, analysis)


def match_source(source: WeightSource, path: Path, analysis: Analysis) -> Match:
    nodes = {node.name: node for node in _weighted(analysis)}
    every = {name: {each.name: each.shape for each in analysis.facts[nodes[name].id].weights} for name in nodes}
    # No other program's file has an array for our own preprocessing.
    ordered = [node for node in analysis.network if node.name in every and node is not scaling_node(analysis.graph)]
    shapes = {key: array.shape for key, array in source.arrays.items()}
    try:
        network = {node.name: every[node.name] for node in ordered}
        pairing = pair_arrays(shapes, every, network, in_order=source.in_order)
    except FileError as error:
        first = "".join(f" {problem.message}" for problem in analysis.errors[:1])
        raise FileError(f"{path}: {error}{first}") from None
    if pairing.by_order:
        _require_shapes(path, analysis)
    arrays: dict[str, dict[str, Array]] = {}
    keys: dict[str, list[str]] = {}
    for key, (layer, name) in pairing.pairs.items():
        arrays.setdefault(nodes[layer].id, {})[name] = source.arrays[key]
        keys.setdefault(layer, []).append(key)
    found = {}
    for layer, own in keys.items():
        row = LayerMatch(layer, _shapes_of(analysis, nodes[layer]), "by name", _shortened(own))
        if layer in pairing.by_order:
            row = replace(row, how="by order (a guess)" if layer in pairing.guessed else "by order")
        found[layer] = row
    notes = []
    if pairing.by_order:
        notes.append("Arrays with other names were matched by order and shape, and taken to be in PyTorch's layouts.")
    if pairing.guessed:
        notes.append(
            f"The file keeps no order, and {quote_some(pairing.guessed, 6)} share their shapes, so these were paired "
            "in the natural order of the file's names. If that is wrong, rename the layers as the file does."
        )
    return _with_schema(_match(path, analysis, arrays, found, notes), source.schema, analysis)


def read_named(path: Path, analysis: Analysis) -> dict[str, Array]:
    """The file's arrays, less what has no effect: PyTorch's count of batches, and kernels that a table leaves out."""
    places = {
        f"{node.name}.{each.name}": each for node in _weighted(analysis) for each in analysis.facts[node.id].weights
    }
    if path.suffix.lower() == TEXT_SUFFIX:
        weights = _match_text(path, analysis).weights
        return {key: weights[each.layer][each.name] for key, each in places.items() if each.layer in weights}
    return {
        key: places[key].masked(array) if key in places and array.shape == places[key].shape else array
        for key, array in read_source(path).arrays.items()
    }


def _match_text(path: Path, analysis: Analysis) -> Match:
    from layerloom.core.formats.weights.tiny_dnn import read_text_weights

    with reading(path, WEIGHT_SUFFIXES):
        _require_shapes(path, analysis)
        text = read_text_weights(path, analysis)
    found = {}
    for key, (first, last) in text.spans.items():
        node = analysis.graph.node(key)
        found[node.name] = LayerMatch(
            node.name, _shapes_of(analysis, node), "by order", f"numbers {first:,} to {last:,}"
        )
    if not found:
        raise FileError(f"{path}: the network has no weights.")
    return _match(path, analysis, text.weights, found, list(text.notes))


def _match(path: Path, analysis: Analysis, arrays: Weights, found: Mapping[str, LayerMatch], notes: list[str]) -> Match:
    weights: dict[str, dict[str, Array]] = {}
    tabled, rows = {}, []
    for node in _weighted(analysis):
        rows.append(found.get(node.name) or LayerMatch(node.name, _shapes_of(analysis, node), "unchanged"))
        for weight in analysis.facts[node.id].weights if node.id in arrays else ():
            array = arrays[node.id][weight.name]
            place = f"{path}: “{node.name}.{weight.name}”"
            weights.setdefault(node.id, {})[weight.name] = _as_weight(weight.masked(array), weight.name, place)
            if weight.mask is not None and isinstance(node.layer, Filters):
                tabled[node.name] = int(np.where(weight.mask, 0, array).any(tuple(range(2, array.ndim))).sum())
    return Match(weights, tuple(rows), tuple(notes), {name: count for name, count in tabled.items() if count})


def _with_schema(match: Match, schema: Schema | None, analysis: Analysis) -> Match:
    """A project's schema is the one that its weights were trained with."""
    if schema is None or schema == analysis.schema:
        return match
    is_whole = all(node.id in match.weights for node in _weighted(analysis) if node in analysis.network)
    if is_whole and not analyse(analysis.graph, schema, analysis).errors:
        classes = f" and class names ({quote_some(schema.classes, 5)})" if schema.classes else ""
        return replace(
            match, schema=schema, notes=(*match.notes, f"The project takes the file's preprocessing{classes}.")
        )
    note = "The file was trained with other preprocessing or classes, which don't fit here. The project keeps its own."
    return replace(match, notes=(*match.notes, note))


def _weighted(analysis: Analysis) -> Iterator[Node]:
    return (node for node in analysis.order if node.id in analysis.facts and analysis.facts[node.id].weights)


def _require_shapes(path: Path, analysis: Analysis) -> None:
    if not analysis.network or any(node.id not in analysis.facts for node in analysis.network):
        why = analysis.errors[0].message
        raise FileError(f"{path}: its weights are matched by order, which needs a network with no errors. {why}")


def _shapes_of(analysis: Analysis, node: Node) -> str:
    return ", ".join(format_shape(weight.shape) for weight in analysis.facts[node.id].weights)


def _shortened(keys: list[str]) -> str:
    starts = {key.rpartition(".")[0] for key in keys}
    text = f"{min(starts)}.*" if len(starts) == 1 < len(keys) and min(starts) else ", ".join(keys)
    return quoted(text)[1:-1]  # which keeps a terminal's codes out


def _as_weight(array: Array, name: str, place: str) -> Array:
    with np.errstate(over="ignore"):
        array = np.ascontiguousarray(array, np.float32)
    if not np.isfinite(array).all():
        raise FileError(f"{place} has values that are NaN or infinite.")
    if name == "running_var" and array.min() < 0:
        raise FileError(f"{place} would be negative, which no variance is. Is the file for another network?")
    return array
