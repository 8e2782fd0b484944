"""Sizes and routes on the canvas, in scene units."""

import itertools
import math
from typing import NamedTuple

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


class Detour(NamedTuple):
    """A wire turns at x = `out`, runs along y = `level`, and turns again at x = `back`."""

    out: float
    level: float
    back: float


def wire_path(start: QPointF, end: QPointF, detour: Detour | None = None) -> QPainterPath:
    """From an output to an input: by its detour, or else in a curve."""
    across, down = end.x() - start.x(), end.y() - start.y()
    if detour is None and across < 0:  # a wire that is still being drawn
        clear = LAYER_HEIGHT / 2 + 16
        level = end.y() - math.copysign(clear, down) if abs(down) > 2 * clear else min(start.y(), end.y()) - clear
        detour = Detour(start.x() + _LEAD, level, end.x() - _LEAD)
    if detour:
        return _detour(start, end, *detour)
    pull = QPointF(max(across / 2, min(abs(down) / 2, 40)), 0)
    path = QPainterPath(start)
    path.cubicTo(start + pull, end - pull, end)
    return path


def _detour(start: QPointF, end: QPointF, out: float, level: float, back: float) -> QPainterPath:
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
