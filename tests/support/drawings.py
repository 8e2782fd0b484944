"""Networks to draw, and what must be true of any drawing."""

import itertools

from layerloom.core.drawing.catalogue import catalogue
from layerloom.core.drawing.offers import Adder
from layerloom.core.drawing.outline import Outline
from layerloom.core.drawing.pieces import Anchor
from layerloom.core.graph.analysis import analyse
from layerloom.core.graph.traverse import execution_order
from layerloom.core.project import Project


def typed(text, project=None, after=None):
    """The project after typing on the canvas, with the named layer selected."""
    project = project or Project()
    layers = [project.graph.node(after).id] if after else []
    anchor = Anchor.after(project.graph, layers) if after else Anchor()
    return Adder(project, analyse(project.graph), catalogue({}), anchor, layers).offers(text)[0].take().project


def overlaps(project):
    """Pairs of layers that cover each other, also within collapsed blocks, and of layers and blocks."""
    outline = Outline(project.graph, project.blocks)
    rects = Outline(project.graph).rects(project.positions)
    groups = [
        outline.bodies(project.positions),
        *({key: rects[key] for key in block.layers} for block in project.blocks),
    ]
    pairs = (pair for group in groups for pair in itertools.combinations(group.items(), 2))
    return [(outline.name_of(one), outline.name_of(other)) for (one, a), (other, b) in pairs if a.meets(b)]


def wired(project):
    graph = project.graph
    return {(graph.node(wire.source).name, graph.node(wire.target).name, wire.target_port) for wire in graph.wires}


def architecture(graph):
    """Equal for graphs that have the same layers, wired in the same way, whatever their names and ages."""
    numbers, of = {}, {}
    for node in execution_order(graph):
        of[node.id] = (
            node.layer,
            tuple((hash(of[wire.source]), wire.source_port) for wire in graph.wires_into(node.id)),
        )
        numbers[of[node.id]] = numbers.get(of[node.id], 0) + 1
    return numbers
