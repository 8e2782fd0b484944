"""Where everything in a project lies, and what is at a point. Nothing is worked out before it is needed."""

import math
from collections.abc import Iterator
from functools import cached_property

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainterPath, QPainterPathStroker

from layerloom.core.drawing.outline import Link, Outline, PortRef
from layerloom.core.drawing.routing import Detour, Span, plan_detours
from layerloom.core.drawing.sizes import LAYER_WIDTH, Point, Rect, bounds, port_point
from layerloom.core.graph.parts import Wire
from layerloom.core.project import Note, Project
from layerloom.widgets.canvas.geometry import breakable, text_height, wire_path

PORT_REACH = 13.0
FRAME_HEADER = 24.0
NOTE_WIDTH = 204.0
NOTE_PADDING = 8.0
NOTE_TYPE = 12
_WIRE_REACH = 8.0


class Line:
    """A link, and the way that it takes."""

    def __init__(self, link: Link, start: Point, end: Point) -> None:
        self.link, self.start, self.end = link, start, end
        self.detour: Detour | None = None

    @cached_property
    def path(self) -> QPainterPath:
        return wire_path(self.start, self.end, self.detour)

    @cached_property
    def span(self) -> Rect:
        (x0, y0), (x1, y1) = self.start, self.end
        out, level, back = self.detour or (x0, y0, x1)
        return Rect(min(x0, back, x1) - 2, min(y0, y1, level) - 8, max(x1, out, x0) + 2, max(y0, y1, level) + 8)

    def touches(self, area: Rect) -> bool:
        return QPainterPathStroker().createStroke(self.path).intersects(QRectF(*area.corner, area.width, area.height))


class Sheet:
    """`project` must have a position for every layer. What an edit left as it was is taken from `earlier`."""

    def __init__(self, project: Project, earlier: "Sheet | None" = None) -> None:
        self.project = project
        was = earlier.project if earlier else None
        if earlier and was and was.graph is project.graph and was.blocks == project.blocks:
            self.outline: Outline = earlier.outline
        else:
            self.outline = Outline(project.graph, project.blocks)
        self.rects = self.outline.rects(project.positions)
        self.frames = self.outline.frames(self.rects)
        self.notes = [note_rect(note) for note in project.notes]
        if earlier and was and "lines" in vars(earlier) and self._has_lines_of(earlier):
            self.lines = earlier.lines

    @cached_property
    def lines(self) -> list[Line]:
        links, rects, counts = self.outline.links, self.rects, self.outline.port_counts
        lines = [
            Line(
                link,
                port_point(rects[link.source], link.source_port, counts[link.source][1], True),
                port_point(rects[link.target], link.target_port, counts[link.target][0], False),
            )
            for link in links
        ]
        # A wire to the next column has no room for a box in its way.
        far = [line for line in lines if not 0 <= line.end[0] - line.start[0] < LAYER_WIDTH]
        spans = [Span(line.start, line.end, rects[line.link.source], rects[line.link.target]) for line in far]
        for line, detour in zip(far, plan_detours(spans, rects.values()), strict=True):
            line.detour = detour
        return lines

    @cached_property
    def line_of(self) -> dict[Wire, Line]:
        """It lacks the wires within collapsed blocks."""
        return {wire: line for line in self.lines for wire in line.link.wires}

    @cached_property
    def all_wires(self) -> QPainterPath:
        path = QPainterPath()
        for line in self.lines:
            (x0, y0), (x1, y1) = line.start, line.end
            path.moveTo(x0, y0)
            if line.detour:
                out, level, back = line.detour
                for corner in ((out, y0), (out, level), (back, level), (back, y1)):
                    path.lineTo(*corner)
            path.lineTo(x1, y1)
        return path

    @cached_property
    def area(self) -> Rect:
        detours = (line.span for line in self.lines if line.detour)
        return bounds([*self.rects.values(), *self.frames.values(), *self.notes, *detours]).grown(10, 10)

    def port_position(self, port: PortRef) -> Point:
        count = self.outline.port_counts[port.box][port.is_output]
        return port_point(self.rects[port.box], port.number, count, port.is_output)

    def lines_near(self, area: Rect) -> list[Line]:
        top, bottom = area.top - 8, area.bottom + 8
        return [
            line
            for line in self.lines
            if (
                line.detour
                or ((line.start[1] >= top or line.end[1] >= top) and (line.start[1] <= bottom or line.end[1] <= bottom))
            )
            and line.span.meets(area)
        ]

    def box_at(self, point: QPointF) -> str | None:
        return next(self._boxes_near(point, 0), None)

    def port_at(self, point: QPointF, reach: float = PORT_REACH) -> PortRef | None:
        for box in self._boxes_near(point, reach):
            ports = self.outline.ports(box, is_output=False) + self.outline.ports(box, is_output=True)
            nearest = min(ports, key=lambda port: self.distance(port, point), default=None)
            if nearest and self.distance(nearest, point) <= reach:
                return nearest
            if self.rects[box].holds((point.x(), point.y())):
                break
        return None

    def line_at(self, point: QPointF) -> Line | None:
        x, y = point.x(), point.y()
        for reach in (_WIRE_REACH / 4, _WIRE_REACH):
            area = Rect(x - reach, y - reach, x + reach, y + reach)
            if line := next((line for line in self.lines_near(area) if line.touches(area)), None):
                return line
        return None

    def frame_at(self, point: QPointF) -> str | None:
        """The open block whose header is there."""
        at = point.x(), point.y()
        return next(
            (key for key, rect in self.frames.items() if rect.holds(at) and at[1] < rect.top + FRAME_HEADER), None
        )

    def note_at(self, point: QPointF) -> int | None:
        return next(
            (at for at in reversed(range(len(self.notes))) if self.notes[at].holds((point.x(), point.y()))), None
        )

    def chevron_at(self, point: QPointF) -> str | None:
        """The block whose button for opening or collapsing is there."""
        key = self.box_at(point) or self.frame_at(point)
        if key is None or key not in self.outline.blocks:
            return None
        return key if math.dist(self.chevron(key), (point.x(), point.y())) <= 10 else None

    def chevron(self, block: str) -> Point:
        rect = self.rects.get(block)
        return (rect.right - 12, rect.top + 12) if rect else (self.frames[block].left + 14, self.frames[block].top + 12)

    def distance(self, port: PortRef, point: QPointF) -> float:
        return math.dist(self.port_position(port), (point.x(), point.y()))

    def _boxes_near(self, point: QPointF, reach: float) -> Iterator[str]:
        """The one that is painted last comes first."""
        x, y = point.x(), point.y()
        for box, (left, top, right, bottom) in reversed(self.rects.items()):
            if top - reach <= y <= bottom + reach and left - reach <= x <= right + reach:
                yield box

    def _has_lines_of(self, other: "Sheet") -> bool:
        mine, theirs = self.project, other.project
        same_wires = mine.graph.wires == theirs.graph.wires and mine.blocks == theirs.blocks
        return same_wires and self.rects == other.rects and self.outline.port_counts == other.outline.port_counts


def note_text(note: Note) -> str:
    return breakable(note.text, NOTE_TYPE, NOTE_WIDTH - 2 * NOTE_PADDING)


def note_rect(note: Note) -> Rect:
    x, y = note.position
    height = text_height(note_text(note), NOTE_TYPE, NOTE_WIDTH - 2 * NOTE_PADDING)
    return Rect(x, y, x + NOTE_WIDTH, y + height + 2 * NOTE_PADDING)
