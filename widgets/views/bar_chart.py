"""Painting a vector as bars."""

import math

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from layerloom.core.arrays import Array
from layerloom.widgets.theme import current_theme
from layerloom.widgets.views.pictures.captions import format_number
from layerloom.widgets.views.pictures.colours import NOT_FINITE, finite_range
from layerloom.widgets.views.pictures.kinds import Bars

WIDEST_BAR = 28
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def paint_bars(painter: QPainter, area: QRectF, bars: Bars) -> None:
    if bars.names is None:
        _paint_upright(painter, area, bars.values)
    else:
        _paint_named(painter, area, bars, bars.names)


def bar_spans(values: Array, low: float, high: float) -> tuple[Array, Array]:
    """Where each bar starts and ends on an axis from 0 to 1. One that is not finite takes the whole axis."""
    finite = np.isfinite(values)
    starts = np.where(finite, np.minimum(values, 0), low)
    ends = np.where(finite, np.maximum(values, 0), high)
    return (starts - low) / (high - low), (ends - low) / (high - low)


def _axis(values: Array) -> tuple[float, float]:
    low, high = finite_range(values)
    low, high = min(low, 0.0), max(high, 0.0)
    return (low, high) if low < high else (0.0, 1.0)


def _paint_upright(painter: QPainter, area: QRectF, values: Array) -> None:
    theme, line = current_theme(), painter.fontMetrics().height()
    low, high = _axis(values)
    margin = painter.fontMetrics().horizontalAdvance("−0.0000") + 6
    plot = area.adjusted(margin, line / 2, 0, -line / 2)
    zero = plot.bottom() + plot.height() * low / (high - low)
    marks = {high: plot.top(), low: plot.bottom()}
    if min(zero - plot.top(), plot.bottom() - zero) > line:
        marks[0.0] = zero
    painter.setPen(QColor(theme.muted))
    for value, y in marks.items():
        painter.drawText(QRectF(area.left(), y - line / 2, margin - 6, line), _RIGHT, format_number(value))
    painter.fillRect(QRectF(plot.left(), zero, plot.width(), 1), QColor(theme.border))
    pitch = plot.width() / len(values)
    width = min(pitch * 0.8, WIDEST_BAR) if pitch >= 3 else max(pitch, 1)
    starts, ends = bar_spans(values, low, high)
    lefts = plot.left() + (np.arange(len(values)) + 0.5) * pitch - width / 2
    boxes = np.column_stack([lefts, plot.bottom() - ends * plot.height(), (ends - starts) * plot.height()])
    finite = np.isfinite(values)
    painter.setPen(Qt.PenStyle.NoPen)
    for chosen, colour in (
        (finite & (values > 0), QColor(theme.positive)),
        (finite & (values < 0), QColor(theme.negative)),
        (~finite, QColor(*NOT_FINITE)),
    ):
        if chosen.any():
            painter.setBrush(colour)
            painter.drawRects([QRectF(left, top, width, height) for left, top, height in boxes[chosen].tolist()])


def _paint_named(painter: QPainter, area: QRectF, bars: Bars, names: tuple[str, ...]) -> None:
    theme, metrics = current_theme(), painter.fontMetrics()
    low, high = _axis(bars.values)
    shares = low == 0 and math.isclose(bars.values.sum(), 1, abs_tol=1e-3)
    starts, ends = bar_spans(bars.values, low, 1.0 if shares else high)
    name_width = min(max(metrics.horizontalAdvance(f"✓ {name}") for name in names) + 2, int(area.width() * 0.45))
    value_width = metrics.horizontalAdvance("100.0%" if shares else "−0.0000") + 6
    left, length = area.left() + name_width + 6, area.width() - name_width - 6 - value_width
    pitch = min(area.height() / len(names), WIDEST_BAR)
    for place, (name, value) in enumerate(zip(names, bars.values.tolist(), strict=True)):
        top, right_answer = area.top() + place * pitch, place == bars.marked
        colour = QColor(theme.success if right_answer else theme.wire) if math.isfinite(value) else QColor(*NOT_FINITE)
        track = QRectF(left, top + pitch * 0.15, length, pitch * 0.7)
        painter.fillRect(track, QColor(theme.window))
        painter.fillRect(track.adjusted(starts[place] * length, 0, (ends[place] - 1) * length, 0), colour)
        painter.setPen(QColor(theme.success if right_answer else theme.text))
        label = metrics.elidedText(f"✓ {name}" if right_answer else name, Qt.TextElideMode.ElideRight, name_width)
        flags = _RIGHT | Qt.TextFlag.TextSingleLine | Qt.TextFlag.TextDontClip
        painter.drawText(QRectF(area.left(), top, name_width, pitch), flags, label)
        figure = f"{value:.1%}" if shares else format_number(value)
        painter.drawText(QRectF(left + length, top, value_width, pitch), flags, figure)
