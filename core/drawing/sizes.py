"""Sizes on the canvas, in its own units, which are pixels at a zoom of 1."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple, TypeAlias

Point: TypeAlias = tuple[float, float]

LAYER_WIDTH = 146.0
LAYER_HEIGHT = 54.0
COLUMN_GAP = 58.0  # room for a wire's shape
ROW_GAP = 54.0
COLUMN_PITCH = LAYER_WIDTH + COLUMN_GAP
ROW_PITCH = LAYER_HEIGHT + ROW_GAP
PORT_PITCH = 18.0
GRID = 12.0
FRAME_SIDE, FRAME_TOP, FRAME_BOTTOM = 36.0, 48.0, 12.0  # around the layers of an open block
EXTENT = 1_000_000.0


class Rect(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def corner(self) -> Point:
        return self.left, self.top

    @property
    def centre(self) -> Point:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def moved(self, across: float, down: float) -> "Rect":
        return Rect(self.left + across, self.top + down, self.right + across, self.bottom + down)

    def grown(self, across: float, down: float) -> "Rect":
        return Rect(self.left - across, self.top - down, self.right + across, self.bottom + down)

    def meets(self, other: "Rect") -> bool:
        return self[0] < other[2] and other[0] < self[2] and self[1] < other[3] and other[1] < self[3]

    def holds(self, point: Point) -> bool:
        return self[0] <= point[0] <= self[2] and self[1] <= point[1] <= self[3]


def bounds(rects: Iterable[Rect]) -> Rect:
    lefts, tops, rights, bottoms = zip(*(list(rects) or [Rect(0, 0, 0, 0)]), strict=True)
    return Rect(min(lefts), min(tops), max(rights), max(bottoms))


@lru_cache(4096)
def box_at(corner: Point, ports: int = 1) -> Rect:
    """The box of a layer that has so many ports on its busier side."""
    x, y = corner
    return Rect(x, y, x + LAYER_WIDTH, y + (LAYER_HEIGHT if ports < 3 else (ports + 1) * PORT_PITCH))


@lru_cache(8192)
def port_point(box: Rect, number: int, count: int, is_output: bool) -> Point:
    return box[2] if is_output else box[0], (box[1] + box[3]) / 2 + (number - (count - 1) / 2) * PORT_PITCH


def frame_around(boxes: Iterable[Rect]) -> Rect:
    left, top, right, bottom = bounds(boxes)
    return Rect(left - FRAME_SIDE, top - FRAME_TOP, right + FRAME_SIDE, bottom + FRAME_BOTTOM)


def on_paper(point: Point) -> Point:
    """The nearest place that the view can reach."""
    reach = EXTENT * 0.9
    return min(max(point[0], -reach), reach), min(max(point[1], -reach), reach)


class Obstacles:
    """Rectangles, sorted into rows so that it is quick to ask whether another meets any."""

    def __init__(self, rects: Iterable[Rect]) -> None:
        ordered = sorted(rects)
        self._widest = max((rect[2] - rect[0] for rect in ordered), default=0.0)
        self._rows: dict[float, list[Rect]] = defaultdict(list)
        for rect in ordered:
            row, last = rect[1] // ROW_PITCH, rect[3] // ROW_PITCH
            while row <= last:
                self._rows[row].append(rect)
                row += 1

    def meet(self, left: float, top: float, right: float, bottom: float) -> bool:
        row, last = top // ROW_PITCH, bottom // ROW_PITCH
        while row <= last:
            if rects := self._rows.get(row):
                for other in rects[bisect_left(rects, (left - self._widest,)) : bisect_left(rects, (right,))]:
                    if top < other[3] and other[1] < bottom and left < other[2]:
                        return True
            row += 1
        return False
