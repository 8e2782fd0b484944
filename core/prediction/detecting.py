"""Any detector's boxes."""

from typing import TYPE_CHECKING

from layerloom.core.arrays import Array
from layerloom.core.engine.feed import Feed
from layerloom.core.program.boxes.found import Found
from layerloom.core.program.boxes.objective import BoxObjective

if TYPE_CHECKING:
    from layerloom.core.engine.cpu.engine import Engine

_NUMBERS_AT_ONCE = 1 << 22


def find_boxes(engine: "Engine", objective: BoxObjective, feed: Feed, rows: Array) -> list[Found]:
    """Each row's candidates, before suppression."""
    found, batch = [], max(1, _NUMBERS_AT_ONCE // sum(value.size for value in objective.wanted))
    for first in range(0, len(rows), batch):
        values, _ = engine.forward(Feed(feed.inputs), rows[first : first + batch], objective.wanted)
        found += objective.found(*values)
    return found
