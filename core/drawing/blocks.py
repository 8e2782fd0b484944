"""Grouping layers into blocks, and opening, collapsing and repeating those."""

from collections.abc import Collection
from dataclasses import replace

from layerloom.core.drawing.edits import delete, rewired, wires_between
from layerloom.core.drawing.later_copies import suited
from layerloom.core.drawing.layout import lay_out
from layerloom.core.drawing.outline import Outline, consumers, in_order, sockets, standing_blocks
from layerloom.core.drawing.pieces import Piece, cut_out, next_name, renewed
from layerloom.core.drawing.placement import placed, rearranged
from layerloom.core.drawing.room import clear_around, close_gap, open_row, shifted
from layerloom.core.drawing.sizes import bounds
from layerloom.core.errors import GraphError
from layerloom.core.graph.graph import LONGEST_NAME, Graph
from layerloom.core.graph.parts import Node
from layerloom.core.project import Block, Project

MOST_COPIES = 100


def blocks_of(project: Project, layers: Collection[str]) -> list[Block]:
    """Those that hold any of the layers."""
    wanted = set(layers)
    return [block for block in project.blocks if not wanted.isdisjoint(block.layers)]


def free_block_name(project: Project) -> str:
    return next_name("block1", {block.name for block in project.blocks})


def group(project: Project, layers: Collection[str], name: str) -> Project:
    """A collapsed block of the layers, which leave any other that they were in."""
    before, inside = placed(project), set(layers)
    block = Block(_checked(before, name, but=inside), (in_order(before.graph, inside),))
    others = tuple(
        replace(other, copies=tuple(tuple(key for key in copy if key not in inside) for copy in other.copies))
        for other in before.blocks
    )
    after = replace(before, blocks=(*standing_blocks(replace(before, blocks=others)), block))
    return _refitted(before, after, block)


def ungroup(project: Project, block: Block) -> Project:
    opened = set_collapsed(project, [block], collapsed=False)
    after = replace(opened, blocks=tuple(other for other in opened.blocks if other.id != block.id))
    return rearranged(after) if _is_tidy(opened) else after


def rename_block(project: Project, block: Block, name: str) -> Project:
    project = placed(project)
    return _swapped(project, block, replace(block, name=_checked(project, name, but=set(block.layers))))


def set_collapsed(project: Project, blocks: Collection[Block], *, collapsed: bool) -> Project:
    """A tidy drawing stays tidy. In any other, the neighbours give way or close in."""
    project = placed(project)
    changing = [block for block in blocks if block.collapsed != collapsed]
    is_tidy = bool(changing) and _is_tidy(project)
    for block in changing:
        changed = replace(block, collapsed=collapsed)
        after = _swapped(project, block, changed)
        project = after if is_tidy else _with_neighbours_moved(project, after, changed)
    return rearranged(project) if is_tidy else project


def repeat(project: Project, block: Block, times: int) -> Project:
    """Copies are added after the last, each with weights of its own, or taken from the end."""
    if not 1 <= times <= MOST_COPIES:
        raise GraphError(f"A block can be repeated from 1 to {MOST_COPIES} times.")
    before = after = placed(project)
    if times == len(block.copies):
        return project
    if times < len(block.copies):
        after = delete(after, [layer for copy in block.copies[times:] for layer in copy])
    copies = list(block.copies[:times])
    while len(copies) < times:
        after, copy = _with_copy(after, block, copies)
        if len(copies) == 1:
            after = suited(after, in_order(after.graph, copies[0]), copy)
        copies.append(tuple(layer for layer in copy if layer in after.graph))
    changed = replace(block, copies=tuple(copies))
    return _refitted(before, _swapped(after, block, changed), changed)


def as_piece(project: Project, block: Block) -> Piece:
    piece = cut_out(project, block.layers)
    return replace(piece, drawing=replace(piece.drawing, blocks=(replace(block, collapsed=True),)))


def _with_copy(project: Project, block: Block, copies: list[tuple[str, ...]]) -> tuple[Project, tuple[str, ...]]:
    graph, last = project.graph, copies[-1]
    inputs, outputs = sockets(graph, last)
    if len(inputs) != 1 or len(outputs) != 1:
        raise GraphError(
            f"To be repeated, a block needs one way in and one way out, "
            f"but “{block.name}” has {len(inputs)} in and {len(outputs)} out."
        )
    own = cut_out(replace(project, blocks=()), last).drawing
    nodes = tuple(replace(node, name=_copy_name(node.name, len(copies) + 1)) for node in own.graph.nodes)
    nodes = tuple(replace(node, name=name) for node, name in zip(nodes, _distinct(nodes), strict=True))
    piece = renewed(Piece(replace(own, graph=Graph(nodes, own.graph.wires)), inputs[0]), project)
    new = piece.drawing.graph
    twin = dict(zip((node.id for node in nodes), (node.id for node in new.nodes), strict=True))
    onward = [end for end in consumers(graph, outputs[0]) if end[0] not in last]
    wires = wires_between(outputs[0], piece.inlets) + wires_between((twin[outputs[0][0]], outputs[0][1]), onward)
    graph = rewired(graph, wires, joined=new)
    return replace(project, graph=graph, positions={**project.positions, **piece.drawing.positions}), (*twin.values(),)


def _copy_name(name: str, number: int) -> str:
    return f"{name.removesuffix(f'_{number - 1}')[: LONGEST_NAME - 8]}_{number}"


def _distinct(nodes: Collection[Node]) -> list[str]:
    names: list[str] = []
    for node in nodes:
        names.append(next_name(node.name, names))
    return names


def _checked(project: Project, name: str, but: set[str]) -> str:
    name = name.strip()
    if not 1 <= len(name) <= LONGEST_NAME:
        raise GraphError(f"A block's name must have 1 to {LONGEST_NAME} characters.")
    if any(block.name == name and not but.issuperset(block.layers) for block in project.blocks):
        raise GraphError(f"There is already a block named “{name}”.")
    return name


def _swapped(project: Project, old: Block, new: Block) -> Project:
    return replace(project, blocks=tuple(new if block.id == old.id else block for block in project.blocks))


def _is_tidy(project: Project) -> bool:
    return lay_out(Outline(project.graph, project.blocks), project.graph.wiring.nodes) == project.positions


def _refitted(before: Project, after: Project, block: Block) -> Project:
    """Lays the block's layers out anew, from where its first one was."""
    if _is_tidy(before):
        return rearranged(after)
    outline = Outline(before.graph, before.blocks)
    corner = outline.rects(before.positions)[outline.box_of[block.layers[0]]].corner
    inner = lay_out(Outline(after.graph), block.layers)
    after = replace(after, positions={**after.positions, **shifted(inner, inner, *corner)})
    return _with_neighbours_moved(before, after, block)


def _with_neighbours_moved(before: Project, after: Project, block: Block) -> Project:
    was, outline = Outline(before.graph, before.blocks), Outline(after.graph, after.blocks)
    rects = was.bodies(before.positions)
    old = bounds(rects[was.body_of(layer)] for layer in block.layers if layer in before.graph)
    bodies = outline.bodies(after.positions)
    new = bodies.pop(block.id)
    if new.right <= old.right and new.bottom <= old.bottom and new.left >= old.left:
        return replace(after, positions=close_gap(after.positions, bodies, old, new, outline.layers_in))
    # An open block's frame reaches back and up from its layers, so it steps clear of what lies there.
    behind = [rect.right for rect in bodies.values() if rect.right <= old.left and rect.meets(new)]
    above = [rect.bottom for rect in bodies.values() if rect.bottom <= old.top and rect.meets(new)]
    step = max(behind, default=new.left) - new.left, max(above, default=new.top) - new.top
    positions, new = shifted(after.positions, block.layers, *step), new.moved(*step)
    positions, bodies = open_row(positions, bodies, new, old.bottom, outline.layers_in)
    return replace(after, positions=clear_around(positions, bodies, new, outline.layers_in))
