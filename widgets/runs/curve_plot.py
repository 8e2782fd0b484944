"""The plot of one measure."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import pyqtgraph
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from layerloom.core.arrays import Array
from layerloom.widgets.runs.axes import StillPlot
from layerloom.widgets.runs.curve_style import CurveStyle, Overlay
from layerloom.widgets.runs.history import History, Measure, smoothed
from layerloom.widgets.runs.ticks import even_ticks, log_range, log_ticks, round_up
from layerloom.widgets.theme import current_theme
from layerloom.widgets.views.labels import LiveLabel, small_font
from layerloom.widgets.views.pictures.captions import format_number

MOST_DOTS = 40
_NEAR = 0.02  # of the axis: how close the pointer must be to a mark
_ONE_LINE_OF_LEGENDS = 2 * "● validation  0.00000" + "epoch"
_TITLES = {"loss": "Loss", "accuracy": "Accuracy", "rate": "Learning rate", "speed": "Samples a second"}
_FORMS: dict[str, Callable[[float], str]] = {"accuracy": "{:.1%}".format, "rate": "{:.3g}".format}

Points = tuple[Array, Array]


class CurvePlot(QWidget):
    """Training and validation, over a legend that gives their values: under the pointer, or at the moment on show."""

    pointed = Signal(object)  # the epoch under the pointer, or None

    def __init__(self, measure: str) -> None:
        super().__init__()
        self.measure, self._form = measure, _FORMS.get(measure, format_number)
        self._history, self._epochs, self._log = History(), 1.0, False
        self._points: list[Points] = [(np.empty(0), np.empty(0))] * 2
        self._others: list[tuple[Overlay, Points]] = []
        self._pointer: float | None = None
        self._moment: float | None = None
        self.plot = plot = StillPlot(f"{_TITLES[measure]} by epoch")
        self.overlays: list[tuple[pyqtgraph.PlotCurveItem, pyqtgraph.PlotCurveItem, pyqtgraph.TextItem]] = []
        self.marks, self.training, self.validation = plot.add_curve(), plot.add_curve(), plot.add_curve()
        self.place, self._rule = plot.add_curve(), plot.add_curve()
        self.dots = pyqtgraph.ScatterPlotItem(size=6, pen=None, antialias=True)
        self._flags = pyqtgraph.ScatterPlotItem(size=9, pen=None, symbol="t", antialias=True)
        for item in (self.dots, self._flags):
            plot.addItem(item, ignoreBounds=True)
        self._up = 0.0, 1.0
        self.title = LiveLabel(_TITLES[measure], bold=True, small=True)
        self.training_legend = LiveLabel(colour="training", small=True, bold=True)
        self.validation_legend = LiveLabel(colour="validation", small=True, bold=True)
        plot.scene().sigMouseMoved.connect(self._pointer_moved)
        self._lay_out()
        self.restyle()

    def _lay_out(self) -> None:
        axis_name = LiveLabel("epoch", colour="muted", small=True)
        axis_name.reserve("epoch")
        self._footer = footer = QHBoxLayout()
        self._column = column = QVBoxLayout(self)
        footer.setSpacing(8)
        footer.addWidget(self.training_legend, 6)
        footer.addWidget(axis_name)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.title)
        column.addWidget(self.plot, 1)
        column.addLayout(footer)
        column.addWidget(self.validation_legend)

    def restyle(self) -> None:
        theme = current_theme()
        self.plot.restyle()
        self.training.setPen(theme.training, width=1.5)
        self.validation.setPen(theme.validation, width=1.5)
        self.dots.setBrush(theme.validation)
        self.marks.setPen(theme.skip, style=Qt.PenStyle.DotLine)
        self._flags.setBrush(theme.skip)
        self.place.setPen(theme.text, width=1.5)
        self._rule.setPen(theme.wire)

    def show_curves(
        self, history: History, overlays: Sequence[Overlay], style: CurveStyle, epochs: float, place: float | None
    ) -> None:
        """`epochs` is the end of the axis, and `place` the moment that the views show, if that is in the past."""
        self._history, self._epochs, self._log = history, epochs, style.log and self.measure != "accuracy"
        self._points = self._points_of(history, style)
        training, validation = map(self._scaled, self._points)
        self.training.setData(*training)
        self.validation.setData(*validation)
        few = slice(None) if len(validation[0]) <= MOST_DOTS else slice(-1, None)
        self.dots.setData(validation[0][few], validation[1][few])
        self._set_frame(np.concatenate([training[1], validation[1], *self._show_overlays(overlays, style)]))
        marked = [epoch for epoch, _ in history.marks]
        self._stand(self.marks, marked)
        self._flags.setVisible(bool(marked))
        if marked:
            self._flags.setData(marked, [self._up[1] - 0.03 * (self._up[1] - self._up[0])] * len(marked))
        self._stand(self.place, [] if place is None else [place])
        self._moment = place
        self.read_at(self._pointer)

    def read_at(self, epoch: float | None) -> None:
        self._pointer, history = epoch, self._history
        self._stand(self._rule, [] if epoch is None else [epoch])
        training, validation = (_value_at(points, self._moment if epoch is None else epoch) for points in self._points)
        if epoch is None and self._moment is None:
            validation = getattr(history, self.measure).last_validation
        elif epoch is None and self._moment is not None:
            epochs, figures = self._points[1]
            known = epochs <= self._moment + 1e-9  # a later epoch's figure would flatter an early network
            validation = _value_at((epochs[known], figures[known]), None)
        self.training_legend.set_text(*self._legends("━", "training", training))
        self.validation_legend.set_text(*self._legends("●", "validation", validation))
        title = history.score_title if self.measure == "accuracy" else _TITLES[self.measure]
        if epoch is not None:
            step = round((min(epoch, history.reached) - history.start) * history.steps_per_epoch)
            near = [text for place, text in history.marks if abs(place - epoch) < _NEAR * self._epochs]
            where = f"epoch {epoch:,.1f}" + (f", step {step:,}" if step > 0 and epoch <= history.reached else "")
            title = (
                f"▼ {'; '.join(near)}" if near else f"{title}, {where}" if self.width() > 260 else where.capitalize()
            )
        self.title.set_text(title)
        for (overlay, points), (_, _, label) in zip(self._others, self.overlays, strict=False):
            value = None if epoch is None else _value_at(points, epoch)
            label.setText(overlay.name[:24] + ("" if value is None else f"  {self._form(value)}"))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Where the legends fit side by side, the plot gets their second line."""
        legend = self.validation_legend
        is_wide = self.width() > self.fontMetrics().horizontalAdvance(_ONE_LINE_OF_LEGENDS)
        if is_wide and self._footer.indexOf(legend) < 0:
            self._column.removeWidget(legend)
            self._footer.insertWidget(1, legend, 7)
        elif not is_wide and self._column.indexOf(legend) < 0:
            self._footer.removeWidget(legend)
            self._column.addWidget(legend)

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(None)

    def _legends(self, mark: str, name: str, value: float | None) -> list[str]:
        """Where there is little room the name is cut, and never the figure."""
        return [""] if value is None else [f"{mark} {each}  {self._form(value)}" for each in (name, f"{name[:5]}.")]

    def _pointer_moved(self, position: QPointF) -> None:
        epoch = self.plot.getViewBox().mapSceneToView(position).x()
        self.pointed.emit(epoch if 0 <= epoch <= self._epochs else None)

    def _points_of(self, history: History, style: CurveStyle) -> list[Points]:
        measure: Measure = getattr(history, self.measure)
        x, y = (measure.by_epoch if style.by_epoch and measure.by_epoch.count else measure.training).points()
        return [(x, y if self.measure == "rate" else smoothed(y, style.smoothing)), measure.validation.points()]

    def _scaled(self, points: Points) -> Points:
        x, y = points
        return (x[y > 0], np.log10(y[y > 0])) if self._log else points

    def _show_overlays(self, overlays: Sequence[Overlay], style: CurveStyle) -> list[Array]:
        """Gives the heights that they reach."""
        while len(self.overlays) < len(overlays):
            label = pyqtgraph.TextItem(anchor=(1, 0))
            label.setFont(small_font(self.font()))
            label.setParentItem(self.plot.getViewBox())
            self.overlays.append((self.plot.add_curve(), self.plot.add_curve(), label))
        for number, items in enumerate(self.overlays):
            for item in items:
                item.setVisible(number < len(overlays))
        self._others, heights = [], []
        for overlay, (line, dashes, label) in zip(overlays, self.overlays, strict=False):
            colour, both = current_theme().series[overlay.colour], self._points_of(overlay.history, style)
            for curve, points, pen in zip(
                (line, dashes), both, (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine), strict=True
            ):
                curve.setData(*self._scaled(points), pen=pyqtgraph.mkPen(colour, style=pen))
                curve.setZValue(-1)
                heights.append(curve.getData()[1])
            # Losses fall and accuracies rise, which leaves that corner free.
            box, row = self.plot.getViewBox().size(), self.fontMetrics().height() * len(self._others)
            label.setColor(colour)
            label.setAnchor((1, self.measure == "accuracy"))
            label.setPos(box.width(), box.height() - row if self.measure == "accuracy" else row)
            self._others.append((overlay, both[0]))
        return heights

    def _set_frame(self, heights: Array) -> None:
        if self._log:
            self._up = log_range(heights)
            ticks = log_ticks(*self._up)
        elif self.measure == "accuracy":
            self._up = min(math.floor(heights.min(initial=1) * 5) / 5, 0.8), 1.0
            ticks = even_ticks(*self._up, "{:.0%}".format)
        else:
            self._up = 0.0, round_up(heights.max(initial=0))
            ticks = even_ticks(*self._up, self._form)
        self.plot.set_frame((0, self._epochs), self._up, (even_ticks(0, self._epochs, format_number), ticks))

    def _stand(self, curve: pyqtgraph.PlotCurveItem, epochs: Sequence[float]) -> None:
        """Makes it an upright line at each of the epochs."""
        curve.setVisible(bool(epochs))
        if epochs:
            curve.setData(np.repeat(epochs, 2), np.tile(self._up, len(epochs)), connect="pairs")


def _value_at(points: Points, epoch: float | None) -> float | None:
    x, y = points
    return float(y[-1 if epoch is None else np.abs(x - epoch).argmin()]) if len(x) else None
