"""Sizes and routes on the canvas, in scene units."""

import itertools
import math

from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QFont, QPainterPath

from layerloom.core.layers.base import Layer

LAYER_WIDTH = 124.0
LAYER_HEIGHT = 54.0
COLUMN_PITCH = 192.0
ROW_GAP = 70.0
PORT_RADIUS = 4.5
PORT_REACH = 13.0
PORT_PITCH = 18.0
_LEAD = 18.0  # how far a wire that must turn back first runs straight


def canvas_font(pixels: int, *, bold: bool = False) -> QFont:
    """Sized in scene units and unhinted, so that text fits its box on any screen and at any zoom."""
    font = QFont()
    font.setPixelSize(pixels)
    font.setBold(bold)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return font


def layer_box(layer: Layer) -> QRectF:
    ports = max(len(layer.input_ports), len(layer.output_ports))
    return QRectF(0, 0, LAYER_WIDTH, max(LAYER_HEIGHT, (ports + 1) * PORT_PITCH))


def port_offset(layer: Layer, number: int, *, is_output: bool) -> QPointF:
    ports = len(layer.output_ports if is_output else layer.input_ports)
    return QPointF(LAYER_WIDTH * is_output, layer_box(layer).height() / 2 + (number - (ports - 1) / 2) * PORT_PITCH)


def wire_path(start: QPointF, end: QPointF) -> QPainterPath:
    """From an output to an input: a curve going forward, and a detour between the rows going back."""
    across, down = end.x() - start.x(), end.y() - start.y()
    if across < 0:
        clear = LAYER_HEIGHT / 2 + 16
        if abs(down) > 2 * clear:
            return _detour(start, end, end.y() - math.copysign(clear, down))
        return _detour(start, end, min(start.y(), end.y()) - clear)
    if across > COLUMN_PITCH and abs(down) < LAYER_HEIGHT / 2:
        # Straight on, a skip connection would hide behind the layers that it skips.
        return _detour(start, end, start.y() - LAYER_HEIGHT / 2 - 22)
    pull = QPointF(max(across / 2, min(abs(down) / 2, 40)), 0)
    path = QPainterPath(start)
    path.cubicTo(start + pull, end - pull, end)
    return path


def _detour(start: QPointF, end: QPointF, level: float) -> QPainterPath:
    out, back = start.x() + _LEAD, end.x() - _LEAD
    corners = [QPointF(out, start.y()), QPointF(out, level), QPointF(back, level), QPointF(back, end.y())]
    points = [start, *corners, end]
    path = QPainterPath(start)
    for (before, corner), after in zip(itertools.pairwise(points), points[2:], strict=False):
        path.lineTo(_towards(corner, before))
        path.quadTo(corner, _towards(corner, after))
    path.lineTo(end)
    return path


def _towards(corner: QPointF, neighbour: QPointF) -> QPointF:
    line = QLineF(corner, neighbour)
    return line.pointAt(min(0.5, 9 / line.length())) if line.length() else corner
