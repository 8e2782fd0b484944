"""Each column's type and role, with the guess, and a menu to change it."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtWidgets import QMenu

from layerloom.core.data.tables.table import Column as TableColumn
from layerloom.core.data.tables.table import Table
from layerloom.widgets.data.grids import Cell, CellGrid
from layerloom.widgets.inspector.page import Column
from layerloom.widgets.text import plain_label

TYPE, ROLE = 1, 2
_TITLES = ("Column", "Type", "Role", "Missing", "Why, or its first values")
_KINDS = {
    "number": "an amount, such as a length",
    "category": "one of a few names or codes",
    "date": "a day or a time",
    "text": "free text, which a network can't take",
}
_ROLES = {
    "input": "the network sees it",
    "target": "the network learns to predict it",
    "group": "its rows stay in one split, as a patient's must",
    "time": "it puts a log's rows in order",
    "file": "it names each row's picture or sound",
    "split": "it says train, validation or test",
    "ignored": "it is left out",
}


class Columns(Column):
    """`changed` carries a column's name, "kind" or "role", and the new value."""

    changed = Signal(str, str, str)

    def __init__(self) -> None:
        super().__init__()
        self._columns: tuple[TableColumn, ...] = ()
        self.grid = CellGrid("Columns")
        self.grid.horizontalHeader().setStretchLastSection(True)
        self.menu = QMenu(self)
        self.add(plain_label("Click a type or a role to change it.", "muted"), self.grid)
        self.grid.clicked.connect(self._offer)
        self.grid.activated.connect(self._offer)

    def show_table(self, table: Table) -> None:
        if table.columns is not self._columns:
            scrolled = self.grid.verticalScrollBar().value()
            self._columns = table.columns
            self.grid.show_cells(_TITLES, len(table.columns), self._cell)
            self.grid.updateGeometries()
            self.grid.verticalScrollBar().setValue(scrolled)

    def select(self, name: str) -> None:
        if name in (names := [column.name for column in self._columns]):
            self.grid.setCurrentIndex(self.grid.model().index(names.index(name), ROLE))

    def _cell(self, row: int, place: int) -> Cell:
        column = self._columns[row]
        if place == TYPE:
            return _choice(column.kind, column.guessed_kind, _KINDS)
        if place == ROLE:
            return _choice(column.role, column.guessed_role, _ROLES)
        if _TITLES[place] == "Column":
            return Cell(column.name, "muted" if column.role == "ignored" else "text")
        if _TITLES[place] == "Missing":
            return Cell(f"{column.missing:,}" if column.missing else "", is_number=True)
        if column.reason and column.role == column.guessed_role:
            return Cell(column.reason)
        first = (column.cells[number] for number in range(min(len(column.cells), 30)))
        return Cell(" | ".join(list(dict.fromkeys(filter(None, first)))[:6]), "muted")

    def _offer(self, index: QModelIndex) -> None:
        if index.column() not in (TYPE, ROLE) or self.menu.isVisible():
            return
        column = self._columns[index.row()]
        field, words = ("kind", _KINDS) if index.column() == TYPE else ("role", _ROLES)
        self.menu.clear()
        for value, meaning in words.items():
            guessed = " (guessed)" if value == getattr(column, f"guessed_{field}") else ""
            action = self.menu.addAction(f"{value}{guessed}: {meaning}")
            action.setCheckable(True)
            action.setChecked(value == getattr(column, field))
            action.triggered.connect(partial(self._choose, column.name, field, value))
        self.menu.popup(self.grid.viewport().mapToGlobal(self.grid.visualRect(index).bottomLeft()))

    def _choose(self, name: str, field: str, value: str, _checked: bool = False) -> None:
        self.changed.emit(name, field, value)


def _choice(value: str, guess: str, meanings: Mapping[str, str]) -> Cell:
    text = f"▾ {value}" if value == guess else f"▾ {value} (guess: {guess})"
    origin = "This is the guess." if value == guess else f"You chose this. The guess was {guess}."
    return Cell(text, "accent", f"{value.capitalize()}: {meanings[value]}. {origin}")
