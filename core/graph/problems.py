"""What can be wrong with a graph."""

from dataclasses import dataclass
from typing import Literal

from layerloom.core.graph.parts import Wire


@dataclass(frozen=True)
class Problem:
    """An error stops training; advice doesn't. `layer` is an id, or None for the graph as a whole."""

    layer: str | None
    message: str
    severity: Literal["error", "advice"] = "error"
    wire: Wire | None = None

    @property
    def is_error(self) -> bool:
        return self.severity == "error"
