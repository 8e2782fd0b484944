"""Who is wired to whom, and the one judge of what may be."""

import heapq
from collections.abc import Container, Iterable
from functools import cached_property

from layerloom.core.graph.parts import Node, Wire


class Wiring:
    """Nodes and wires, indexed for walking in both directions."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self.nodes = {node.id: node for node in nodes}
        self.into: dict[str, list[Wire]] = {key: [] for key in self.nodes}
        self.out_of: dict[str, list[Wire]] = {key: [] for key in self.nodes}

    def among(self, nodes: Iterable[Node]) -> "Wiring":
        """The same links, shared, for nodes that have the same ids in the same order."""
        other = Wiring(())
        other.nodes, other.into, other.out_of = {node.id: node for node in nodes}, self.into, self.out_of
        other.order = tuple([other.nodes[node.id] for node in self.order])
        return other

    def link(self, wire: Wire) -> None:
        self.into[wire.target].append(wire)
        self.out_of[wire.source].append(wire)

    def judge(self, wire: Wire, *, loops: bool = True) -> str | None:
        """Why the wire can't be added, or None if it can. Without `loops`, it doesn't look for one.

        Shapes play no part: a mismatch is a problem on the layer, which the user may be about to mend.
        """
        for end in (wire.source, wire.target):
            if end not in self.nodes:
                return f"There is no layer “{end}”."
        source, target = self.nodes[wire.source], self.nodes[wire.target]
        outputs, inputs = source.outputs, target.inputs
        if not 0 <= wire.source_port < len(outputs):
            return f"“{source.name}” has no output" + (f" port {wire.source_port}." if outputs else ".")
        if not 0 <= wire.target_port < len(inputs):
            return f"“{target.name}” has no input" + (f" port {wire.target_port}." if inputs else ".")
        if source is target:
            return f"“{source.name}” can't feed itself."
        gives, takes = outputs[wire.source_port].type, inputs[wire.target_port].type
        if gives != takes:
            return (
                f"That output of “{source.name}” gives {gives} values, but “{target.name}” takes {takes} values there."
            )
        if loops and wire.source in self.reach([wire.target], forwards=True):
            return f"That would make a loop: “{target.name}” already leads to “{source.name}”."
        for other in self.into[wire.target]:
            if other.target_port == wire.target_port:
                return (
                    f"That input of “{target.name}” is already fed by “{self.nodes[other.source].name}”. "
                    "To bring branches together, use an Add or a Concat layer."
                )
        return None

    def link_all(self, wires: Iterable[Wire]) -> str | None:
        """Links them up to the first that is refused, and says why that was. It doesn't look for loops."""
        for wire in wires:
            if refusal := self.judge(wire, loops=False):
                return refusal
            self.link(wire)
        return None

    def feeder(self, key: str, port: int) -> Wire | None:
        return next((wire for wire in self.into[key] if wire.target_port == port), None)

    def reach(self, starts: Iterable[str], *, forwards: bool) -> set[str]:
        """The layers, and all that they lead to, or all that lead to them."""
        seen = set(starts)
        waiting = list(seen)
        while waiting:
            for wire in (self.out_of if forwards else self.into)[waiting.pop()]:
                if (far := wire.target if forwards else wire.source) not in seen:
                    seen.add(far)
                    waiting.append(far)
        return seen

    def leading_only_to(self, end: str, spared: Container[str] = ()) -> set[str]:
        """The layer, and those that would feed nothing without it."""
        found = {end}
        for node in reversed(self.order):
            fed = {wire.target for wire in self.out_of[node.id]}
            if fed and fed <= found and node.id not in spared:
                found.add(node.id)
        return found

    @cached_property
    def depths(self) -> dict[str, int]:
        """Each layer's longest distance from a start."""
        found: dict[str, int] = {}
        for node in self.order:
            wires = self.into[node.id]
            deepest = found[wires[0].source] if len(wires) == 1 else max([-1, *(found[wire.source] for wire in wires)])
            found[node.id] = deepest + 1
        return found

    @cached_property
    def order(self) -> tuple[Node, ...]:
        """As they run, oldest first. It lacks any that are in a loop or after one. Ask only once all is linked."""
        nodes = list(self.nodes.values())
        age = {key: number for number, key in enumerate(self.nodes)}
        awaited = {key: len(wires) for key, wires in self.into.items()}
        ready = [age[key] for key, count in awaited.items() if count == 0]
        order = []
        while ready:
            node = nodes[heapq.heappop(ready)]
            order.append(node)
            for wire in self.out_of[node.id]:
                awaited[wire.target] -= 1
                if awaited[wire.target] == 0:
                    heapq.heappush(ready, age[wire.target])
        return tuple(order)
