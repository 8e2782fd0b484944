"""The plots of a run, and the controls that choose how they look."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QLabel, QMenu, QSlider, QToolButton, QWidget

from layerloom.widgets.buttons import tool_button
from layerloom.widgets.card import Card
from layerloom.widgets.runs.curve_style import CurveStyle, Overlay
from layerloom.widgets.runs.history import History
from layerloom.widgets.runs.ticks import round_up
from layerloom.widgets.text import plain_label

if TYPE_CHECKING:
    from layerloom.widgets.runs.curve_plot import CurvePlot

# The braces stand for the run's score: accuracy, or a detector's own.
_CHOICES = {
    "Loss, {}": ("loss", "accuracy"),
    "Loss": ("loss",),
    "{}": ("accuracy",),
    "Loss, rate": ("loss", "rate"),
    "Learning rate": ("rate",),
    "Speed": ("speed",),
}


class CurvesPanel(Card):
    """A plot is made when it is first needed."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.plots: dict[str, CurvePlot] = {}
        self.choice = QComboBox()
        self.choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        for words in _CHOICES:
            self.choice.addItem(words, words)
        self.choice.setAccessibleName("What to plot")
        self.choice.setMinimumWidth(70)
        self.by_epoch = tool_button("Epochs", "One point for each epoch, instead of each step", checkable=True)
        self.log = tool_button("Log", "A logarithmic scale, which shows small values apart", checkable=True)
        self.smoothing = QSlider(Qt.Orientation.Horizontal)
        self.smoothing.setRange(0, 10)
        self.smoothing.setPageStep(2)
        self.smoothing.setMinimumWidth(24)
        self.smoothing.setMaximumWidth(110)
        self.smoothing.setAccessibleName("Smoothing")
        self.smoothing.setToolTip("Smooths the training curves")
        self.save = tool_button("Save", "Save the curves as a picture, or their numbers", "download-outline", bare=True)
        self.save_menu = QMenu(self.save)
        self.save.setMenu(self.save_menu)
        self.save.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.save.setStyleSheet("QToolButton::menu-indicator { image: none; }")
        self.sheet = QWidget()
        self._empty = plain_label("Press Train to see the loss fall.", "muted")
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._tools = QWidget()
        self._lay_out()
        for signal in (
            self.choice.currentIndexChanged,
            self.by_epoch.toggled,
            self.log.toggled,
            self.smoothing.valueChanged,
        ):
            signal.connect(self._restyled)
        self.show_history(History())

    def _lay_out(self) -> None:
        smooth = QLabel("Smooth")
        smooth.setContentsMargins(4, 0, 2, 0)
        tools = QHBoxLayout(self._tools)
        tools.setContentsMargins(0, 0, 0, 0)
        tools.setSpacing(2)
        for widget in (self.choice, self.by_epoch, self.log, smooth):
            tools.addWidget(widget)
        tools.addWidget(self.smoothing, 10)
        tools.addStretch(1)
        tools.addWidget(self.save)
        self._tools.setMinimumWidth(260)
        self._row = QHBoxLayout(self.sheet)
        self._row.setContentsMargins(0, 0, 0, 0)
        self._row.setSpacing(10)
        self.column.addWidget(self._tools)
        self.column.addWidget(self.sheet, 1)
        self.column.addWidget(self._empty, 1)

    @property
    def loss(self) -> "CurvePlot":
        return self.plot("loss")

    @property
    def accuracy(self) -> "CurvePlot":
        return self.plot("accuracy")

    def plot(self, measure: str) -> "CurvePlot":
        if measure not in self.plots:
            from layerloom.widgets.runs.curve_plot import CurvePlot  # pyqtgraph would slow the launch

            self.plots[measure] = plot = CurvePlot(measure)
            plot.pointed.connect(self.read_at)
            plot.hide()
            self._row.insertWidget(0 if measure == "loss" else -1, plot, 1)
        return self.plots[measure]

    def show_history(self, history: History, overlays: Sequence[Overlay] = (), place: float | None = None) -> None:
        histories = [history, *(overlay.history for overlay in overlays)]
        self._name_choices(
            next((each.score_title for each in histories if each.accuracy.is_known), history.score_title)
        )
        known = [
            measure
            for measure in _CHOICES[self.choice.currentData()]
            if any(getattr(each, measure).is_known for each in histories)
        ]
        shown = known or (["loss"] if any(each.loss.training.count for each in histories) else [])
        for widget in (self._tools, self.sheet):
            widget.setVisible(bool(shown))
        self._empty.setVisible(not shown)
        # The axis grows with the run, so that its first moments are not squeezed into a corner.
        reached = max(each.reached for each in histories)
        epochs = min(round_up(reached), max(reached, *(each.planned for each in histories))) or 1.0
        style = CurveStyle(self.by_epoch.isChecked(), 1 - 0.7 ** self.smoothing.value(), self.log.isChecked())
        for measure in dict.fromkeys([*shown, *self.plots]):
            self.plot(measure).setVisible(measure in shown)
            if measure in shown or not shown:
                self.plot(measure).show_curves(history, overlays, style, epochs, place)

    def read_at(self, epoch: float | None) -> None:
        for plot in self.plots.values():
            plot.read_at(epoch)

    def restyle(self) -> None:
        for plot in self.plots.values():
            plot.restyle()
        self.changed.emit()

    def _name_choices(self, score: str) -> None:
        for number, words in enumerate(_CHOICES):
            text = words.format(score if words.startswith("{") else score[0].lower() + score[1:])
            if text != self.choice.itemText(number):
                self.choice.setItemText(number, text)

    def _restyled(self) -> None:
        self.changed.emit()
