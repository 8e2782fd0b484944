"""The sliders for a detector's confidence and overlap."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QLabel, QSlider, QWidget

from layerloom.core.detection.thresholds import Thresholds
from layerloom.widgets.buttons import tool_button
from layerloom.widgets.text import plain_tip

_STEPS = 100
_TIPS = {
    "confidence": "Boxes that are less sure than this are dropped. Lower it if objects are missed, and raise it if "
    "there are false alarms.",
    "overlap": "Of two boxes of a class that overlap by more than this, the weaker goes. Raise it for objects that "
    "lie on each other, and lower it if one object gets several boxes.",
}
_KEEP = "Makes these the network's own settings, which predictions, exports and the saved project then use."
_KEEP_PROPOSALS = "Makes this overlap the network's own. Proposals have no least confidence, so that is not kept."


class Sliders(QWidget):
    """`moved` carries Thresholds. A value between two steps is left as it is until its own slider moves."""

    moved = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._shown = Thresholds(0.5, 0.5)
        self._best: float | None = None
        self._figures: dict[str, QLabel] = {}
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(10, 0, 8, 0)
        self.confidence, self.overlap = self._add("confidence"), self._add("overlap")
        self.keep = tool_button("Keep as the network's settings", _KEEP, "check")
        self.reset = tool_button("Reset", "Goes back to the network's own settings.", "restore")
        self.best = tool_button("", "Sets the confidence at which these pictures are counted best.", "counter")
        self.best.setAccessibleName("Use the confidence that counts best")
        self._row.addWidget(self.keep)
        self._row.addWidget(self.reset)
        self._row.addStretch(1)
        self._row.addWidget(self.best)
        self.best.clicked.connect(self._take_best)
        self.offer_best(None)

    def show_thresholds(self, thresholds: Thresholds, *, proposes: bool, is_own: bool, can_keep: bool) -> None:
        self._shown = thresholds
        for name, slider in (("confidence", self.confidence), ("overlap", self.overlap)):
            value: float = getattr(thresholds, name)
            with QSignalBlocker(slider):
                slider.setMinimum(int(slider is self.confidence and not proposes))
                slider.setValue(round(value * _STEPS))
            self._figures[name].setText(f"{value:.2f}" if value == round(value, 2) else f"{value:.3g}")
        self.keep.setEnabled(can_keep)
        self.keep.setToolTip(plain_tip(_KEEP_PROPOSALS if proposes else _KEEP))
        self.reset.setEnabled(not is_own)
        self.best.setEnabled(self._best != thresholds.confidence)

    def offer_best(self, confidence: float | None) -> None:
        self._best = confidence
        self.best.setVisible(confidence is not None)
        self.best.setEnabled(confidence != self._shown.confidence)
        self.best.setText("" if confidence is None else f"Counts best at {confidence:.2f}")

    def _add(self, name: str) -> QSlider:
        slider, title, figure = QSlider(Qt.Orientation.Horizontal), QLabel(name.capitalize()), QLabel()
        slider.setRange(0, _STEPS)
        slider.setPageStep(5)
        slider.setAccessibleName(name.capitalize())
        slider.setMaximumWidth(16 * self.fontMetrics().height())
        slider.valueChanged.connect(lambda step: self.moved.emit(replace(self._shown, **{name: step / _STEPS})))
        figure.setMinimumWidth(self.fontMetrics().horizontalAdvance("0.000") + 12)
        self._figures[name] = figure
        for widget, stretch in ((title, 0), (slider, 3), (figure, 0)):
            widget.setToolTip(plain_tip(_TIPS[name]))
            self._row.addWidget(widget, stretch)
        return slider

    def _take_best(self) -> None:
        if self._best is not None:
            self.moved.emit(replace(self._shown, confidence=self._best))
