"""Ways round the layers for wires that can't go straight, each in a lane of its own."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from layerloom.core.drawing.sizes import LAYER_HEIGHT, LAYER_WIDTH, Obstacles, Point, Rect

_LEADS = (16.0, 23.0, 9.0, 30.0)  # how far a wire runs straight from its port before it turns
_LANES = (13.0, 27.0, 41.0, 20.0, 34.0, 47.0)  # distances from a row of layers; the first three leave room for labels
_MARGIN = 6.0


class Detour(NamedTuple):
    """A wire turns at x = `out`, runs along y = `level`, and turns again at x = `back`."""

    out: float
    level: float
    back: float


class _Lanes:
    """The straight pieces of wire that run one way: each is `at` a place across it, from `low` to `high` along it."""

    def __init__(self) -> None:
        self._taken: dict[int, list[tuple[float, float, float]]] = defaultdict(list)

    def is_free(self, at: float, low: float, high: float, apart: float) -> bool:
        for band in range(int((at - apart) // 16), int((at + apart) // 16) + 1):
            for other, start, end in self._taken.get(band, ()):
                if low < end and start < high and abs(at - other) < apart:
                    return False
        return True

    def claim(self, at: float, low: float, high: float) -> float:
        self._taken[int(at // 16)].append((at, low, high))
        return at


def plan_detours(ends: Sequence[tuple[Point, Point]], boxes: Iterable[Rect]) -> dict[int, Detour]:
    """A detour, by its place in `ends`, for each wire that must turn back or would pass behind a layer.

    Short ones get the inner lanes.
    """
    awkward = [at for at, (start, end) in enumerate(ends) if not 0 <= end[0] - start[0] < LAYER_WIDTH]
    obstacles, levels, uprights = Obstacles(boxes if awkward else ()), _Lanes(), _Lanes()

    def upright(x: float, side: int, y: float, level: float) -> float:
        low, high = (y, level) if y < level else (level, y)
        for lead in _LEADS:
            at = x + side * lead
            if uprights.is_free(at, low, high, 6) and not obstacles.meet(at - 2, low, at + 2, high):
                return uprights.claim(at, low, high)
        return uprights.claim(x + side * _LEADS[0], low, high)

    detours = {}
    for at in sorted(awkward, key=lambda at: abs(ends[at][1][0] - ends[at][0][0])):
        (x0, y0), (x1, y1) = ends[at]
        if x1 > x0 and not obstacles.meet(x0 + _MARGIN, min(y0, y1) - _MARGIN, x1 - _MARGIN, max(y0, y1) + _MARGIN):
            continue
        left, right = sorted((x0 + _LEADS[0], x1 - _LEADS[0]))
        level = levels.claim(_best_level(ends[at], left, right, obstacles, levels), left, right)
        detours[at] = Detour(upright(x0, 1, y0, level), level, upright(x1, -1, y1, level))
    return detours


def _best_level(ends: tuple[Point, Point], left: float, right: float, obstacles: Obstacles, levels: _Lanes) -> float:
    clear = []
    for y in _levels(*ends):
        if not obstacles.meet(left, y - _MARGIN, right, y + _MARGIN):
            if levels.is_free(y, left, right, 13):  # they carry labels
                return y
            clear.append(y)
    squeezed = (y for y in clear if levels.is_free(y, left, right, 5))
    return next(squeezed, clear[0] if clear else next(_levels(*ends)))


def _levels(start: Point, end: Point) -> Iterator[float]:
    """The heights to run at, the best first."""
    (x0, y0), (x1, y1) = start, end
    half = LAYER_HEIGHT / 2
    if abs(y1 - y0) > LAYER_HEIGHT:
        if x1 > x0:
            yield from (y0, y1)
        side = math.copysign(1, y1 - y0)
        yield from (y1 - side * (half + lane) for lane in _LANES)
        yield from (y0 + side * (half + lane) for lane in _LANES)
    # A port of a merge lies off the middle of its box, so the other end tells where the row is.
    top, bottom = (y0, y0) if abs(y1 - y0) < half else sorted((y0, y1))
    for further in range(0, 400, 54):
        yield from (top - half - lane - further for lane in _LANES)
        yield from (bottom + half + lane + further for lane in _LANES)
