"""The summary's rows, as a table that sorts numbers as numbers."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt

from layerloom.core.arrays import Shape, format_shape
from layerloom.core.data.natural_order import natural_key
from layerloom.core.graph.summary import LayerRow
from layerloom.core.wording import size_in_words
from layerloom.widgets.families import family_icon
from layerloom.widgets.text import plain_tip

_Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
Role = Qt.ItemDataRole


def _thousands(number: int) -> str:
    return f"{number:,}"


def _size(shape: Shape | None) -> int:
    return math.prod(shape) if shape else 0


@dataclass(frozen=True)
class _Column:
    """`value` gets a layer's place in the running order, and its row."""

    title: str
    help: str
    value: Callable[[int, LayerRow], Any]
    show: Callable[[Any], str] = str
    key: Callable[[Any], Any] = int


COLUMNS = (
    _Column("No.", "The order in which the layers run.", lambda place, _: place),
    _Column("Layer", "The layer's name.", lambda _, row: row.node.name, key=natural_key),
    _Column("Kind", "The kind of layer.", lambda _, row: row.node.layer.title, key=natural_key),
    _Column("Output", "The shape that it gives for one sample.", lambda _, row: row.shape, format_shape, _size),
    _Column("Parameters", "The numbers that training changes.", lambda _, row: row.parameters, _thousands),
    _Column("Operations", "Multiply-adds for one sample, forward.", lambda _, row: row.multiply_adds, _thousands),
    _Column("Memory", "Its weights, and its output for one sample.", lambda _, row: row.memory, size_in_words),
    _Column(
        "Sees",
        "The receptive field: the most of the input that one of its values depends on.",
        lambda _, row: row.receptive_field,
        format_shape,
        _size,
    ),
)
NAME, KIND = 1, 2
_EXPORTED_TITLES = {"No.": "Order", "Operations": "Multiply-adds", "Memory": "Bytes", "Sees": "Receptive field"}


class SummaryModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[tuple[int, LayerRow]] = []
        self._sorted_by = 0, Qt.SortOrder.AscendingOrder

    def show_rows(self, rows: list[LayerRow]) -> None:
        self.rows = list(enumerate(rows, 1))
        self.sort(*self._sorted_by)

    def cells(self) -> list[list[object]]:
        """With a header, and numbers as numbers."""
        values = ([column.value(*row) for column in COLUMNS] for row in self.rows)
        return [
            [_EXPORTED_TITLES.get(column.title, column.title) for column in COLUMNS],
            *([format_shape(cell) if isinstance(cell, tuple) else cell for cell in row] for row in values),
        ]

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._sorted_by, by = (column, order), COLUMNS[column]
        self.beginResetModel()
        self.rows.sort(key=lambda row: row[0])
        self.rows.sort(key=lambda row: by.key(by.value(*row)), reverse=order == Qt.SortOrder.DescendingOrder)
        self.endResetModel()

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(COLUMNS)

    def data(self, index: _Index, role: int = Role.DisplayRole) -> Any:
        number = index.column()
        if role == Role.DisplayRole:
            value = COLUMNS[number].value(*self.rows[index.row()])
            return COLUMNS[number].show(value) if value else "?" if COLUMNS[number].title == "Output" else ""
        if role == Role.DecorationRole and number == NAME:
            return family_icon(self.rows[index.row()][1].node.layer.family)
        if role == Role.ToolTipRole and number in (NAME, KIND):
            return plain_tip(self.data(index))
        return _alignment(number) if role == Role.TextAlignmentRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role == Role.DisplayRole:
            return COLUMNS[section].title
        if role == Role.ToolTipRole:
            return plain_tip(COLUMNS[section].help, "Click to sort by it.")
        return _alignment(section) if role == Role.TextAlignmentRole else None


def _alignment(column: int) -> Qt.AlignmentFlag:
    side = Qt.AlignmentFlag.AlignLeft if column in (NAME, KIND) else Qt.AlignmentFlag.AlignRight
    return side | Qt.AlignmentFlag.AlignVCenter
