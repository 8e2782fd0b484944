"""Ways round the layers for wires that can't go straight, each in a lane of its own."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple, TypeAlias

from layerloom.core.drawing.sizes import Obstacles, Point, Rect

_LEADS = (16.0, 23.0, 9.0, 30.0, 37.0, 44.0)  # how far a wire runs straight from its port before it turns
_LANES = (13.0, 27.0, 41.0, 20.0, 34.0, 47.0)  # distances from a row of layers; the first three leave room for labels
_MARGIN = 6.0
_Upright: TypeAlias = tuple[float, float, float]  # x, top and bottom


class Detour(NamedTuple):
    """A wire turns at x = `out`, runs along y = `level`, and turns again at x = `back`."""

    out: float
    level: float
    back: float


class Span(NamedTuple):
    """A wire's two ports, and the boxes that they are on."""

    start: Point
    end: Point
    source: Rect
    target: Rect


class _Lanes:
    """The straight pieces of wire that run one way: each is `at` a place across it, from `low` to `high` along it.

    Wires from one `port` carry the same values, so they may run together.
    """

    def __init__(self) -> None:
        self._taken: dict[int, list[tuple[float, float, float, Point]]] = defaultdict(list)

    def is_free(self, at: float, low: float, high: float, apart: float, port: Point) -> bool:
        for band in range(int((at - apart) // 16), int((at + apart) // 16) + 1):
            for other, start, end, owner in self._taken.get(band, ()):
                if low < end and start < high and abs(at - other) < apart and (owner != port or at != other):
                    return False
        return True

    def claim(self, at: float, low: float, high: float, port: Point) -> float:
        self._taken[int(at // 16)].append((at, low, high, port))
        return at


class _Router:
    def __init__(self, boxes: Iterable[Rect]) -> None:
        self._obstacles, self._levels, self._uprights = Obstacles(boxes), _Lanes(), _Lanes()

    def detour(self, span: Span) -> Detour | None:
        (x0, y0), (x1, y1) = span.start, span.end
        top, bottom = (y0, y1) if y0 < y1 else (y1, y0)
        if x1 > x0 and not self._obstacles.meet(x0 + _MARGIN, top - _MARGIN, x1 - _MARGIN, bottom + _MARGIN):
            return None
        left, right = sorted((x0 + _LEADS[0], x1 - _LEADS[0]))
        level, outs, backs = self._level(span, left, right)
        self._levels.claim(level, left, right, span.start)
        return Detour(self._upright(outs, span.start), level, self._upright(backs, span.start))

    def _level(self, span: Span, left: float, right: float) -> tuple[float, Iterable[_Upright], Iterable[_Upright]]:
        """The best height to run at, with the ways to it and from it."""
        crowded = []
        for y in _levels(span):
            if self._obstacles.meet(left, y - _MARGIN, right, y + _MARGIN):
                continue
            outs, backs = self._ways(span.start, 1, y), self._ways(span.end, -1, y)
            if (out := next(outs, None)) and (back := next(backs, None)):
                crowded.append((y, chain([out], outs), chain([back], backs)))
                # A near lane is worth more than room for its label.
                if self._levels.is_free(y, left, right, 13 if len(crowded) < 4 else 5, span.start):
                    return crowded[-1]
        (x0, y0), (x1, y1), y = span.start, span.end, next(_levels(span))
        return crowded[0] if crowded else (y, [(x0 + _LEADS[0], y0, y0)], [(x1 - _LEADS[0], y1, y1)])

    def _ways(self, port: Point, side: int, level: float) -> Iterator[_Upright]:
        """The upright pieces from a port to a level that pass no box."""
        x, y = port
        low, high = (y, level) if y < level else (level, y)
        for lead in _LEADS:
            if not self._obstacles.meet(x + side * lead - 2, low, x + side * lead + 2, high):
                yield x + side * lead, low, high

    def _upright(self, ways: Iterable[_Upright], owner: Point) -> float:
        taken = []
        for way in ways:
            if self._uprights.is_free(*way, 6, owner):
                return self._uprights.claim(*way, owner)
            taken.append(way[0])
        return taken[0]


def plan_detours(spans: Sequence[Span], boxes: Iterable[Rect]) -> list[Detour | None]:
    """A detour for each wire that must turn back or would pass behind a layer. Short ones get the inner lanes."""
    router = _Router(boxes if spans else ())
    by_length = sorted(range(len(spans)), key=lambda at: abs(spans[at].end[0] - spans[at].start[0]))
    detours = {at: router.detour(spans[at]) for at in by_length}
    return [detours[at] for at in range(len(spans))]


def _levels(span: Span) -> Iterator[float]:
    """The heights to run at, the best first."""
    (x0, y0), (x1, y1), source, target = span
    if source.bottom < target.top or target.bottom < source.top:
        if x1 > x0:
            yield from (y0, y1)
        yield from (target.top - lane if y1 > y0 else target.bottom + lane for lane in _LANES)
        yield from (source.bottom + lane if y1 > y0 else source.top - lane for lane in _LANES)
    for further in range(0, 400, 54):
        yield from (min(source.top, target.top) - lane - further for lane in _LANES)
        yield from (max(source.bottom, target.bottom) + lane + further for lane in _LANES)
