"""A plot whose points are samples: point at one to see it, and click to pick it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QWheelEvent
from PySide6.QtWidgets import QWidget

from layerloom.core.arrays import Array
from layerloom.widgets.results import marks
from layerloom.widgets.results.wording import amount
from layerloom.widgets.runs.ticks import even_ticks, thinned
from layerloom.widgets.theme import current_theme
from layerloom.widgets.views.labels import small_font
from layerloom.widgets.views.pictures.colours import finite_range, ramp_colours

_REACH = 12  # pixels from the pointer
_SHADES = 32
_MOST_CARD_LINES = 9


class Described(Protocol):
    """What a point's card says."""

    def lines(self, index: int) -> list[str]: ...

    def thumbnail(self, index: int, side: int) -> QImage | None: ...


@dataclass(frozen=True, eq=False)
class Points:
    """`places` is N×2, and finite. `shades` holds places in `names` if there are any, or else values, or nothing.

    The `guide` is where a perfect network's points would lie. `lines` has a curve for each name, and `extent`
    stands in for the bounds of the places.
    """

    judged: Described
    samples: Array
    places: Array
    titles: tuple[str, str]
    guide: Literal["diagonal", "zero"] | None = None
    shades: Array | None = None
    names: tuple[str, ...] = ()
    lines: tuple[Array, ...] = ()
    extent: Array | None = None
    colour_of: Callable[[int], QColor] = marks.class_colour

    def bounds(self) -> Array:
        """The lowest x and y, and the highest."""
        if self.extent is not None:
            return self.extent
        ends = np.array([finite_range(axis) for axis in self.places.T]).T
        if self.guide == "diagonal":
            ends[0], ends[1] = ends.min(), ends.max()
        elif self.guide == "zero":
            ends[:, 1] = np.abs(ends[:, 1]).max() * np.array([-1, 1])
        margin = np.maximum(0.05 * (ends[1] - ends[0]), 1e-6 * np.abs(ends[0]))
        return np.asarray(ends + np.where(margin, margin, 1) * [[-1], [1]])


class Scatter(QWidget):
    """`picked` carries a sample's place in the split. The wheel zooms, and a double click shows everything again."""

    picked = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.points: Points | None = None
        self.pointed: int | None = None
        self._marked: int | None = None
        self._zoomed: Array | None = None
        self._drawn: tuple[object, QPixmap] | None = None
        self.setAccessibleName(name)
        self.setMouseTracking(True)

    def show_points(self, points: Points) -> None:
        self.points, self.pointed, self._zoomed, self._drawn = points, None, None, None
        self.update()

    def mark(self, sample: int | None) -> None:
        self._marked = sample
        self.update()

    def on_screen(self, places: Array) -> Array:
        plot, (low, high) = self._plot(), self._bounds()
        return np.asarray((places - low) / (high - low) * (plot.width(), -plot.height()) + (plot.left(), plot.bottom()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if (pointed := self._nearest(event.position())) != self.pointed:
            self.pointed = pointed
            self.setCursor(Qt.CursorShape.ArrowCursor if pointed is None else Qt.CursorShape.PointingHandCursor)
            self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed = None
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.points and (point := self._nearest(event.position())) is not None:
            self.picked.emit(int(self.points.samples[point]))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._zoomed = self._drawn = None
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not self.points:
            return
        plot, bounds, at, whole = self._plot(), self._bounds(), event.position(), self.points.bounds()
        share = np.array([(at.x() - plot.left()) / plot.width(), (plot.bottom() - at.y()) / plot.height()])
        centre = bounds[0] + share * (bounds[1] - bounds[0])
        zoomed = centre + (bounds - centre) * 0.8 ** (event.angleDelta().y() / 120)
        if (part := np.ptp(zoomed[:, 0]) / np.ptp(whole[:, 0])) > 1e-3:
            self._zoomed, self._drawn, self.pointed = zoomed if part < 1 else None, None, None
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (points := self.points):
            return
        theme, ratio = current_theme(), self.devicePixelRatioF()
        if not self._drawn or self._drawn[0] != (self.size(), theme, self.font(), ratio):
            self._drawn = (self.size(), theme, self.font(), ratio), QPixmap(self.size() * ratio)
            self._drawn[1].setDevicePixelRatio(ratio)
            self._drawn[1].fill(QColor(theme.panel))
            with QPainter(self._drawn[1]) as painter:
                painter.setFont(small_font(self.font()))
                self._paint_axes(painter, points)
                self._paint_points(painter, points)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._drawn[1])
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(theme.text), 2))
            ringed = (points.samples == self._marked) | (np.arange(len(points.samples)) == self.pointed)
            for x, y in self.on_screen(points.places[ringed]).tolist():
                if self._plot().contains(x, y):
                    painter.drawEllipse(QPointF(x, y), 8, 8)
            if self.pointed is not None:
                self._paint_card(painter, points, self.pointed)

    def _bounds(self) -> Array:
        assert self.points
        return self.points.bounds() if self._zoomed is None else self._zoomed

    def _plot(self) -> QRectF:
        metrics, points = self.fontMetrics(), self.points
        key, line = 0, metrics.height()
        if points and points.shades is not None:
            key = min(max(map(metrics.horizontalAdvance, points.names or ["−00,000"])) + 2 * line, self.width() // 4)
        low, high = self._bounds()[:, 1].tolist()
        labels = max(metrics.horizontalAdvance(text) for _, text in even_ticks(low, high, amount))
        left = line + labels + 6
        return QRectF(
            left,
            4,
            max(self.width() - left - max(key, 4 * line * bool(key)) - 8, 1),
            max(self.height() - 2 * line - 6, 1),
        )

    def _nearest(self, at: QPointF) -> int | None:
        if not (self.points and len(self.points.samples) and self._plot().contains(at)):
            return None
        distances = np.hypot(*(self.on_screen(self.points.places) - (at.x(), at.y())).T)
        return int(distances.argmin()) if distances.min() <= _REACH else None

    def _paint_axes(self, painter: QPainter, points: Points) -> None:
        theme, plot, bounds, metrics = current_theme(), self._plot(), self._bounds(), painter.fontMetrics()
        line, centred = self.fontMetrics().height(), Qt.AlignmentFlag.AlignCenter
        painter.fillRect(plot, QColor(theme.canvas))
        for axis, (pixels, apart) in enumerate(((plot.width(), 4 * line), (plot.height(), 2 * line))):
            low, high = bounds[:, axis].tolist()
            for tick, text in thinned(even_ticks(low, high, amount), pixels / (high - low), apart):
                x, y = self.on_screen(np.array([tick, tick])).tolist()
                painter.setPen(QColor(theme.grid))
                painter.drawLine(
                    QLineF(plot.left(), y, plot.right(), y) if axis else QLineF(x, plot.top(), x, plot.bottom())
                )
                painter.setPen(QColor(theme.muted))
                if axis:
                    painter.drawText(QRectF(0, y - line / 2, plot.left() - 4, line), marks.RIGHT, text)
                else:
                    painter.drawText(QRectF(x - 60, plot.bottom() + 1, 120, line), centred, text)
        painter.setPen(QColor(theme.text))
        across = metrics.elidedText(points.titles[0], Qt.TextElideMode.ElideRight, int(plot.width()))
        painter.drawText(QRectF(plot.left(), plot.bottom() + line, plot.width(), line), centred, across)
        painter.rotate(-90)
        up = metrics.elidedText(points.titles[1], Qt.TextElideMode.ElideRight, int(plot.height()))
        painter.drawText(QRectF(-plot.bottom(), 0, plot.height(), line), centred, up)
        painter.resetTransform()

    def _paint_points(self, painter: QPainter, points: Points) -> None:
        theme, plot, ratio = current_theme(), self._plot(), self.devicePixelRatioF()
        room = math.sqrt(plot.width() * plot.height() / max(len(points.samples), 1))
        radius = self.fontMetrics().height() * min(max(room / 60, 0.15), 0.3)
        key = QRectF(plot.right() + 6, plot.top(), self.width() - plot.right() - 6, self.height() - plot.top())
        if points.shades is None:
            kinds, stamps = (
                np.zeros(len(points.samples), int),
                [marks.make_mark(marks.class_colour(0), 0, radius, ratio)],
            )
        elif points.names:
            kinds = points.shades
            stamps = [marks.make_mark(points.colour_of(n), n, radius, ratio) for n in range(len(points.names))]
            marks.paint_class_key(painter, key, points.names, stamps)
        else:
            low, high = finite_range(points.shades)
            kinds = (
                np.nan_to_num((points.shades - low) / (high - low or 1) * (_SHADES - 1)).clip(0, _SHADES - 1).round()
            )
            colours = ramp_colours("sequential")[np.linspace(0, 254, _SHADES).astype(int)].tolist()
            stamps = [marks.make_mark(QColor(*colour), 0, radius, ratio) for colour in colours]
            marks.paint_value_key(painter, key, amount(low), amount(high))
        painter.setClipRect(plot)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for number, curve in enumerate(points.lines):
            painter.setPen(QPen(points.colour_of(number), 1.5))
            painter.drawPolyline([QPointF(x, y) for x, y in self.on_screen(curve).tolist()])
        places = self.on_screen(points.places)
        for kind, x, y in zip(kinds.astype(int).tolist(), *places.clip(-100, 1e5).T.tolist(), strict=True):
            marks.stamp(painter, stamps[kind], x, y)
        if points.guide:
            ends = self._bounds()[:, 0]
            line = self.on_screen(np.stack([ends, ends if points.guide == "diagonal" else 0 * ends], 1))
            painter.setPen(QPen(QColor(theme.text), 1, Qt.PenStyle.DashLine))
            painter.drawLine(QLineF(*line.ravel().tolist()))

    def _paint_card(self, painter: QPainter, points: Points, point: int) -> None:
        sample, (x, y) = int(points.samples[point]), self.on_screen(points.places[point]).tolist()
        painter.setFont(small_font(self.font()))
        theme, metrics = current_theme(), painter.fontMetrics()
        image, lines = points.judged.thumbnail(sample, 4 * metrics.height()), points.judged.lines(sample)
        lines = [metrics.elidedText(line, Qt.TextElideMode.ElideMiddle, 200) for line in lines[:_MOST_CARD_LINES]]
        indent = 6 if image is None else image.width() + 12
        width = indent + max(map(metrics.horizontalAdvance, lines)) + 6
        height = max(len(lines) * metrics.lineSpacing(), 0 if image is None else image.height()) + 12
        left = max(0, min(x + 12, self.width() - width - 1))
        card = QRectF(left, y - height - 12 if y > height + 12 else min(y + 12, self.height() - height), width, height)
        painter.setPen(QColor(theme.border))
        painter.setBrush(QColor(theme.panel))
        painter.drawRoundedRect(card, 4, 4)
        if image is not None:
            painter.drawImage(card.topLeft() + QPointF(6, 6), image)
        painter.setPen(QColor(theme.text))
        painter.drawText(card.adjusted(indent, 6, 0, 0), "\n".join(lines))
