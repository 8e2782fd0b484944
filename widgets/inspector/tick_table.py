"""A table of ticks, of any size: only the cells on the screen cost anything."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from layerloom.core.arrays import Array, Shape
from layerloom.widgets.theme import current_theme, tinted_icon

_Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_TICKED = Qt.ItemDataRole.UserRole


def ticks_of(rows: tuple[str, ...] | str, size: Shape) -> Array:
    """A setting's value at the size needed. A word means every tick, and so do the cells that a stored table lacks."""
    ticks = np.ones(size, bool)
    if not isinstance(rows, str):
        stored = np.frombuffer("".join(rows).encode(), np.uint8).reshape(len(rows), -1)[: size[0], : size[1]]
        ticks[: stored.shape[0], : stored.shape[1]] = stored == ord("1")
    return ticks


def rows_of(ticks: Array) -> tuple[str, ...]:
    return tuple(row.tobytes().decode() for row in ticks.astype(np.uint8) + np.uint8(ord("0")))


class Ticks(QAbstractTableModel):
    def __init__(self, ticks: Array) -> None:
        super().__init__()
        self.ticks = ticks

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return int(self.ticks.shape[0])

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return int(self.ticks.shape[1])

    def data(self, index: _Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        ticked = bool(self.ticks[index.row(), index.column()])
        if role in (Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleTextRole):
            return f"Row {index.row() + 1}, column {index.column() + 1}: {'ticked' if ticked else 'not ticked'}"
        return ticked if role == _TICKED else None

    def put(self, where: Any, ticked: Array | bool) -> None:
        self.ticks[where] = ticked
        self.dataChanged.emit(self.index(0, 0), self.index(self.rowCount() - 1, self.columnCount() - 1))

    def toggle(self, where: Any) -> None:
        self.put(where, not self.ticks[where].all())


class _TickPainter(QStyledItemDelegate):
    def __init__(self, table: QTableView) -> None:
        super().__init__(table)
        self._table = table

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        theme, cell = current_theme(), self._table.visualRect(index)
        if index.data(_TICKED):
            painter.fillRect(cell.adjusted(2, 2, -2, -2), QColor(theme.accent))
            tinted_icon("mdi6.check", theme.on_accent).paint(painter, cell.adjusted(4, 4, -4, -4))
        if self._table.hasFocus() and self._table.currentIndex() == index:
            painter.setPen(QColor(theme.text))
            painter.drawRect(cell.adjusted(0, 0, -1, -1))


class TickTable(QTableView):
    """A click or Space turns a tick over, a drag paints it on, and a click on a number takes its row or column."""

    def __init__(self, ticks: Array) -> None:
        super().__init__()
        self.cells = Ticks(ticks)
        self.cells.setParent(self)
        self._paint = False
        self._painted: tuple[int, int] | None = None  # the cell that a drag last reached
        self.setModel(self.cells)
        self.setItemDelegate(_TickPainter(self))
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setCornerButtonEnabled(False)
        self.setTabKeyNavigation(False)
        height = self.fontMetrics().height() + 9
        width = max(height, self.fontMetrics().horizontalAdvance(str(ticks.shape[1])) + 12)
        for header, size in ((self.horizontalHeader(), width), (self.verticalHeader(), height)):
            header.setMinimumSectionSize(size)
            header.setDefaultSectionSize(size)
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().sectionPressed.connect(self._toggle_row)
        self.horizontalHeader().sectionPressed.connect(self._toggle_column)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(event.position().toPoint())
        if index.isValid() and event.button() == Qt.MouseButton.LeftButton:
            self.setCurrentIndex(index)
            self._paint = not index.data(_TICKED)
            self._painted = (index.row(), index.column())
            self.cells.put(self._painted, self._paint)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(event.position().toPoint())
        if index.isValid() and self._painted and event.buttons() & Qt.MouseButton.LeftButton:
            # A quick drag jumps over cells.
            start, self._painted = self._painted, (index.row(), index.column())
            cells = np.abs(np.subtract(start, self._painted)).max() + 1
            self.cells.put(tuple(np.linspace(start, self._painted, cells).round().astype(int).T), self._paint)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._painted = None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        index = self.currentIndex()
        if event.key() == Qt.Key.Key_Space and index.isValid():
            self.cells.toggle((index.row(), index.column()))
        else:
            super().keyPressEvent(event)

    def _toggle_row(self, row: int) -> None:
        self.cells.toggle(np.s_[row, :])

    def _toggle_column(self, column: int) -> None:
        self.cells.toggle(np.s_[:, column])
