"""The editor of a setting that is a grid of ticks: a button, and the dialog that it opens."""

import math
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from layerloom.core.arrays import Shape, format_shape
from layerloom.core.settings import Field
from layerloom.core.wording import counted
from layerloom.widgets.inspector.tick_table import TickTable, rows_of, ticks_of
from layerloom.widgets.text import plain_label
from layerloom.widgets.theme import icon

MOST_TICKS = 2048 * 2048
_HOW = "Click or drag to tick. Click a number for its whole row or column."


class GridDialog(QDialog):
    def __init__(self, field: Field, value: Any, size: Shape, parent: QWidget) -> None:
        super().__init__(parent)
        self._field = field
        self.setWindowTitle(field.label)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.table = TickTable(ticks_of(value, size))
        self.table.setAccessibleName(field.label)
        self.tally = plain_label(role="muted")
        self.resized = plain_label(role="advice")
        self.all_button, self.none_button = QPushButton("Tick &all"), QPushButton("Tick &none")
        self.invert_button = QPushButton("&Invert")
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        row, column = QHBoxLayout(), QVBoxLayout(self)
        for button in (self.all_button, self.none_button, self.invert_button):
            button.setAutoDefault(False)
            row.addWidget(button)
        row.addSpacing(24)
        row.addWidget(self.buttons, 1)
        for widget in (plain_label(f"{field.setting.help} {_HOW}"), self.resized, self.table, self.tally):
            column.addWidget(widget, int(widget is self.table))
        column.addLayout(row)
        stored = _size_of(value) or size
        self.resized.setText(
            f"The table was {format_shape(stored)}, and the layer now needs {format_shape(size)}. "
            "The ticks that fit are kept, and new cells are ticked."
        )
        self.resized.setVisible(stored != size)
        cells = self.table.cells
        self.all_button.clicked.connect(lambda: cells.put(..., True))
        self.none_button.clicked.connect(lambda: cells.put(..., False))
        self.invert_button.clicked.connect(lambda: cells.put(..., ~cells.ticks))
        cells.dataChanged.connect(self._count)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self._count()
        room = self.screen().availableSize() * 0.8
        width, height = self.table.horizontalHeader().length() + 70, self.table.verticalHeader().length() + 190
        self.resize(min(max(width, 500), room.width()), min(height, room.height()))

    def value(self) -> Any:
        """With every tick set it is the setting's word, which goes on fitting when the sizes change."""
        ticks = self.table.cells.ticks
        return self._field.words[0] if ticks.all() and self._field.words else rows_of(ticks)

    def _count(self) -> None:
        ticks = self.table.cells.ticks
        empty = {"row": int((~ticks.any(1)).sum()), "column": int((~ticks.any(0)).sum())}
        bare = " and ".join(counted(number, noun) for noun, number in empty.items() if number)
        self.tally.setText(f"{np.count_nonzero(ticks):,} of {ticks.size:,} ticked." + (bare and f" No tick in {bare}."))


class GridEditor(QWidget):
    """`needed` is the size that the grid must have, or None while that isn't known."""

    entered = Signal(object)
    refused = Signal(str)

    def __init__(self, field: Field) -> None:
        super().__init__()
        self._field, self._value = field, field.default
        self.needed: Shape | None = None
        self.dialog: GridDialog | None = None
        self.open_button = QPushButton(icon("mdi6.table-edit"), "")
        self.open_button.setMinimumWidth(40)
        self.reset_button = QPushButton(icon("mdi6.restore"), "")
        self.reset_button.setToolTip(f"Go back to “{field.format(field.default)}”")
        self.reset_button.setAccessibleName(self.reset_button.toolTip())
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(2)
        row.addWidget(self.open_button, 1)
        row.addWidget(self.reset_button)
        self.setFocusProxy(self.open_button)
        self.open_button.clicked.connect(self._open)
        self.reset_button.clicked.connect(self._reset)

    def show_value(self, value: Any) -> None:
        self._value, size = value, _size_of(value)
        self.open_button.setText(f"{format_shape(size) if size else value}…")
        self.reset_button.setVisible(value != self._field.default)

    def _open(self) -> None:
        size = self.needed or _size_of(self._value)
        if size is None:
            self.refused.emit("The table's size follows from what arrives, so wire an input that fits first.")
        elif math.prod(size) > MOST_TICKS:
            self.refused.emit(f"A table of {format_shape(size)} is too large: it may have {MOST_TICKS:,} ticks.")
        else:
            self.refused.emit("")
            self.dialog = GridDialog(self._field, self._value, size, self)
            self.dialog.finished.connect(self._close)
            self.dialog.open()

    def _close(self, result: int) -> None:
        dialog, self.dialog = self.dialog, None
        if dialog and result == QDialog.DialogCode.Accepted:
            self.entered.emit(dialog.value())

    def _reset(self) -> None:
        self.entered.emit(self._field.default)


def _size_of(value: Any) -> Shape | None:
    return None if isinstance(value, str) else (len(value), len(value[0]))
