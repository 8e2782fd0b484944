"""The graph as a Graphviz diagram."""

from pathlib import Path

from layerloom.core.arrays import format_shape
from layerloom.core.formats.atomic import write_bytes
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.parts import Node, Wire
from layerloom.core.graph.traverse import graph_traverse

SUFFIX = ".dot"


def write_dot(path: Path, analysis: Analysis) -> None:
    """Draws any graph, however broken. A layer with an error gets a dashed outline."""
    graph, lines = analysis.graph, ["digraph network {", "  node [shape=box, style=rounded, fontname=Helvetica];"]
    lines.append("  edge [fontname=Helvetica, fontsize=10];")
    keys = {node.id: f"layer{number}" for number, node in enumerate(graph.nodes, 1)}
    wrong = {problem.layer for problem in analysis.errors}

    def add_layer(node: Node) -> None:
        style = ', style="rounded,dashed"' if node.id in wrong else ""
        lines.append(f"  {keys[node.id]} [label={_label(node.name, node.layer.title, node.layer.summary)}{style}];")

    def add_wire(wire: Wire) -> None:
        shape, ports = analysis.shape_on(wire), graph.node(wire.target).layer.input_ports
        label = _label(format_shape(shape) if shape else "", ports[wire.target_port].name if len(ports) > 1 else "")
        lines.append(f"  {keys[wire.source]} -> {keys[wire.target]} [label={label}];")

    drawn: set[str] = set()
    for node in graph.nodes:
        if node.id not in drawn:
            drawn.update(each.id for each in graph_traverse(graph, node.id, add_layer, add_wire))
    write_bytes(path, "\n".join([*lines, "}", ""]).encode(errors="replace"))


def _label(*lines: str) -> str:
    """Graphviz reads backslashes and character entities in any label."""
    plain = ("".join(each if each.isprintable() else " " for each in line) for line in lines if line)
    escaped = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in plain)
    return '"' + "\\n".join(escaped) + '"'
