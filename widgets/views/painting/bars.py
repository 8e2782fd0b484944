"""Painting a vector as bars."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from layerloom.core.arrays import Array
from layerloom.widgets.views.painting.easel import ONE_LINE, RIGHT, Painter, Pointed, as_image
from layerloom.widgets.views.pictures.captions import exact_number, format_number
from layerloom.widgets.views.pictures.colours import NOT_FINITE
from layerloom.widgets.views.pictures.kinds import Bars
from layerloom.widgets.views.pictures.miniatures import WIDEST_BAR, bar_axis, bar_pixels


class BarPainter(Painter[Bars]):
    """Upright bars. Where several share a pixel, it shows the highest and the lowest of them."""

    def find_room(self) -> QRectF:
        return self.easel.area.adjusted(self.easel.margin * self.easel.keyed, 2, 0, -2)

    def most_zoom(self) -> float:
        return len(self.picture.values) * WIDEST_BAR / max(self.room.width(), 1)

    def paint(self, painter: QPainter) -> None:
        bars, room, placed, ratio = self.picture, self.room, self.placed(), self.easel.ratio
        low, high = (0.0, 1.0) if bars.verdicts else bar_axis(bars.values)
        zero = room.bottom() + room.height() * low / (high - low)
        painter.fillRect(QRectF(room.left(), min(zero, room.bottom() - 1), room.width(), 1), QColor(self.theme.border))
        size = max(1, int(room.height() * ratio)), max(1, int(room.width() * ratio))
        part = (room.left() - placed.left()) / placed.width(), room.width() / placed.width()
        painter.drawImage(room, as_image(bar_pixels(bars.values, size, self.theme, (low, high), part, bars.verdicts)))
        if not self.easel.keyed:
            return
        self.label_ends(painter, room, low, high)
        if min(zero - room.top(), room.bottom() - zero) > 1.5 * self.easel.line:
            box = QRectF(
                room.left() - self.easel.margin, zero - self.easel.line / 2, self.easel.margin - 4, self.easel.line
            )
            painter.drawText(box, RIGHT, "0")

    def point(self, position: QPointF) -> Pointed | None:
        bars, placed = self.picture, self.placed()
        pitch = placed.width() / len(bars.values)
        place = math.floor((position.x() - placed.left()) / pitch)
        if not (self.room.contains(position) and 0 <= place < len(bars.values)):
            return None
        value, box = (
            float(bars.values[place]),
            QRectF(placed.left() + place * pitch, placed.top(), pitch, placed.height()),
        )
        if bars.verdicts:
            verdict = f", so it is {bars.verdicts[place]}" if bars.verdicts[place] else ""
            return Pointed(f"{bars.axis.capitalize()} {place} responds in {value:.0%} of its values{verdict}", box)
        return Pointed(f"{exact_number(value)} at {bars.axis} {place}", box, place)


class NamedBarPainter(Painter[Bars]):
    """A row for each name."""

    @property
    def _pitch(self) -> float:
        return min(self.room.height() / len(self.picture.values), WIDEST_BAR)

    def paint(self, painter: QPainter) -> None:
        bars, area, theme, metrics, pitch = self.picture, self.room, self.theme, self.easel.metrics, self._pitch
        names, (low, high) = bars.names or (), bar_axis(bars.values)
        shares = low == 0 and math.isclose(bars.values.sum(), 1, abs_tol=1e-3)
        starts, ends = _spans(bars.values, low, 1.0 if shares else high)
        name_width = min(max(metrics.horizontalAdvance(f"✓ {name}") for name in names) + 2, int(area.width() * 0.45))
        value_width = metrics.horizontalAdvance("100.0%" if shares else "−0.0000") + 6
        left, length = area.left() + name_width + 6, area.width() - name_width - 6 - value_width
        for place, (name, value) in enumerate(zip(names, bars.values.tolist(), strict=True)):
            top, right_answer = area.top() + place * pitch, place == bars.marked
            colour = (
                QColor(theme.success if right_answer else theme.wire) if math.isfinite(value) else QColor(*NOT_FINITE)
            )
            track = QRectF(left, top + pitch * 0.15, length, pitch * 0.7)
            painter.fillRect(track, QColor(theme.window))
            painter.fillRect(track.adjusted(starts[place] * length, 0, (ends[place] - 1) * length, 0), colour)
            painter.setPen(QColor(theme.success if right_answer else theme.text))
            label = metrics.elidedText(f"✓ {name}" if right_answer else name, Qt.TextElideMode.ElideRight, name_width)
            painter.drawText(QRectF(area.left(), top, name_width, pitch), RIGHT | ONE_LINE, label)
            figure = f"{value:.1%}" if shares else format_number(value)
            painter.drawText(QRectF(left + length, top, value_width, pitch), RIGHT | ONE_LINE, figure)

    def point(self, position: QPointF) -> Pointed | None:
        names, place = self.picture.names or (), math.floor((position.y() - self.room.top()) / self._pitch)
        if not 0 <= place < len(names):
            return None
        return Pointed(f"{exact_number(float(self.picture.values[place]))} for {names[place]}")


def _spans(values: Array, low: float, high: float) -> tuple[Array, Array]:
    """Where each bar starts and ends on an axis from 0 to 1. One that is not finite takes the whole axis."""
    finite = np.isfinite(values)
    starts = np.where(finite, np.minimum(values, 0), low)
    ends = np.where(finite, np.maximum(values, 0), high)
    return (starts - low) / (high - low), (ends - low) / (high - low)
