"""Layered layout from left to right, wrapped into rows that read like lines of text."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from layerloom.core.drawing.outline import Outline
from layerloom.core.drawing.sizes import (
    COLUMN_GAP,
    COLUMN_PITCH,
    ROW_GAP,
    Point,
    Rect,
    bounds,
    box_at,
    frame_around,
)
from layerloom.core.graph.traverse import execution_order

_Edge: TypeAlias = tuple[int, int]
_VIEW = (880.0, 310.0)  # the canvas on a small laptop, which the rows are made to fill
_FEWEST_COLUMNS = 4


class _Column(NamedTuple):
    lanes: dict[int, int]  # the body in each lane
    leaving: int  # how many wires pass from it, or over it, to later columns


def lay_out(outline: Outline, layers: Collection[str]) -> dict[str, Point]:
    """Positions from (0, 0) on. Each block is laid out by itself, and then takes its place as one body."""
    order = [node.id for node in execution_order(outline.graph) if node.id in layers]
    groups: dict[str, list[str]] = {}
    for layer in order:
        body = outline.body_of(layer)
        groups[body] = [*groups.pop(body, ()), layer]
    shapes, inner = [], []
    for body, members in groups.items():
        boxes = [_box(outline, layer) for layer in members]
        corners = _arrange(boxes, _edges(outline, [[layer] for layer in members])) if members[1:] else [(0.0, 0.0)]
        inner.append(dict(zip(members, corners, strict=True)))
        if body in outline.port_counts:
            shapes.append(box_at((0, 0), max(outline.port_counts[body])))
        else:
            shapes.append(frame_around(box.moved(*corner) for box, corner in zip(boxes, corners, strict=True)))
    origins = _arrange(shapes, _edges(outline, list(groups.values())))
    return {
        layer: (left + x, top + y)
        for (left, top), corners_within in zip(origins, inner, strict=True)
        for layer, (x, y) in corners_within.items()
    }


def _box(outline: Outline, layer: str) -> Rect:
    node = outline.graph.wiring.nodes[layer]
    return box_at((0, 0), max(len(node.inputs), len(node.outputs)))


def _edges(outline: Outline, groups: Sequence[Sequence[str]]) -> list[_Edge]:
    """Only those that lead forward: a path that leaves a block and comes back would make a loop of the bodies."""
    number = {layer: at for at, group in enumerate(groups) for layer in group}
    out_of = outline.graph.wiring.out_of
    return sorted(
        {
            (at, number[wire.target])
            for key, at in number.items()
            for wire in out_of[key]
            if number.get(wire.target, 0) > at
        }
    )


def _arrange(shapes: Sequence[Rect], edges: Sequence[_Edge]) -> list[Point]:
    """The origin of each body. Of the widths to wrap at, it takes the narrowest that is shown largest."""
    if not shapes:
        return []
    columns = _columns(len(shapes), edges)
    area = sum((shape.width + COLUMN_GAP) * (shape.height + ROW_GAP) for shape in shapes)
    likely = round(math.sqrt(area * _VIEW[0] / _VIEW[1]) / COLUMN_PITCH)
    widths = sorted({max(_FEWEST_COLUMNS, likely + more) for more in range(-1, 4)})

    def zoom(origins: Sequence[Point]) -> float:
        whole = bounds(shape.moved(*origin) for shape, origin in zip(shapes, origins, strict=True))
        return min(_VIEW[0] / (whole.width + COLUMN_GAP), _VIEW[1] / (whole.height + 20), 1.0)

    if len(columns) <= _FEWEST_COLUMNS + 1 and all(shape.left == 0 for shape in shapes):
        widths = [len(columns)]
    return max((_wrap(shapes, columns, width * COLUMN_PITCH) for width in widths), key=zoom)


def _columns(count: int, edges: Sequence[_Edge]) -> list[_Column]:
    """The longest path keeps to the top lane, so that it is straight, and each branch to a lane below."""
    before: dict[int, list[int]] = defaultdict(list)
    onward = [0] * count
    for source, target in reversed(edges):
        before[target].append(source)
        onward[source] = max(onward[source], onward[target] + 1)
    ranks = _ranks(count, edges)
    rank_of = {body: at for at, rank in enumerate(ranks) for body in rank}
    change: Counter[int] = Counter()
    for source, target in edges:
        change[rank_of[source]] += 1
        change[rank_of[target]] -= 1
    lane_of: dict[int, int] = {}
    columns, leaving = [], 0
    for at, rank in enumerate(ranks):
        wanted = {body: min((lane_of[each] for each in before[body] if each in lane_of), default=0) for body in rank}
        follows = {body: any(rank_of[each] == at - 1 for each in before[body]) for body in rank}
        lanes: dict[int, int] = {}
        for body in sorted(rank, key=lambda body: (wanted[body], not follows[body], -onward[body], body)):
            lane_of[body] = next(lane for lane in range(wanted[body], 2 * count) if lane not in lanes)
            lanes[lane_of[body]] = body
        leaving += change[at]
        columns.append(_Column(lanes, leaving))
    return columns


def _ranks(count: int, edges: Sequence[_Edge]) -> list[list[int]]:
    """The bodies in each column. Parts that no wire joins follow one another."""
    if len(edges) == count - 1 and all(target == source + 1 for source, target in edges):
        return [[body] for body in range(count)]
    parts = []
    if edges:
        from fast_sugiyama import from_edges

        for positions, *_ in from_edges(list(edges), dummy_vertices=False, transpose=False, ranking_type="up"):
            levels = defaultdict(list)
            for body, (_, level) in positions:
                levels[level].append(int(body))
            parts.append([levels[level] for level in sorted(levels, reverse=True)])
    wired = {body for edge in edges for body in edge}
    parts += [[[body]] for body in range(count) if body not in wired]
    return [rank for part in sorted(parts, key=lambda part: min(part[0])) for rank in part]


def _wrap(shapes: Sequence[Rect], columns: Sequence[_Column], width: float) -> list[Point]:
    origins: dict[int, Point] = {}
    first, top = 0, 0.0
    spans = [bounds(shapes[body] for body in column.lanes.values()) for column in columns]
    while first < len(columns):
        last, used = first + 1, spans[first].width + COLUMN_GAP
        while last < len(columns) and (used := used + spans[last].width + COLUMN_GAP) <= width:
            last += 1
        # A row ends a little early if fewer wires are then cut.
        if last < len(columns) and last - first > 3 and columns[last - 2].leaving < columns[last - 1].leaving:
            last -= 1
        levels, top = _lane_levels(shapes, columns[first:last], top)
        x = spans[first].left
        for column, span in zip(columns[first:last], spans[first:last], strict=True):
            origins |= {body: (x - span.left, levels[lane]) for lane, body in column.lanes.items()}
            x += span.width + COLUMN_GAP
        first = last
    return [origins[body] for body in range(len(shapes))]


def _lane_levels(shapes: Sequence[Rect], row: Sequence[_Column], top: float) -> tuple[Mapping[int, float], float]:
    """The height at which each lane's layers lie, and the top of the next row."""
    levels = {}
    for lane in sorted({lane for column in row for lane in column.lanes}):
        span = bounds(shapes[column.lanes[lane]] for column in row if lane in column.lanes)
        levels[lane] = top - span.top if top else 0.0
        top = levels[lane] + span.bottom + ROW_GAP
    return levels, top
