"""A layer's entry in project.json, and back. One that can't be made here becomes a stand-in that keeps the entry."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any, TypeVar

from layerloom.core.errors import GraphError, SettingError
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.records import MOST_PORTS, MOST_WIRES, GraphRecord, LayerRecord, PortRecord, WireRecord
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.parts import Node, Wire
from layerloom.core.layers.base import Layer, Port
from layerloom.core.layers.missing import MissingLayer, missing_kind
from layerloom.core.layers.plugins import describe_failure
from layerloom.core.layers.registry import built_in_kinds, layer_kinds, package_of, plugin_problems
from layerloom.core.program.values import ValueType
from layerloom.core.settings import Configurable

Configured = TypeVar("Configured", bound=Configurable)


def graph_document(graph: Graph, place: str) -> dict[str, Any]:
    return {"layers": [_entry(node, place) for node in graph.nodes], "wires": [*map(asdict, graph.wires)]}


def read_graph(record: GraphRecord, place: str) -> Graph:
    nodes = tuple(_nodes(record, place))
    try:
        return Graph(nodes, tuple(Wire(**wire.model_dump()) for wire in record.wires))
    except GraphError as error:
        raise FileError(f"{place}: its graph is damaged. {error}") from None


def _entry(node: Node, place: str) -> dict[str, Any]:
    layer = node.layer
    entry = {"id": node.id, "name": node.name, "kind": layer.kind, "settings": layer.settings()}
    if type(layer) is built_in_kinds().get(layer.kind):
        return entry
    if isinstance(layer, MissingLayer):
        entry |= {"settings": layer.stored_settings(), "package": layer.package}
    elif layer_kinds().get(layer.kind, type(layer)) is type(layer):
        entry["package"] = package_of(layer.kind)
    else:
        raise FileError(
            f"{place}: “{node.name}” would come back as another layer, which also has the kind “{layer.kind}”. "
            f"Give {type(layer).__name__} a kind of its own."
        )
    return entry | {"inputs": [*map(asdict, layer.input_ports)], "outputs": [*map(asdict, layer.output_ports)]}


def _nodes(graph: GraphRecord, place: str) -> Iterator[Node]:
    made = {record.id: _make(record, f"{place}, layer “{record.name}”") for record in graph.layers}
    known = {key: layer for key, layer in made.items() if isinstance(layer, Layer)}
    wires_at = defaultdict(list)
    for wire in graph.wires:
        for end in {wire.source, wire.target}:
            wires_at[end].append(wire)
    ports = 0
    for record in graph.layers:
        layer = known.get(record.id) or _stand_in(record, str(made[record.id]), wires_at.pop(record.id, []), known)
        if (ports := ports + len(layer.input_ports) + len(layer.output_ports)) > MOST_WIRES:
            raise FileError(f"{place}: its layers have over {MOST_WIRES:,} ports, which is the limit.")
        yield Node(record.name, layer, record.id)


def configured(kind: type[Configured], settings: Mapping[str, Any], place: str) -> Configured:
    """Settings that the file lacks take their defaults, since they may be younger than it is."""
    known = {field.name for field in kind.fields()}
    for name in settings:
        if name not in known:
            raise FileError(f"{place}: this Layerloom has no setting “{name}”. A newer one may have it.")
    try:
        return kind(**settings)
    except SettingError as error:
        raise FileError(f"{place}: {error}") from None


def _make(record: LayerRecord, place: str) -> Layer | str:
    """The layer, or why it can't be had."""
    if record.kind in built_in_kinds():
        return configured(built_in_kinds()[record.kind], record.settings, place)
    if record.kind not in layer_kinds():
        if not record.package:
            return "Install the package that has it, or a newer Layerloom."
        return " ".join(_faults_of(record.package)) or f"Install the package “{record.package}”."
    other_version = f"The project needs another version of the package “{package_of(record.kind)}”"
    try:
        layer = layer_kinds()[record.kind]().replace(**record.settings)
        sides = (record.inputs, layer.input_ports), (record.outputs, layer.output_ports)
        fits = all([port.type for port in old] == [port.type for port in new[: len(old)]] for old, new in sides)
    except Exception as error:
        return f"{other_version}: {error if isinstance(error, SettingError) else describe_failure(error)}"
    return layer if fits else f"{other_version}: this one's layer has other ports."


def _faults_of(package: str) -> list[str]:
    return [problem for problem in plugin_problems() if f"“{package}”" in problem]


def _stand_in(
    record: LayerRecord, reason: str, wires: Sequence[WireRecord], known: Mapping[str, Layer]
) -> MissingLayer:
    """A file lists no ports for a layer that is built into a newer Layerloom, so its wires must tell."""
    inputs: dict[int, ValueType] = {}
    outputs: dict[int, ValueType] = {}
    for wire in wires:
        if wire.target == record.id:
            far = known[wire.source].output_ports if wire.source in known else ()
            inputs[wire.target_port] = _type_at(far, wire.source_port)
        if wire.source == record.id:
            far = known[wire.target].input_ports if wire.target in known else ()
            outputs[wire.source_port] = _type_at(far, wire.target_port)
    ports = _ports(record.inputs, inputs, "in"), _ports(record.outputs, outputs, "out")
    installed = record.kind in layer_kinds() or bool(_faults_of(record.package))
    return missing_kind(record.kind)(record.package, reason, json.dumps(record.settings), *ports, installed)


def _type_at(ports: Sequence[Port], number: int) -> ValueType:
    return ports[number].type if 0 <= number < len(ports) else "float"


def _ports(listed: Sequence[PortRecord], wired: Mapping[int, ValueType], word: str) -> tuple[Port, ...]:
    if listed:
        return tuple(Port(port.name, port.type) for port in listed)
    count = min(max(wired, default=0) + 1, MOST_PORTS)
    return tuple(Port(f"{word} {number + 1}", wired.get(number, "float")) for number in range(count))
