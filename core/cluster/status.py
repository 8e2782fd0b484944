"""How the workers are doing, for a table."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

WorkerState: TypeAlias = Literal[
    "joining", "receiving data", "preparing", "ready", "training", "late", "left out", "lost"
]


@dataclass(frozen=True)
class WorkerStatus:
    """`speed` is in samples a second, with the trip there and back. `note` says why a worker is left out."""

    address: str
    name: str
    threads: int
    state: WorkerState
    speed: float | None = None
    note: str = ""
