"""Positions for layers that have none."""

import itertools
import math
from collections.abc import Collection
from dataclasses import replace

from layerloom.core.drawing.grouping import suggested_blocks
from layerloom.core.drawing.layout import lay_out
from layerloom.core.drawing.outline import Outline, in_order, standing_blocks
from layerloom.core.drawing.room import clear_around, open_row, shifted
from layerloom.core.drawing.sizes import (
    COLUMN_GAP,
    COLUMN_PITCH,
    FRAME_TOP,
    ROW_GAP,
    ROW_PITCH,
    Point,
    Rect,
    bounds,
    box_at,
)
from layerloom.core.project import Block, Project

_SHORTEST_ROW = 4 * COLUMN_PITCH
_LONGEST_ROW = 6 * COLUMN_PITCH  # unless the drawing has a longer one


def placed(project: Project) -> Project:
    """The project with a position for every layer. New ones go below the rest, and no other moves.

    A big network that has never been drawn is also folded into blocks.
    """
    nodes = project.graph.wiring.nodes
    if project.blocks and (blocks := standing_blocks(project)) != project.blocks:
        project = replace(project, blocks=blocks)
    if nodes.keys() <= project.positions.keys():
        return project
    positions = {layer: corner for layer, corner in project.positions.items() if layer in nodes}
    if not positions and not project.blocks:
        project = replace(project, blocks=suggested_blocks(project.graph))
    outline = Outline(project.graph, project.blocks)
    new = lay_out(outline, nodes.keys() - positions.keys())
    if positions:
        taken = bounds(outline.bodies(positions).values())
        new = shifted(new, new, taken.left, taken.bottom + ROW_GAP)
    return replace(project, positions=positions | new)


def rearranged(project: Project) -> Project:
    """Notes that the layers would cover go above them."""
    project = placed(project)
    outline = Outline(project.graph, project.blocks)
    positions = lay_out(outline, project.graph.wiring.nodes)
    taken = bounds(outline.bodies(positions).values()).grown(0, FRAME_TOP)
    notes, moved = [], 0
    for note in project.notes:
        if taken.holds(note.position):
            note, moved = replace(note, position=(moved * COLUMN_PITCH, taken.top - ROW_PITCH)), moved + 1
        notes.append(note)
    return replace(project, positions=positions, notes=tuple(notes))


def with_room(project: Project) -> Project:
    """Puts each layer that has no position beside those that it is wired to, and moves others out of its way."""
    graph = project.graph
    new = graph.wiring.nodes.keys() - project.positions.keys()
    if len(new) == len(graph.nodes):
        return placed(project)
    positions = {layer: corner for layer, corner in project.positions.items() if layer in graph}
    project = replace(project, positions=positions, blocks=standing_blocks(project))
    project = adopted(project, new)
    for layer in in_order(graph, new):
        project = settled(replace(project, positions={**project.positions, layer: (0.0, 0.0)}), [layer])
    return project


def adopted(project: Project, layers: Collection[str]) -> Project:
    """New layers join a block if they lie between its layers, or at the start of one of its branches."""
    wiring = project.graph.wiring
    block_of = {layer: block for block in project.blocks for layer in block.layers}
    if not block_of or any(layer in block_of for layer in layers):
        return project
    sources = {wire.source for layer in layers for wire in wiring.into[layer]}.difference(layers)
    targets = {wire.target for layer in layers for wire in wiring.out_of[layer]}.difference(layers)
    block = block_of.get(next(iter(targets), ""))
    if block is None or not sources or not targets.issubset(block.layers):
        return project
    if not all(
        source in block.layers or any(wire.target in block.layers for wire in wiring.out_of[source])
        for source in sources
    ):
        return project
    home = next(copy for copy in block.copies if not targets.isdisjoint(copy))
    copies = tuple(in_order(project.graph, [*copy, *layers]) if copy is home else copy for copy in block.copies)
    grown = Block(block.name, copies, block.collapsed)
    return replace(project, blocks=tuple(grown if each is block else each for each in project.blocks))


def settled(project: Project, layers: Collection[str], wanted: Point | None = None) -> Project:
    """Moves the layers, as one, to `wanted` or to where their wires suggest, and makes room for them there."""
    own = set(layers)
    # Among the layers of a block, a place is found as if it were open.
    hosts = [block for block in project.blocks if not own.isdisjoint(block.layers) and not own >= set(block.layers)]
    blocks = [replace(block, collapsed=False) if block in hosts else block for block in project.blocks]
    outline, positions = Outline(project.graph, blocks), dict(project.positions)
    host = hosts[0] if hosts else None
    if host:
        rects = {box: rect for box, rect in outline.rects(positions).items() if box in host.layers}
    else:
        rects = outline.bodies(positions)
    mine = [body for body in rects if outline.layers_in(body)[0] in own]
    shape = bounds([rects.pop(body) for body in mine])
    rects_before = list(rects.values())
    place, is_branch = _place(outline, own, shape, rects, positions, wanted)
    positions = shifted(positions, own, place.left - shape.left, place.top - shape.top)
    layers_in = (lambda box: (box,)) if host else outline.layers_in
    if is_branch:
        positions, rects = open_row(positions, rects, place, place.top - ROW_GAP, layers_in)
    positions = clear_around(positions, rects, place, layers_in)
    if host and host.collapsed:
        was, now = bounds(rects_before), bounds(box_at(positions[key]) for key in host.layers if key in positions)
        positions = shifted(positions, host.layers, was.left - now.left, was.top - now.top)
    elif host:
        rects = outline.bodies(positions)
        frame = rects.pop(host.id)
        positions = clear_around(positions, rects, frame, outline.layers_in)
    return replace(project, positions=positions)


def wrapped(project: Project, layers: Collection[str]) -> Project:
    """If these new layers have made their row too long, breaks it into even rows and lowers what lies below.

    A row that was that long without them is the user's choice, and one that is no plain chain has no place to break.
    """
    outline, positions = Outline(project.graph, project.blocks), dict(project.positions)
    rects, new = outline.bodies(positions), {outline.body_of(layer) for layer in layers}
    band = bounds(rects[body] for body in new)
    level = sorted((rect, body) for body, rect in rects.items() if rect.top < band.bottom and band.top < rect.bottom)
    row = [body for _, body in level]
    whole, others = bounds(rects[body] for body in row), {body: rects[body] for body in rects if body not in row}
    longest = max(_LONGEST_ROW, bounds(others.values()).width + COLUMN_PITCH)
    links = {(link.source, link.target) for link in outline.links}
    if not (longest < whole.width <= longest + band.width + COLUMN_GAP and links.issuperset(itertools.pairwise(row))):
        return project
    length = math.ceil(len(row) / math.ceil(whole.width / longest))
    top = whole.top
    for first in range(0, len(row), length):
        part = row[first : first + length]
        span = bounds(rects[body] for body in part)
        members = (layer for body in part for layer in outline.layers_in(body))
        positions = shifted(positions, members, whole.left - span.left, top - span.top)
        top += span.height + ROW_GAP
    below = (layer for body, rect in others.items() if rect.top >= band.bottom for layer in outline.layers_in(body))
    return replace(project, positions=shifted(positions, below, 0, top - ROW_GAP - whole.bottom))


def _place(
    outline: Outline,
    own: set[str],
    shape: Rect,
    others: dict[str, Rect],
    positions: dict[str, Point],
    wanted: Point | None,
) -> tuple[Rect, bool]:
    """Where the shape goes, and whether it needs a row of its own there."""

    def at(x: float, y: float) -> Rect:
        return shape.moved(x - shape.left, y - shape.top)

    def near(layer: str) -> tuple[Rect, float] | None:
        body = layer if layer in others else outline.body_of(layer)
        if body not in others or layer not in positions:
            return None
        return others[body], others[body].top if body in outline.members else positions[layer][1]

    wiring, layers = outline.graph.wiring, sorted(own & positions.keys(), key=positions.__getitem__)
    sources = [wire.source for layer in layers for wire in wiring.into[layer] if wire.source not in own]
    targets = [wire.target for layer in layers for wire in wiring.out_of[layer] if wire.target not in own]
    before, after = next(filter(None, map(near, sources)), None), next(filter(None, map(near, targets)), None)
    whole = bounds(others.values())
    if wanted is not None:
        place = at(*wanted)
        crowding = [rect.right for rect in others.values() if rect.left < place.left and rect.grown(20, 0).meets(place)]
        return at(max(crowding) + COLUMN_GAP, place.top) if crowding else place, False
    if before is None:
        if after is None:
            return at(whole.left, whole.bottom + ROW_GAP if others else 0), False
        place = at(after[0].left - COLUMN_GAP - shape.width, after[1])
        return (at(*after[0].corner) if any(map(place.meets, others.values())) else place), False
    place = at(before[0].right + COLUMN_GAP, before[1])
    outside = [wire.target for wire in wiring.out_of[sources[0]] if wire.target not in own]
    if outside and len(set(sources)) == 1 and any(map(place.meets, others.values())):
        return at(place.left, before[0].bottom + ROW_GAP), True
    overhangs = place.right > whole.right and place.right - whole.left > _SHORTEST_ROW
    if overhangs and not targets and before[0].bottom >= whole.bottom:
        return at(whole.left, whole.bottom + ROW_GAP), False
    return place, False
