"""Painting what runs along steps: traces, and histograms over time."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from layerloom.core.arrays import Array
from layerloom.widgets.views.painting.easel import LEFT, ONE_LINE, RIGHT, Align, Painter, Pointed, as_image
from layerloom.widgets.views.pictures.captions import exact_number, format_number
from layerloom.widgets.views.pictures.colours import ColourScale, finite_range
from layerloom.widgets.views.pictures.kinds import Histogram, Lines

WIDEST_STEP = 24  # pixels, when zoomed in all the way
PRESENT_SHARE = 0.25  # of the width, for the histogram of the moment on show


class LinePainter(Painter[Lines]):
    def find_room(self) -> QRectF:
        return self.easel.area.adjusted(self.easel.margin + 8, 0, -2, -self.easel.line)

    def most_zoom(self) -> float:
        return len(self.picture.steps) * WIDEST_STEP / max(self.room.width(), 1)

    def paint(self, painter: QPainter) -> None:
        lines, room, xs = self.picture, self.room, self._across(self.picture.steps)
        first = max(int(np.searchsorted(xs, room.left() - 0.5)), 0)
        last = min(int(np.searchsorted(xs, room.right() + 0.5)), len(xs))
        pitch, backing = room.height() / len(lines.values), QColor(self.theme.canvas)
        backing.setAlpha(190)
        for number, (name, values) in enumerate(zip(lines.names, lines.values, strict=True)):
            lane = QRectF(room.left(), room.top() + number * pitch, room.width(), pitch - 3)
            painter.fillRect(lane, QColor(self.theme.canvas))
            logarithmic = number < lines.logarithmic
            heights = np.log10(np.where(values > 0, values, np.nan)) if logarithmic else values.astype(float)
            low, high = finite_range(heights)
            self.label_ends(painter, lane, *((10**low, 10**high) if logarithmic else (low, high)))
            shares = (heights - low) / (high - low) if high > low else np.where(np.isfinite(heights), 0.5, np.nan)
            shown = slice(max(first - 1, 0), last + 1)
            self._paint_line(painter, lane, xs[shown], lane.bottom() - 2 - shares[shown] * (lane.height() - 4))
            painter.setPen(QColor(self.theme.text))
            label = painter.boundingRect(lane.adjusted(0, 0, -2, 0), Align.AlignTop | Align.AlignRight, name)
            painter.fillRect(label.adjusted(-2, 0, 2, 0), backing)
            painter.drawText(label, ONE_LINE, name)
        if lines.now is not None and room.left() <= (x := float(self._across(np.array(lines.now)))) <= room.right():
            painter.fillRect(QRectF(x - 1, room.top(), 1, room.height()), QColor(self.theme.text))
        if first < last:
            _label_steps(painter, self, room, int(lines.steps[first]), int(lines.steps[last - 1]))

    def point(self, position: QPointF) -> Pointed | None:
        lines, room = self.picture, self.room
        if not room.contains(position):
            return None
        xs = self._across(lines.steps)
        at = int(np.abs(xs - position.x()).argmin())
        lane = min(int((position.y() - room.top()) / room.height() * len(lines.names)), len(lines.names) - 1)
        text = f"{exact_number(float(lines.values[lane, at]))} at {lines.names[lane]}, step {lines.steps[at]:,}"
        # Lanes may be the rows of the array that they came from, or its columns.
        place = at * len(lines.values) + lane if lines.transposed else lane * len(xs) + at
        return Pointed(text, QRectF(xs[at], room.top(), 0, room.height()), place)

    def _across(self, steps: Array) -> Array:
        placed, first, last = self.placed(), self.picture.steps[0], self.picture.steps[-1]
        shares = (steps - first) / (last - first) if last > first else np.full(steps.shape, 0.5)
        xs: Array = placed.left() + shares * placed.width()
        return xs

    def _paint_line(self, painter: QPainter, lane: QRectF, xs: Array, ys: Array) -> None:
        xs, ys = xs[np.isfinite(ys)], ys[np.isfinite(ys)]
        if len(xs) > 2 * lane.width() > 0:  # each pixel's lowest and highest, so that no peak is lost
            starts = np.flatnonzero(np.diff(xs // 1, prepend=-math.inf))
            ys = np.column_stack([np.minimum.reduceat(ys, starts), np.maximum.reduceat(ys, starts)]).ravel()
            xs = xs[starts].repeat(2)
        points = [QPointF(x, y) for x, y in zip(xs.tolist(), ys.tolist(), strict=True)]
        painter.save()
        painter.setClipRect(lane.adjusted(-2, 0, 2, 0))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(self.theme.accent), 1))
        painter.drawPolyline(points)
        if len(points) * 8 < lane.width():
            painter.setPen(QPen(QColor(self.theme.accent), 4, c=Qt.PenCapStyle.RoundCap))
            painter.drawPoints(points)
        painter.restore()


class HistogramPainter(Painter[Histogram]):
    """A column for each moment, and beside them the moment on show as bars. Values run upwards."""

    def find_room(self) -> QRectF:
        chart = self.easel.area.adjusted(self.easel.margin, 0, 0, -self.easel.line)
        share = 1 - PRESENT_SHARE if len(self.picture.steps) > 1 else 0
        return QRectF(chart.left(), chart.top(), chart.width() * share // 1, chart.height())

    def most_zoom(self) -> float:
        return len(self.picture.steps) * WIDEST_STEP / max(self.room.width(), 1) if self.room.width() else 1.0

    @property
    def _present(self) -> QRectF:
        return QRectF(self.room.topRight() + QPointF(4, 0), QPointF(self.easel.area.right(), self.room.bottom()))

    def paint(self, painter: QPainter) -> None:
        histogram, room, present = self.picture, self.room, self._present
        shares = histogram.counts / np.maximum(histogram.counts.max(1, keepdims=True), 1)
        self.label_ends(painter, room, float(histogram.edges[0]), float(histogram.edges[-1]))
        pitch = present.height() / shares.shape[1]
        for number, share in enumerate(shares[histogram.now].tolist()):
            if share:
                top, bottom = (round(present.bottom() - edge * pitch) for edge in (number + 1, number))
                bar = QRectF(present.left(), top, max(share * present.width(), 1), bottom - top)
                painter.fillRect(bar, QColor(self.theme.accent))
        if not room.width():
            return
        placed, moments = self.placed(), len(shares)
        painter.save()
        painter.setClipRect(room)
        painter.drawImage(placed, as_image(ColourScale("sequential", 0, 1).paint(shares.T[::-1])))
        now = placed.left() + (histogram.now + 0.5) * placed.width() / moments
        painter.fillRect(QRectF(now - 1, room.bottom() - 6, 2, 6), QColor(Qt.GlobalColor.white))
        painter.restore()
        first, last = (histogram.steps[self._moment_at(x)] for x in (room.left(), room.right()))
        _label_steps(painter, self, room, first, last)

    def point(self, position: QPointF) -> Pointed | None:
        histogram, room = self.picture, self.room
        if not (room.contains(position) or self._present.contains(position)):
            return None
        moment = self._moment_at(position.x()) if room.contains(position) else histogram.now
        counts, step = histogram.counts[moment], histogram.steps[moment]
        at = min(int((room.bottom() - position.y()) / room.height() * len(counts)), len(counts) - 1)
        low, high = (format_number(float(edge)) for edge in histogram.edges[at : at + 2])
        return Pointed(f"{counts[at]:,} from {low} to {high}, {'now' if step is None else f'at step {step:,}'}")

    def _moment_at(self, x: float) -> int:
        placed, moments = self.placed(), len(self.picture.steps)
        return min(max(int((x - placed.left()) / placed.width() * moments), 0), moments - 1)


def _label_steps(
    painter: QPainter, chart: LinePainter | HistogramPainter, room: QRectF, first: int | None, last: int | None
) -> None:
    below = QRectF(room.left(), room.bottom(), room.width(), chart.easel.line)
    painter.setPen(QColor(chart.theme.muted))
    for step, side in ((first, LEFT), (last, RIGHT)):
        painter.drawText(below, side | ONE_LINE, "now" if step is None else f"step {step:,}")
