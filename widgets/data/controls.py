"""Small controls that the Data page's parts share."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QFrame, QHBoxLayout, QPushButton, QScrollArea, QWidget

from layerloom.widgets.text import plain_label, plain_tip
from layerloom.widgets.theme import icon


class Picker(QComboBox):
    """A choice among values, each shown by its words. `picked` carries the value, when the user chooses one."""

    picked = Signal(object)

    def __init__(self, name: str) -> None:
        super().__init__()
        self._values: list[Any] = []
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(8)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.activated.connect(self._pick)

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()]

    def offer(self, words: Mapping[Any, str], value: object) -> None:
        self.clear()
        self._values = list(words)
        self.addItems(list(words.values()))
        self.show_value(value)

    def show_value(self, value: object) -> None:
        self.setCurrentIndex(self._values.index(value) if value in self._values else -1)

    def showPopup(self) -> None:  # noqa: N802
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 40, 600))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the page must not change what passes under the pointer

    def _pick(self) -> None:
        self.picked.emit(self.value)


class Strip(QWidget):
    """A message in one of the style sheet's roles, with controls at its right. It hides while it has none."""

    def __init__(self, role: str, *controls: QWidget) -> None:
        super().__init__()
        self.label = plain_label(role=role)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.label, 1)
        for control in controls:
            row.addWidget(control)
        self.hide()

    def say(self, text: str) -> None:
        self.label.setText(text)
        self.setVisible(bool(text))


def button(text: str, tip: str, icon_name: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setToolTip(plain_tip(tip))
    if icon_name:
        made.setIcon(icon(f"mdi6.{icon_name}"))
    return made


def scrolling(widget: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidget(widget)
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return area
