"""What is shown on a drawing but is no part of its project."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from PySide6.QtGui import QImage

from layerloom.core.drawing.outline import PortRef
from layerloom.core.graph.parts import Wire
from layerloom.core.graph.problems import Problem


class Cost(NamedTuple):
    seconds: float
    share: float

    @property
    def text(self) -> str:
        return f"{self.share:.0%} · {format_time(self.seconds)}"


@dataclass
class Marks:
    """`boxes`, `wires` and `notes` are selected. `problems` goes by box, errors first; the other maps by layer."""

    boxes: Collection[str] = frozenset()
    wires: frozenset[Wire] = frozenset()
    notes: frozenset[int] = frozenset()
    problems: Mapping[str, Sequence[Problem]] = field(default_factory=dict)
    wrong_wires: Collection[Wire] = frozenset()
    pictures: Mapping[str, QImage] = field(default_factory=dict)
    tints: Mapping[str, float] | None = None
    costs: Mapping[str, Cost] = field(default_factory=dict)
    lit_ports: Collection[PortRef] = frozenset()  # they would take the wire that is being drawn
    lifted_wires: Collection[Wire] = ()  # their end is in the user's hand
    aimed_wires: Collection[Wire] = ()  # what is being dragged would go into them


def format_time(seconds: float) -> str:
    return f"{seconds * 1e6:,.1f} µs" if seconds < 1e-3 else f"{seconds * 1e3:,.1f} ms"
