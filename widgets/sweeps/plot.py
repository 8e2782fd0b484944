"""Scores against size or operations, with the best trade-offs joined; or the folds of a cross-validation."""

import math
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QToolTip, QWidget

from layerloom.core.sweeps.record import Cost, SweepRecord, Trial
from layerloom.core.sweeps.wording import score_text, values_text
from layerloom.widgets.runs.ticks import Ticks, even_ticks
from layerloom.widgets.text import plain_tip
from layerloom.widgets.theme import current_theme
from layerloom.widgets.views.labels import small_font

Align = Qt.AlignmentFlag
_REACH = 10  # pixels


@dataclass(frozen=True)
class Dot:
    """`number` is a trial's or a fold's."""

    number: int
    x: float
    y: float
    spread: float
    is_marked: bool
    tip: str


class SweepPlot(QWidget):
    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.dots: list[Dot] = []
        self._record: SweepRecord | None = None
        self._selected: int | None = None
        self._is_log = False
        self.setAccessibleName("Plot of the scores")
        self.setMinimumSize(100, 40)

    def show_sweep(self, record: SweepRecord, cost: Cost, selected: int | None) -> None:
        self._record, self._selected = record, selected
        if record.ranges:
            front, trials = record.trade_offs(cost), record.ranked()
            costs = [max(1, trial.cost(cost)) for trial in trials]
            self._is_log = bool(costs) and max(costs) > 20 * min(costs)
            places = [math.log10(each) if self._is_log else each for each in costs]
            self.dots = [_dot(record, trial, x, cost, trial in front) for trial, x in zip(trials, places, strict=True)]
        else:
            figure, self._is_log = record.figure, False
            self.dots = [
                Dot(each.fold, each.fold, each.score, 0, False, f"Fold {each.fold}: {figure.format(each.score)}")
                for trial in record.trials
                for each in trial.results
                if figure
            ]
        self.update()

    def place_of(self, dot: Dot) -> QPointF:
        return self._place(dot.x, dot.y, self._limits())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            dot = self._dot_near(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), plain_tip(dot.tip) if dot else "", self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if dot := self._dot_near(event.position()):
            self.picked.emit(dot.number)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setFont(small_font(self.font()))
            painter.setPen(QColor(current_theme().muted))
            if not (self.dots and self._record):
                painter.drawText(self.rect(), Align.AlignCenter | Qt.TextFlag.TextWordWrap, "Scores appear here.")
                return
            limits = self._limits()
            self._paint_axes(painter, self._record, limits)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            (self._paint_front if self._record.ranges else self._paint_mean)(painter, limits)
            for dot in sorted(self.dots, key=lambda dot: (dot.number == self._selected, dot.is_marked)):
                self._paint_dot(painter, dot, limits)

    @property
    def _frame(self) -> QRectF:
        em = self.fontMetrics().height()
        return QRectF(self.rect()).adjusted(3 * em, 4, -6, -em)

    def _limits(self) -> QRectF:
        def padded(low: float, high: float, least: float) -> tuple[float, float]:
            margin = 0.1 * (high - low) or least
            return low - margin, high - low + 2 * margin

        xs, ys = [dot.x for dot in self.dots], [dot.y + way * dot.spread for dot in self.dots for way in (-1, 1)]
        if self._record and not self._record.ranges:
            xs = [1, self._record.folds]
            ys += self._band()[::2]
        left, width = padded(min(xs), max(xs), max(1, 0.2 * xs[0]))
        bottom, height = padded(min(ys), max(ys), 0.02 * abs(ys[0]) or 0.01)
        return QRectF(left, bottom, width, height)

    def _band(self) -> list[float]:
        """The mean, between itself less and plus the spread."""
        assert self._record is not None
        trial = self._record.trials[0]
        return [(trial.score or 0) + way * (trial.spread or 0) for way in (-1, 0, 1)]

    def _place(self, x: float, y: float, limits: QRectF) -> QPointF:
        frame = self._frame
        across, up = (x - limits.x()) / limits.width(), (y - limits.y()) / limits.height()
        return QPointF(frame.left() + across * frame.width(), frame.bottom() - up * frame.height())

    def _dot_near(self, point: QPointF) -> Dot | None:
        limits = self._limits() if self.dots else QRectF()
        distances = {dot: (self._place(dot.x, dot.y, limits) - point).manhattanLength() for dot in self.dots}
        return min((dot for dot in self.dots if distances[dot] <= _REACH), key=distances.__getitem__, default=None)

    def _paint_axes(self, painter: QPainter, record: SweepRecord, limits: QRectF) -> None:
        theme, frame, em = current_theme(), self._frame, painter.fontMetrics().height()
        is_share = record.figure is not None and record.figure.is_share
        last = math.inf
        for y, text in even_ticks(limits.top(), limits.bottom(), lambda y: f"{100 * y:g}%" if is_share else _short(y)):
            if (height := self._place(0, y, limits).y()) <= last - em and y >= 0 and not (is_share and y > 1.0001):
                last = height
                painter.setPen(QColor(theme.grid))
                painter.drawLine(QPointF(frame.left(), height), QPointF(frame.right(), height))
                painter.setPen(QColor(theme.muted))
                painter.drawText(QRectF(0, max(0, height - em / 2), frame.left() - 4, em), Align.AlignRight, text)
        painter.setPen(QColor(theme.muted))
        last = -math.inf
        for x, text in self._x_ticks(record, limits):
            width = painter.fontMetrics().horizontalAdvance(text)
            if last + 8 <= (left := self._place(x, 0, limits).x() - width / 2) <= self.width() - width:
                last = left + width
                painter.drawText(QRectF(left, frame.bottom() + 1, width + 1, em), text)

    def _x_ticks(self, record: SweepRecord, limits: QRectF) -> Ticks:
        if not record.ranges:
            return [(fold, str(fold)) for fold in record.fold_numbers]
        if self._is_log:
            powers = range(max(0, math.ceil(limits.left())), math.floor(limits.right()) + 1)
            return [(power, _short(10**power)) for power in powers]
        return even_ticks(max(0, limits.left()), limits.right(), _short)

    def _paint_front(self, painter: QPainter, limits: QRectF) -> None:
        front = sorted((dot for dot in self.dots if dot.is_marked), key=lambda dot: dot.x)
        painter.setPen(QPen(QColor(current_theme().accent), 1.2, Qt.PenStyle.DashLine))
        painter.drawPolyline([self._place(dot.x, dot.y, limits) for dot in front])

    def _paint_mean(self, painter: QPainter, limits: QRectF) -> None:
        frame, colour = self._frame, QColor(current_theme().accent)
        low, mean, high = (self._place(0, y, limits).y() for y in self._band())
        painter.setPen(QPen(colour, 1.5))
        painter.drawLine(QPointF(frame.left(), mean), QPointF(frame.right(), mean))
        colour.setAlpha(40)
        painter.fillRect(QRectF(frame.left(), high, frame.width(), low - high), colour)

    def _paint_dot(self, painter: QPainter, dot: Dot, limits: QRectF) -> None:
        theme, centre = current_theme(), self._place(dot.x, dot.y, limits)
        colour = QColor(theme.accent if dot.is_marked else theme.wire)
        painter.setPen(QPen(colour, 1))
        painter.setBrush(colour)
        if dot.spread:
            painter.drawLine(*(self._place(dot.x, dot.y + way * dot.spread, limits) for way in (-1, 1)))
        if dot.is_marked:
            painter.drawPolygon(QPolygonF([centre + QPointF(x, y) for x, y in ((-5, 0), (0, -5), (5, 0), (0, 5))]))
        else:
            painter.drawEllipse(centre, 2.8, 2.8)
        if dot.number == self._selected:
            painter.setPen(QPen(QColor(theme.text), 1.5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(centre, 8, 8)


def _dot(record: SweepRecord, trial: Trial, x: float, cost: Cost, is_marked: bool) -> Dot:
    tip = f"Trial {trial.number}: {score_text(record, trial)}, {trial.cost(cost):,} {cost}.\n\n{values_text(trial)}"
    tip += "\n\nA best trade-off: no other trial beats it on both." * is_marked
    return Dot(trial.number, x, trial.score or 0, trial.spread or 0, is_marked, tip)


def _short(number: float) -> str:
    size, letter = next((each for each in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if abs(number) >= each[0]), (1, ""))
    return f"{number / size:.4g}{letter}"
