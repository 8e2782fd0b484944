"""The plots of loss and accuracy."""

import math

import numpy as np
import pyqtgraph
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from layerloom.widgets.theme import current_theme
from layerloom.widgets.views.card import HEADER_HEIGHT, Card
from layerloom.widgets.views.history import History, Measure
from layerloom.widgets.views.labels import LiveLabel, small_font
from layerloom.widgets.views.picture_view import PictureView
from layerloom.widgets.views.pictures.captions import format_number
from layerloom.widgets.views.pictures.kinds import Notice

MOST_DOTS = 40


def round_up(value: float) -> float:
    """The next round number. Axes move only in such jumps, since redrawing them costs more than the curves do."""
    if value <= 0:
        return 1.0
    unit = 10.0 ** math.floor(math.log10(value))
    return next(step * unit for step in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 15) if step * unit >= value)


class CurvePlot(QWidget):
    """One measure in training and in validation, over a legend that gives their latest values."""

    def __init__(self, title: str, *, percent: bool = False) -> None:
        super().__init__()
        self._percent = percent
        self._ranges: tuple[float, float, float] | None = None
        self.plot = pyqtgraph.PlotWidget(enableMenu=False)
        self.plot.setMouseEnabled(False, False)
        self.plot.hideButtons()
        self.plot.disableAutoRange()
        self.plot.setMinimumSize(110, 60)
        self.plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot.setAccessibleName(f"{title} by epoch")
        self.training = pyqtgraph.PlotCurveItem(antialias=True)
        self.validation = pyqtgraph.PlotCurveItem(antialias=True)
        self.dots = pyqtgraph.ScatterPlotItem(size=6, pen=None, antialias=True)
        self._rules = pyqtgraph.PlotCurveItem()  # pyqtgraph's own grid drops the labels at the axis's ends
        for item in (self._rules, self.training, self.validation, self.dots):
            self.plot.addItem(item, ignoreBounds=True)
        for curve in (self.training, self.validation):
            curve.setSegmentedLineMode("on")  # Qt is very slow to stroke a jagged path with a wide pen
        self.training_legend = LiveLabel(colour="training", small=True, bold=True)
        self.validation_legend = LiveLabel(colour="validation", small=True, bold=True)
        self._lay_out(title)
        self.restyle()

    def _lay_out(self, title: str) -> None:
        header, footer = QHBoxLayout(), QHBoxLayout()
        header.addStrut(HEADER_HEIGHT)
        header.addWidget(LiveLabel(title, bold=True))
        axis_name = LiveLabel("epoch", colour="muted", small=True)
        axis_name.setFixedWidth(self.fontMetrics().horizontalAdvance("epoch"))
        axis_name.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        footer.addWidget(self.training_legend, 1)
        footer.addWidget(axis_name)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addLayout(header)
        column.addWidget(self.plot, 1)
        column.addLayout(footer)
        column.addWidget(self.validation_legend)

    def restyle(self) -> None:
        theme = current_theme()
        self.plot.setBackground(theme.panel)
        self.plot.getPlotItem().layout.setContentsMargins(0, 8, 8, 0)
        for side in ("left", "bottom"):
            axis = self.plot.getAxis(side)
            axis.setPen(theme.border)
            axis.setTextPen(theme.muted)
            axis.setStyle(tickFont=small_font(self.font()), tickLength=3, hideOverlappingLabels=False)
        self._rules.setPen(theme.grid)
        self.training.setPen(theme.training, width=1.5)
        self.validation.setPen(theme.validation, width=1.5)
        self.dots.setBrush(theme.validation)

    def show_measure(self, measure: Measure, epochs: float) -> None:
        (x, y), (dot_x, dot_y) = measure.training.points(), measure.validation.points()
        self.training.setData(x, y)
        self.validation.setData(dot_x, dot_y)
        few = slice(None) if len(dot_x) <= MOST_DOTS else slice(-1, None)
        self.dots.setData(dot_x[few], dot_y[few])
        self.training_legend.set_text(f"━ training  {self._format(y[-1]) if len(y) else ''}")
        latest = measure.last_validation
        self.validation_legend.set_text("" if latest is None else f"● validation  {self._format(latest)}")
        values = np.concatenate([y, dot_y])
        if self._percent:
            self._set_ranges(epochs, min(math.floor(values.min(initial=1) * 5) / 5, 0.8), 1.0)
        else:
            self._set_ranges(epochs, 0.0, round_up(values.max(initial=0)))

    def _format(self, value: float) -> str:
        return f"{value:.1%}" if self._percent else format_number(value)

    def _set_ranges(self, epochs: float, low: float, high: float) -> None:
        if (epochs, low, high) != self._ranges:
            self._ranges = (epochs, low, high)
            self.plot.setRange(
                xRange=(-0.01 * epochs, 1.03 * epochs), yRange=(low, high + 0.02 * (high - low)), padding=0
            )
            across = [(tick, format_number(tick)) for tick in _ticks(0, epochs)]
            up = [(tick, f"{tick:.0%}" if self._percent else format_number(tick)) for tick in _ticks(low, high)]
            heights = np.repeat([tick for tick, _ in up], 2)
            self._rules.setData(np.tile([-epochs, 2 * epochs], len(up)), heights, connect="pairs")
            self.plot.getAxis("bottom").setTicks([across])
            self.plot.getAxis("left").setTicks([up])
            self.plot.getAxis("left").setWidth(max(self.fontMetrics().horizontalAdvance(text) for _, text in up) + 8)


def _ticks(low: float, high: float) -> list[float]:
    unit = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(each * unit for each in (1, 2, 5, 10, 20) if (high - low) / (each * unit) < 5.5)
    return [count * step for count in range(math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6) + 1)]


class CurvesPanel(Card):
    def __init__(self) -> None:
        super().__init__()
        self.loss, self.accuracy = CurvePlot("Loss"), CurvePlot("Accuracy", percent=True)
        self._title = LiveLabel("Loss and accuracy", bold=True)
        self._empty = PictureView()
        self._empty.show_picture(Notice("Press Train to see the loss fall."))
        self._waiting = QWidget()
        header, waiting = QHBoxLayout(), QVBoxLayout(self._waiting)
        header.addStrut(HEADER_HEIGHT)
        header.addWidget(self._title)
        waiting.setContentsMargins(0, 0, 0, 0)
        waiting.addLayout(header)
        waiting.addWidget(self._empty, 1)
        row = QHBoxLayout()
        row.setSpacing(10)
        for widget in (self._waiting, self.loss, self.accuracy):
            row.addWidget(widget, 1)
        self.column.addLayout(row)
        self.show_history(History())

    def show_history(self, history: History) -> None:
        self._waiting.setVisible(history.loss.training.count == 0)
        # The axis grows with the run, so that its first moments are not squeezed into a corner.
        epochs = min(round_up(history.reached), max(history.planned, history.reached)) or 1.0
        for plot, measure in ((self.loss, history.loss), (self.accuracy, history.accuracy)):
            plot.setVisible(measure.training.count > 0)
            plot.show_measure(measure, epochs)

    def restyle(self) -> None:
        self.loss.restyle()
        self.accuracy.restyle()
