"""Plots that are cheap to redraw: their ranges move only in round jumps, since axes cost more than curves do."""

import numpy as np
import pyqtgraph
from PySide6.QtCore import Qt

from layerloom.widgets.runs.ticks import Ticks
from layerloom.widgets.theme import current_theme
from layerloom.widgets.views.labels import small_font


class StillPlot(pyqtgraph.PlotWidget):  # type: ignore[misc]
    """It can't be dragged or zoomed. Close it before the application ends, or pyqtgraph may crash."""

    def __init__(self, name: str) -> None:
        super().__init__(enableMenu=False)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.disableAutoRange()
        self.setMinimumSize(110, 40)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAccessibleName(name)
        self._frame: object = None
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
        self.getPlotItem().layout.setContentsMargins(0, 8, 8, 0)
        for side in ("left", "bottom"):
            axis = self.getAxis(side)
            axis.setPen(theme.border)
            axis.setTextPen(theme.muted)
            axis.setStyle(tickFont=small_font(self.font()), tickLength=3, hideOverlappingLabels=False)
        self._rules.setPen(theme.grid)

    def set_frame(self, across: tuple[float, float], up: tuple[float, float], ticks: tuple[Ticks, Ticks]) -> None:
        if (across, up, ticks) == self._frame:
            return
        self._frame = across, up, ticks
        (left, right), (low, high), width = across, up, across[1] - across[0]
        ranges = (left - 0.01 * width, right + 0.03 * width), (low, high + 0.02 * (high - low))
        self.setRange(xRange=ranges[0], yRange=ranges[1], padding=0)
        heights = np.repeat([place for place, _ in ticks[1]], 2)
        self._rules.setData(np.tile([left - width, right + width], len(ticks[1])), heights, connect="pairs")
        self.getAxis("bottom").setTicks([ticks[0]])
        self.getAxis("left").setTicks([ticks[1]])
        self.getAxis("left").setWidth(max(self.fontMetrics().horizontalAdvance(text) for _, text in ticks[1]) + 8)
