"""Weights and outputs, side by side."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QSplitter, QVBoxLayout, QWidget

from layerloom.widgets.theme import themes
from layerloom.widgets.views.labels import LiveLabel
from layerloom.widgets.views.outputs_panel import OutputsPanel
from layerloom.widgets.views.picture_panel import PicturePanel


class TrainingViews(QWidget):
    """Shows what it is handed, and computes nothing. `changed` says that it needs new pictures, or was hidden."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.is_watched = False
        self.weights = PicturePanel("Weights", "Which of the layer's weights to show")
        self.weight_figures = LiveLabel(small=True)
        self.weights.column.insertWidget(1, self.weight_figures)
        self.outputs = OutputsPanel()
        splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        shares = {self.weights: 29, self.outputs: 34}
        for place, panel in enumerate(shares):
            panel.setMinimumWidth(250)
            splitter.addWidget(panel)
            splitter.setStretchFactor(place, 1)
        splitter.setSizes([share * 100 for share in shares.values()])
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(splitter, 1)
        self.weights.changed.connect(self.changed)
        self.outputs.changed.connect(self.changed)
        themes().changed.connect(self._restyle)
        self._restyle()

    def showEvent(self, event: QShowEvent) -> None:
        self.is_watched = True
        self.changed.emit()

    def hideEvent(self, event: QHideEvent) -> None:
        # Also sent when the window is minimised, though isVisible() stays true.
        self.is_watched = False
        self.changed.emit()

    def _restyle(self) -> None:
        self.update()
        self.changed.emit()
