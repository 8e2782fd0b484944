"""What differs between two runs."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from layerloom.core.graph.graph import Graph
from layerloom.core.graph.parts import Node
from layerloom.core.project import Project

ABSENT = "–"


@dataclass(frozen=True)
class Difference:
    topic: str
    what: str
    first: str
    second: str


def differences(first: Project, second: Project) -> list[Difference]:
    """Layers are matched by id, or else by name. The layout on the canvas doesn't count."""
    recipes = [asdict(project.data) if project.data else {} for project in (first, second)]
    return [
        *_unequal("Training", "", first.training.settings(), second.training.settings()),
        *_layers(first.graph, second.graph),
        *_unequal("Data", "", *recipes),
    ]


def _layers(first: Graph, second: Graph) -> Iterator[Difference]:
    by_name = {node.name: node for node in second.nodes if node.id not in first}
    twins = {node.id: second.node(node.id) if node.id in second else by_name.get(node.name) for node in first.nodes}
    for node in first.nodes:
        if (twin := twins[node.id]) is None or twin.layer.kind != node.layer.kind:
            yield Difference("Layers", node.name, _outline(node), _outline(twin) if twin else ABSENT)
        else:
            ours, theirs = ({"name": each.name, **each.layer.settings()} for each in (node, twin))
            yield from _unequal("Layers", f"{node.name}: ", ours, theirs)
        if twin:
            fed = [((twins[wire.source] or node).id, wire.source_port) for wire in first.wires_into(node.id)]
            if fed != [(wire.source, wire.source_port) for wire in second.wires_into(twin.id)]:
                yield Difference("Layers", f"{node.name}: fed by", _sources(first, node), _sources(second, twin))
    matched = {twin.id for twin in twins.values() if twin}
    yield from (
        Difference("Layers", node.name, ABSENT, _outline(node)) for node in second.nodes if node.id not in matched
    )


def _outline(node: Node) -> str:
    return ", ".join(filter(None, (node.layer.title, node.layer.summary)))


def _sources(graph: Graph, node: Node) -> str:
    names = [
        graph.node(wire.source).name + (f" (output {wire.source_port + 1})" if wire.source_port else "")
        for wire in graph.wires_into(node.id)
    ]
    return ", ".join(names) or ABSENT


def _unequal(topic: str, prefix: str, first: Mapping[str, Any], second: Mapping[str, Any]) -> Iterator[Difference]:
    for key in {**first, **second}:
        if first.get(key) != second.get(key):
            yield Difference(topic, prefix + key.replace("_", " "), _text(first.get(key)), _text(second.get(key)))


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, tuple | list):
        return ", ".join(map(_text, value)) or ABSENT
    return ABSENT if value is None else str(value).removesuffix(".0")
