"""Plots that are cheap to redraw: their ranges move only in round jumps, since axes cost more than curves do."""

import numpy as np
import pyqtgraph
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics, QResizeEvent

from layerloom.widgets.runs.ticks import Ticks, thinned
from layerloom.widgets.theme import current_theme
from layerloom.widgets.views.labels import small_font

Span = tuple[float, float]
_GAP = 8


class StillPlot(pyqtgraph.PlotWidget):  # type: ignore[misc]
    """It can't be dragged or zoomed. Close it before the application ends, or pyqtgraph may crash."""

    def __init__(self, name: str) -> None:
        self._frame: tuple[Span, Span, tuple[Ticks, Ticks]] | None = None  # first, since pyqtgraph resizes itself
        super().__init__(enableMenu=False)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.disableAutoRange()
        self.setMinimumSize(110, 40)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAccessibleName(name)
        self._rules = pyqtgraph.PlotCurveItem()  # pyqtgraph's own grid drops the labels at the axis's ends
        self.addItem(self._rules, ignoreBounds=True)

    def add_curve(self) -> pyqtgraph.PlotCurveItem:
        curve = pyqtgraph.PlotCurveItem(antialias=True)
        curve.setSegmentedLineMode("on")  # Qt is very slow to stroke a jagged path with a wide pen
        self.addItem(curve, ignoreBounds=True)
        return curve

    def restyle(self) -> None:
        theme = current_theme()
        self.setBackground(theme.panel)
        for side in ("left", "bottom"):
            axis = self.getAxis(side)
            axis.setPen(theme.border)
            axis.setTextPen(theme.muted)
            axis.setStyle(tickFont=small_font(self.font()), tickLength=3, hideOverlappingLabels=False)
        self._rules.setPen(theme.grid)
        self._label_axes()

    def set_frame(self, across: Span, up: Span, ticks: tuple[Ticks, Ticks]) -> None:
        if (across, up, ticks) == self._frame:
            return
        self._frame = across, up, ticks
        (left, right), (low, high), width = across, up, across[1] - across[0]
        ranges = (left - 0.01 * width, right + 0.03 * width), (low, high + 0.02 * (high - low))
        self.setRange(xRange=ranges[0], yRange=ranges[1], padding=0)
        heights = np.repeat([place for place, _ in ticks[1]], 2)
        self._rules.setData(np.tile([left - width, right + width], len(ticks[1])), heights, connect="pairs")
        self._label_axes()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._label_axes()

    def _label_axes(self) -> None:
        """With only as many numbers as fit."""
        if self._frame is None:
            return
        across, up, (along, upwards) = self._frame
        metrics = QFontMetrics(small_font(self.font()))
        widest_along, widest_up = (
            max(metrics.horizontalAdvance(text) for _, text in each) for each in (along, upwards)
        )
        # pyqtgraph drops a number that overhangs the left axis, and centres the last one on the bottom axis's end.
        left, right = widest_up + _GAP + 4, max(_GAP, widest_along // 2)
        width, height = self.width() - left - right, self.height() - metrics.height() - 2 * _GAP
        self.getPlotItem().layout.setContentsMargins(0, _GAP, right, 0)
        self.getAxis("left").setWidth(left)
        self.getAxis("left").setTicks([thinned(upwards, height / (up[1] - up[0]), metrics.ascent())])
        self.getAxis("bottom").setTicks([thinned(along, width / (across[1] - across[0]), widest_along + _GAP)])
