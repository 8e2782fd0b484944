"""Painting wires, with the shapes that they carry."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from layerloom.core.arrays import format_shape
from layerloom.core.drawing.sizes import LAYER_HEIGHT
from layerloom.core.graph.analysis import Analysis
from layerloom.widgets.canvas.geometry import canvas_font, colour, text_width
from layerloom.widgets.canvas.marks import Marks
from layerloom.widgets.canvas.sheet import Line, Sheet
from layerloom.widgets.theme import Theme

WireState: TypeAlias = Literal["plain", "skip", "index", "selected", "wrong", "loose"]
_STYLES = {"wrong": Qt.PenStyle.DashLine, "loose": Qt.PenStyle.DashLine, "index": Qt.PenStyle.DotLine}


def state_of(sheet: Sheet, line: Line, marks: Marks) -> WireState:
    wires = line.link.wires
    if (marks.wires or marks.aimed_wires) and (wires[0] in marks.wires or wires[0] in marks.aimed_wires):
        return "selected"
    if marks.wrong_wires and any(wire in marks.wrong_wires for wire in wires):
        return "wrong"
    wiring = sheet.project.graph.wiring
    if wiring.nodes[wires[0].source].outputs[wires[0].source_port].type == "index":
        return "index"
    merges = all(len(wiring.into[wire.target]) > 1 for wire in wires)
    return "skip" if merges and wiring.depths[wires[0].target] - wiring.depths[wires[0].source] > 1 else "plain"


def label_of(line: Line, analysis: Analysis) -> str:
    shape = analysis.shape_on(line.link.wires[0])
    return "" if shape is None else format_shape(shape)


def wire_pen(state: WireState, theme: Theme) -> QPen:
    inks = {"plain": theme.wire, "index": theme.wire, "skip": theme.skip, "wrong": theme.error}
    pen = QPen(colour(inks.get(state, theme.accent)), 3.2 if state == "selected" else 1.8)
    pen.setStyle(_STYLES.get(state, Qt.PenStyle.SolidLine))
    return pen


def tint_pen(size: float, theme: Theme) -> QPen:
    """Thin and blue for the smallest gradient, thick and orange for the largest."""
    size = round(min(size, 1.0), 2) if size > 0 else 0.0
    ink = colour(theme.positive if size > 0.5 else theme.negative, round(abs(2 * size - 1), 2), theme.wire)
    pen = QPen(ink, 1 + 5 * size)
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    return pen


def paint_wires(painter: QPainter, sheet: Sheet, lines: Sequence[Line], marks: Marks, theme: Theme) -> None:
    plain = wire_pen("plain", theme)
    for line in lines:
        first = line.link.wires[0]
        if first in marks.lifted_wires:
            continue
        state = state_of(sheet, line, marks)
        if marks.tints and first.source in marks.tints and state in ("plain", "skip"):
            painter.strokePath(line.path, tint_pen(marks.tints[first.source], theme))
        else:
            painter.strokePath(line.path, plain if state == "plain" else wire_pen(state, theme))


def paint_labels(
    painter: QPainter, sheet: Sheet, lines: Sequence[Line], analysis: Analysis, marks: Marks, theme: Theme
) -> None:
    """Wires that fan out from one port are labelled once, and a label keeps clear of a wire that turns up beside it."""
    rising = {line.start for line in lines if line.detour and line.detour.level < line.start[1]}
    descending = [line for line in lines if line.detour and line.detour.level < line.end[1]]
    arriving = {line.link.target: line.end[1] for line in sorted(descending, key=lambda line: line.end)}
    labelled = set()
    for line in sorted(lines, key=lambda line: abs(line.end[1] - line.start[1])):
        label = label_of(line, analysis)
        way = line.start, line.detour and line.detour.level
        if not label or line.link.wires[0] in marks.lifted_wires or way in labelled:
            continue
        labelled.add(way)
        (x0, y0), (x1, y1) = line.start, line.end
        size = next((size for size in (11, 10) if line.detour or text_width(label, size) <= x1 - x0 - 6), 9)
        width = text_width(label, size)
        if line.detour:
            x, y = (line.detour.out + line.detour.back) / 2, line.detour.level
        else:
            x, y = (x0 + x1) / 2, (y0 + y1) / 2
            if abs(y1 - y0) < LAYER_HEIGHT / 2:
                below = line.start in rising or line.link.target in arriving
                under = arriving.get(line.link.target, y1)  # the port that a wire comes down to
                y = max(y0, y1, under) + 11 if below else min(y0, y1) - 11
                if x1 - x0 < width:  # over the boxes, not behind them
                    y = min(y0, y1) - LAYER_HEIGHT / 2 - 9
        if line.detour or abs(y1 - y0) >= LAYER_HEIGHT / 2:
            painter.fillRect(QRectF(x - width / 2 - 2, y - 6, width + 4, 12), colour(theme.canvas))
        state = state_of(sheet, line, marks)
        painter.setFont(canvas_font(size))
        painter.setPen(colour(theme.text) if state in ("plain", "index") else wire_pen(state, theme).color())
        painter.drawText(QPointF(x - width / 2, y + size * 0.36), label)


def paint_legend(painter: QPainter, room: QRectF, theme: Theme, *, at_left: bool) -> None:
    """For tinted wires, in a bottom corner of the room, which is in pixels."""
    before, after = "Gradient: small", "large"
    width = text_width(before, 11) + 88 + text_width(after, 11)
    corner = QPointF(room.left() if at_left else (room.right() - width) // 1 + 0.5, room.bottom())
    start, area = corner.x() + text_width(before, 11) + 14, QRectF(corner.x(), corner.y() - 22, width, 22)
    painter.setPen(QPen(colour(theme.border), 1))
    painter.setBrush(colour(theme.panel))
    painter.drawRoundedRect(area, 4, 4)
    y = area.center().y()
    for step in range(10):
        painter.setPen(tint_pen(step / 9, theme))
        painter.drawLine(QPointF(start + 6 * step, y), QPointF(start + 6 * step + 6.5, y))
    painter.setFont(canvas_font(11))
    painter.setPen(colour(theme.text))
    painter.drawText(QPointF(corner.x() + 8, y + 4), before)
    painter.drawText(QPointF(start + 66, y + 4), after)
