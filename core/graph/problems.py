"""What can be wrong with a graph."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from layerloom.core.graph.parts import Wire

Cause: TypeAlias = Literal[
    "other",
    "no-input",
    "no-output",
    "unwired",
    "mismatch",
    "unusable",
    "stray",
    "remark",
    "input-shape",
    "no-array",
    "unused-array",
    "no-target",
    "output-size",
    "loss",
    "class-weights",
    "idle-setting",
    "linear-pair",
    "equal-weights",
    "sigmoid-stack",
    "distance-on-classes",
    "last-activation",
    "last-dropout",
    "needs-boxes",
    "has-boxes",
    "box-classes",
    "picture-scale",
]


@dataclass(frozen=True)
class Problem:
    """An error stops training; advice doesn't. `layer` is an id, or None for the graph as a whole.

    `cause` says which fixes are worth trying.
    """

    layer: str | None
    message: str
    severity: Literal["error", "advice"] = "error"
    wire: Wire | None = None
    cause: Cause = "other"

    @property
    def is_error(self) -> bool:
        return self.severity == "error"
