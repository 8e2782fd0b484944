"""Blocks that a big network's names and wiring suggest, so that it opens at a size that can be read."""

import re
from collections.abc import Iterator, Sequence

from layerloom.core.graph.graph import Graph
from layerloom.core.graph.parts import Node
from layerloom.core.graph.traverse import execution_order
from layerloom.core.project import Block

MOST_BOXES = 16  # what a small laptop's canvas shows legibly
_LONGEST_BRANCHING = 24
_TRAILING = ("Pooling", "Regularisation")


def suggested_blocks(graph: Graph) -> tuple[Block, ...]:
    """Tries one way after another, only until few enough boxes are left."""
    blocks: list[Block] = []
    middle = (node for node in execution_order(graph) if node.inputs and node.outputs)
    free = [node for node in middle if node.layer.family != "Detection"]
    for find in (_by_name, _branchings, _stages):
        if len(graph.nodes) - sum(len(block.layers) - 1 for block in blocks) <= MOST_BOXES:
            break
        blocks += [Block(name, (tuple(layers),)) for name, layers in find(graph, free) if len(layers) > 1]
        taken = {layer for block in blocks for layer in block.layers}
        free = [node for node in free if node.id not in taken]
    return tuple(blocks)


def _by_name(graph: Graph, free: Sequence[Node]) -> Iterator[tuple[str, list[str]]]:
    """“layer1.0.conv1” belongs to “layer1.0”, and “stem.conv” to “stem”."""
    groups: dict[str, list[str]] = {}
    for node in free:
        if found := re.match(r"[^.]+(\.\d+(?=\.))?(?=\.)", node.name):
            groups.setdefault(found[0], []).append(node.id)
    yield from groups.items()


def _branchings(graph: Graph, free: Sequence[Node]) -> Iterator[tuple[str, list[str]]]:
    """From where the network forks to where it is one again, unless it forks once more on the way."""
    wiring, allowed = graph.wiring, {node.id for node in free}
    counts: dict[str, int] = {}
    run: list[Node] = []
    pending: list[str] = []  # the source of each wire that has begun and not ended
    for node in execution_order(graph):
        for wire in wiring.into[node.id]:
            pending.remove(wire.source)
        run.append(node)
        if not pending:
            simple = all(each.id in allowed for each in run) and all(len(wiring.out_of[n.id]) == 1 for n in run[:-1])
            if simple and len(run) <= _LONGEST_BRANCHING and len(node.inputs) > 1:
                stem = "residual" if node.layer.kind == "add" else "branches"
                counts[stem] = counts.get(stem, 0) + 1
                yield f"{stem}{counts[stem]}", [each.id for each in run]
            run = []
        pending += [node.id] * len(wiring.out_of[node.id])


def _stages(graph: Graph, free: Sequence[Node]) -> Iterator[tuple[str, list[str]]]:
    """Chains that end in an activation, with any pooling or dropout after it."""
    runs: list[list[Node]] = []
    ending_at: dict[str, list[Node]] = {}
    for node in free:
        sources = [wire.source for wire in graph.wires_into(node.id) if len(graph.wiring.out_of[wire.source]) == 1]
        run = next((ending_at.pop(source) for source in sources if source in ending_at), None)
        if run is None or (_is_activated(run) and node.layer.family not in _TRAILING):
            run = []
            runs.append(run)
        run.append(node)
        if _is_activated(run) or len(run) > 1 or node.layer.family != "Regularisation":
            ending_at[node.id] = run
    for number, run in enumerate((run for run in runs if len(run) > 1 and _is_activated(run)), 1):
        yield f"stage{number}", [node.id for node in run]


def _is_activated(run: Sequence[Node]) -> bool:
    return any(node.layer.family == "Activation" for node in run)
