"""The slider that goes back in time."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QAction, QMouseEvent
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QSlider, QStyle, QStyleOptionSlider, QToolButton, QWidget

from layerloom.widgets.views.labels import LiveLabel


class _JumpingSlider(QSlider):
    """As in a film player, the handle comes to a click, and can be dragged on from there."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            option, style = QStyleOptionSlider(), self.style()
            self.initStyleOption(option)
            handle = style.subControlRect(
                QStyle.ComplexControl.CC_Slider, option, QStyle.SubControl.SC_SliderHandle, self
            )
            if not handle.left() <= (x := event.position().toPoint().x()) <= handle.right():
                place, span = x - handle.width() // 2, self.width() - handle.width()
                self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), place, span, option.upsideDown))
        super().mousePressEvent(event)


class TimelineStrip(QWidget):
    """The slider has a notch for each kept moment, and one more for now."""

    chosen = Signal(object)  # a step, or None for now

    def __init__(self) -> None:
        super().__init__()
        self._steps: Sequence[int] = ()
        self.slider = _JumpingSlider(Qt.Orientation.Horizontal)
        self.slider.setPageStep(3)
        self.slider.setMinimumWidth(200)
        self.slider.setAccessibleName("Moment of the run")
        self.slider.setToolTip("Drag back to see the network as it was")
        self.slider.valueChanged.connect(self._moved)
        self.label = LiveLabel()
        self.label.reserve("The project's weights. Run 100 has 100 moments.")
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(0, 0, 0, 0)
        self._row.setSpacing(4)
        self._row.addWidget(self.slider, 1)
        self._row.addSpacing(6)
        self._row.addWidget(self.label)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def add_button(self, action: QAction, text: str, *, first: bool = False) -> None:
        action.setIconText(text)
        button = QToolButton()
        button.setDefaultAction(action)
        button.setAccessibleName(text)
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._row.insertWidget(0 if first else -1, button)

    def show_moments(self, steps: Sequence[int], step: int | None) -> None:
        if self.slider.isSliderDown():  # the notches must not move under the pointer
            return
        self._steps = steps
        with QSignalBlocker(self.slider):
            self.slider.setEnabled(bool(steps))
            self.slider.setRange(0, max(1, len(steps)))
            earlier = [each for each in steps if step is not None and each < step]
            self.slider.setValue(self.slider.maximum() if step is None else len(earlier))

    def _moved(self, place: int) -> None:
        self.chosen.emit(self._steps[place] if place < len(self._steps) else None)
