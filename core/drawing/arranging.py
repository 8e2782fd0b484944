"""Lining boxes up, spacing them evenly, snapping them, and finding the next one in a direction."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias

from layerloom.core.drawing.outline import Outline
from layerloom.core.drawing.placement import placed
from layerloom.core.drawing.room import shifted
from layerloom.core.drawing.sizes import COLUMN_GAP, GRID, ROW_GAP, Point, Rect, bounds
from layerloom.core.project import Project

Edge: TypeAlias = Literal["left", "top", "right", "bottom"]


class Snap(NamedTuple):
    """A corner, and whether each of its coordinates lines up with another box's."""

    corner: Point
    in_column: bool
    in_row: bool


def aligned(project: Project, layers: Collection[str], edge: Edge) -> Project:
    """Boxes that would then cover one another are spaced out along the line."""
    project, outline, rects = _selected(project, layers)
    side = Rect._fields.index(edge)
    axis, along = side % 2, 1 - side % 2
    line, reached, shifts = bounds(rects.values())[side], float("-inf"), {}
    for box in sorted(rects, key=lambda box: (rects[box][along], rects[box][axis])):
        rect = rects[box]
        push = reached + (COLUMN_GAP, ROW_GAP)[along] - rect[along] if rect[along] < reached else 0.0
        reached = rect[along + 2] + push
        shifts[box] = (push, line - rect[side]) if axis else (line - rect[side], push)
    return _moved(project, outline, shifts)


def distributed(project: Project, layers: Collection[str], *, across: bool) -> Project:
    """Equal gaps between the first box and the last, or wider if they would touch."""
    project, outline, rects = _selected(project, layers)
    axis = 0 if across else 1
    whole, filled = bounds(rects.values()), sum(rect[axis + 2] - rect[axis] for rect in rects.values())
    gap = max((whole[axis + 2] - whole[axis] - filled) / max(1, len(rects) - 1), 2 * GRID)
    at, shifts = whole[axis], {}
    for box in sorted(rects, key=lambda box: rects[box][axis]):
        shift = round(at - rects[box][axis])
        shifts[box] = (shift, 0.0) if across else (0.0, shift)
        at += rects[box][axis + 2] - rects[box][axis] + gap
    return _moved(project, outline, shifts)


def snapped(corner: Point, others: Iterable[Rect], reach: float) -> Snap:
    """To the column or the row of another box within `reach`, and otherwise to the grid."""
    rects, found = list(others), []
    for axis, wanted in enumerate(corner):
        nearest = min((rect[axis] for rect in rects), key=lambda at: abs(at - wanted), default=None)
        lines_up = nearest is not None and abs(nearest - wanted) <= reach
        found.append((nearest if lines_up and nearest is not None else round(wanted / GRID) * GRID, lines_up))
    return Snap((found[0][0], found[1][0]), found[0][1], found[1][1])


def neighbour(outline: Outline, rects: Mapping[str, Rect], box: str, across: int, down: int) -> str | None:
    """Left and right follow the wires, also from one row to the next. With no wire, it is the nearest that way."""
    x, y = rects[box].centre

    def distance(other: str) -> float:
        dx, dy = abs(rects[other].centre[0] - x), abs(rects[other].centre[1] - y)
        return dx + 3 * dy if across else dy + dx

    wired = [link.target for link in outline.links if across > 0 and link.source == box]
    if across < 0:
        wired = [
            link.source for link in sorted(outline.links, key=lambda link: link.target_port) if link.target == box
        ][:1]
    beyond = (key for key, rect in rects.items() if (rect.centre[0] - x) * across + (rect.centre[1] - y) * down > GRID)
    # The first wire that was drawn, or the nearest, could be a skip; the layer that runs next never is.
    order = {key: at for at, key in enumerate(outline.running_order)}
    return min(wired, key=order.__getitem__) if wired else min(beyond, key=distance, default=None)


def _selected(project: Project, layers: Collection[str]) -> tuple[Project, Outline, dict[str, Rect]]:
    project = placed(project)
    outline = Outline(project.graph, project.blocks)
    rects = outline.rects(project.positions)
    return project, outline, {box: rects[box] for box in outline.boxes_of(layers)}


def _moved(project: Project, outline: Outline, shifts: Mapping[str, Point]) -> Project:
    positions = project.positions
    for box, shift in shifts.items():
        positions = shifted(positions, outline.members[box], *shift)
    return replace(project, positions=positions)
