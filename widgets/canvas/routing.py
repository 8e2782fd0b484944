"""Ways round the layers for wires that can't go straight, each in a lane of its own."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF

from layerloom.core.graph.parts import Wire
from layerloom.widgets.canvas.geometry import LAYER_HEIGHT, Detour

_LEADS = (16.0, 23.0, 9.0, 30.0)  # how far a wire runs straight from its port before it turns
_LANES = (14.0, 31.0, 48.0, 23.0, 40.0, 57.0)  # distances from a row of layers; the first three leave room for labels
_MARGIN = 8.0


class _Stretch(NamedTuple):
    """A straight piece of wire: `at` across its direction, and from `low` to `high` along it."""

    at: float
    low: float
    high: float

    def runs_along(self, other: "_Stretch", apart: float) -> bool:
        return abs(self.at - other.at) < apart and self.low < other.high and other.low < self.high


def plan_detours(ends: Mapping[Wire, tuple[QPointF, QPointF]], boxes: Sequence[QRectF]) -> dict[Wire, Detour]:
    """A detour for each wire that must turn back, or that would pass behind a layer. Short ones get the inner lanes."""
    levels: list[_Stretch] = []
    uprights: list[_Stretch] = []
    detours = {}
    for wire in sorted(ends, key=lambda wire: abs(ends[wire][1].x() - ends[wire][0].x())):
        start, end = ends[wire]
        if end.x() >= start.x() and not _blocked(start, end, boxes):
            continue
        left, right = sorted((start.x() + _LEADS[0], end.x() - _LEADS[0]))
        tried = list(_levels(start, end))
        clear = [y for y in tried if not _blocked(QPointF(left, y), QPointF(right, y), boxes)] or tried
        level = _claim([_Stretch(y, left, right) for y in clear], levels, apart=12)  # they carry labels
        out = _claim([_Stretch(start.x() + lead, *sorted((start.y(), level))) for lead in _LEADS], uprights)
        back = _claim([_Stretch(end.x() - lead, *sorted((end.y(), level))) for lead in _LEADS], uprights)
        detours[wire] = Detour(out, level, back)
    return detours


def _blocked(start: QPointF, end: QPointF, boxes: Sequence[QRectF]) -> bool:
    if end.x() - start.x() <= 2 * _MARGIN:
        return False
    span = QRectF(start, end).normalized().adjusted(_MARGIN, -_MARGIN, -_MARGIN, _MARGIN)
    return any(map(span.intersects, boxes))


def _levels(start: QPointF, end: QPointF) -> Iterator[float]:
    """The heights to run at, the best first."""
    down = end.y() - start.y()
    if abs(down) > LAYER_HEIGHT:
        if end.x() > start.x():
            yield start.y()
        side = math.copysign(1, down)
        yield from (end.y() - side * (LAYER_HEIGHT / 2 + lane) for lane in _LANES)
    yield from (min(start.y(), end.y()) - LAYER_HEIGHT / 2 - lane for lane in _LANES)
    yield from (max(start.y(), end.y()) + LAYER_HEIGHT / 2 + lane for lane in _LANES)


def _claim(choices: Sequence[_Stretch], taken: list[_Stretch], apart: float = 6) -> float:
    free = (each for each in choices if not any(each.runs_along(other, apart) for other in taken))
    chosen = next(free, choices[0])
    taken.append(chosen)
    return chosen.at
