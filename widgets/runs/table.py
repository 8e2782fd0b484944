"""The table of runs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QAbstractItemView, QHBoxLayout, QHeaderView, QTreeWidget, QTreeWidgetItem

from layerloom.widgets.runs.buttons import tool_button
from layerloom.widgets.text import plain_label, plain_tip
from layerloom.widgets.theme import current_theme, tinted_icon
from layerloom.widgets.views.card import Card

_KEY = Qt.ItemDataRole.UserRole
_TITLES = ("Run", "Last", "Best epoch", "Epochs", "State", "Started")
_STYLE = """
QTreeView::item { padding: 1px 3px; }
QHeaderView::section { padding: 2px 4px; }
QTreeView::indicator:unchecked {
    width: 12px; height: 12px; border: 1px solid palette(placeholder-text); background: palette(base);
}
"""
_EMPTY = "Every run is kept here, to compare, restore or resume. Press Train to make the first."


@dataclass(frozen=True)
class RunRow:
    """`colour` is a place in the theme's series, for a run whose curves are overlaid. A `stray` has no project."""

    key: str
    cells: tuple[str, str, str, str, str, str]
    tip: str
    colour: int | None = None
    stray: bool = False


class RunsTable(Card):
    shown = Signal()
    picked = Signal()
    ticked = Signal(str, bool)
    renamed = Signal(str, str)

    def __init__(self) -> None:
        super().__init__()
        self._rows: tuple[Sequence[RunRow], bool] | None = None
        self._strays_open = False
        self.items: dict[str, QTreeWidgetItem] = {}
        self.tree = tree = QTreeWidget()
        tree.setHeaderLabels(list(_TITLES))
        tree.headerItem().setToolTip(0, "Tick runs to lay their curves over the present one's")
        tree.headerItem().setToolTip(1, "In the last epoch")
        tree.headerItem().setToolTip(2, "In the epoch with the lowest validation loss")
        tree.setAccessibleName("Runs")
        tree.setProperty("role", "results")
        tree.setStyleSheet(_STYLE)
        tree.setRootIsDecorated(False)
        tree.setIndentation(8)
        tree.setUniformRowHeights(True)
        tree.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        tree.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        tree.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        tree.header().setMaximumSectionSize(220)
        tree.header().setStretchLastSection(False)  # it would claim 100 pixels, and need a scroll bar for them
        tree.itemSelectionChanged.connect(self.picked)
        tree.itemChanged.connect(self._item_changed)
        tree.itemClicked.connect(self._clicked)
        tree.itemDoubleClicked.connect(self.rename_selected)
        self._empty = plain_label(_EMPTY, "muted")
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.resume = tool_button("Resume", "Go on with this run from where it stopped", "play-outline")
        self.restore = tool_button("Restore", "Bring back this run's network, settings and weights", "backup-restore")
        self.compare = tool_button(
            "Compare", "See what differs between two runs: tick or select them", "compare-horizontal"
        )
        self.rename = tool_button("Rename", "Rename this run", "pencil-outline", bare=True)
        self.delete = tool_button("Delete", "Delete the selected runs", "delete-outline", bare=True)
        self.rename.clicked.connect(self.rename_selected)
        tools = QHBoxLayout()
        tools.setSpacing(0)
        for button in (self.resume, self.restore, self.compare):
            tools.addWidget(button)
        tools.addStretch()
        for button in (self.rename, self.delete):
            tools.addWidget(button)
        self.column.addLayout(tools)
        self.column.addWidget(self._empty, 1)
        self.column.addWidget(tree, 1)
        self.setMinimumSize(280, 120)
        self.show_rows(())

    @property
    def selected(self) -> list[str]:
        return [key for key, item in self.items.items() if item.isSelected()]

    def select(self, keys: Collection[str]) -> None:
        with QSignalBlocker(self.tree):
            for key, item in self.items.items():
                item.setSelected(key in keys)
        self.picked.emit()

    def show_rows(self, rows: Sequence[RunRow]) -> None:
        editing = self.tree.state() == QAbstractItemView.State.EditingState
        if editing or (rows, current_theme().is_dark) == self._rows:
            return
        self._rows = rows, current_theme().is_dark
        selected, scrolled = self.selected, self.tree.verticalScrollBar().value()
        with QSignalBlocker(self.tree):
            self.tree.clear()
            self.items = {row.key: _item(self.tree, row) for row in rows if not row.stray}
            if strays := [row for row in rows if row.stray]:
                group = QTreeWidgetItem(
                    self.tree, [f"{'▾' if self._strays_open else '▸'} Runs of unsaved projects ({len(strays)})"]
                )
                group.setFirstColumnSpanned(True)
                group.setFlags(Qt.ItemFlag.ItemIsEnabled)
                self.items |= {row.key: _item(group, row) for row in strays}
                group.setExpanded(self._strays_open)
            for key, item in self.items.items():
                item.setSelected(key in selected)
        self.tree.verticalScrollBar().setValue(scrolled)
        self.tree.setVisible(bool(rows))
        self._empty.setVisible(all(row.stray for row in rows))

    def rename_selected(self) -> None:
        for key in self.selected[:1]:
            self.tree.editItem(self.items[key], 0)

    def showEvent(self, event: QShowEvent) -> None:
        self.shown.emit()

    def _clicked(self, item: QTreeWidgetItem) -> None:
        if item.childCount():
            self._strays_open = not self._strays_open
            item.setExpanded(self._strays_open)
            item.setText(0, ("▾" if self._strays_open else "▸") + item.text(0)[1:])

    def _item_changed(self, item: QTreeWidgetItem) -> None:
        for row in self._rows[0] if self._rows else ():
            if row.key == item.data(0, _KEY) and item.text(0) != row.cells[0]:
                self.renamed.emit(row.key, item.text(0))
            elif row.key == item.data(0, _KEY):
                self.ticked.emit(row.key, item.checkState(0) == Qt.CheckState.Checked)


def _item(parent: QTreeWidget | QTreeWidgetItem, row: RunRow) -> QTreeWidgetItem:
    item = QTreeWidgetItem(parent, list(row.cells))
    item.setData(0, _KEY, row.key)
    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
    item.setCheckState(0, Qt.CheckState.Unchecked if row.colour is None else Qt.CheckState.Checked)
    if row.colour is not None:
        item.setIcon(0, tinted_icon("mdi6.minus-thick", current_theme().series[row.colour]))
    for column in range(len(row.cells)):
        item.setToolTip(column, plain_tip(row.tip))
    return item
