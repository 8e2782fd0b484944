"""From steps to a graph with its weights. Layers keep the source's names where it has good ones."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from layerloom.core.arrays import Weights
from layerloom.core.formats.onnx_in.converting import Conversion
from layerloom.core.formats.onnx_in.protos import text
from layerloom.core.formats.onnx_in.steps import Step
from layerloom.core.graph.graph import LONGEST_NAME, Graph, free_names
from layerloom.core.graph.parts import Node, Wire


def graph_of(found: Conversion) -> tuple[Graph, Weights]:
    """Inputs come first and outputs last, each in the file's order."""
    ends = {step: text(name) for part in (found.sources, found.ends) for name, step in part.items()}
    middle = [step for step in found.steps if step not in ends]
    steps = [*found.sources.values(), *middle, *found.ends.values()]
    names = _names(middle, ends)
    nodes = {step: Node(names[step], step.layer) for step in steps}
    wires = [
        Wire(nodes[tap.step].id, nodes[step].id, tap.port, port)
        for step in steps
        for port, tap in enumerate(step.sources)
    ]
    # Copies, so that what the source shared or sliced is each layer's own.
    weights = {
        nodes[step].id: {name: np.array(array, order="C") for name, array in step.weights.items()}
        for step in middle
        if step.weights
    }
    return Graph(tuple(nodes.values()), tuple(wires)), weights


def _names(middle: Sequence[Step], ends: Mapping[Step, str]) -> dict[Step, str]:
    """A module's one layer takes its name. Other layers are numbered within the module around them."""
    scopes = {(step.scope or "")[: LONGEST_NAME + 1] for step in middle}
    parents = {scope[:at] for scope in scopes for at, letter in enumerate(scope) if letter == "."} | {""}
    weighted = Counter(step.scope for step in middle if step.weights)
    main = Counter(step.scope for step in middle if step.layer.family != "Shape")
    wanted = dict(ends)
    for step in middle:
        is_alone = weighted[step.scope] == 1 if step.weights else main[step.scope] == 1 and step.layer.family != "Shape"
        if is_alone and step.scope and step.scope not in parents and not step.scope.isdigit():
            wanted[step] = step.scope
    names: dict[Step, str] = {}
    taken: set[str] = set()
    for step, name in wanted.items():
        if name.strip() and len(name) <= LONGEST_NAME and name not in taken:
            names[step] = name
            taken.add(name)
    unused: dict[tuple[str, type], Iterator[str]] = {}
    for step in (*ends, *middle):
        if step not in names:
            scope = (step.scope or "") if step not in ends else ""
            scope = scope if scope in parents else scope.rpartition(".")[0]
            prefix = f"{scope}." if 0 < len(scope) < LONGEST_NAME // 2 else ""
            offered = unused.setdefault((prefix, type(step.layer)), free_names(step.layer, _Within(prefix, taken)))
            names[step] = prefix + next(offered)
            taken.add(names[step])
    return names


class _Within:
    """The taken names that begin with a prefix, as they read without it."""

    def __init__(self, prefix: str, taken: set[str]) -> None:
        self._prefix, self._taken = prefix, taken

    def __contains__(self, name: object) -> bool:
        return f"{self._prefix}{name}" in self._taken
