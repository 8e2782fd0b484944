"""The table of runs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QAbstractItemView, QHBoxLayout, QHeaderView, QTreeWidget, QTreeWidgetItem

from layerloom.widgets.buttons import tool_button
from layerloom.widgets.card import Card
from layerloom.widgets.text import plain_label, plain_tip
from layerloom.widgets.theme import current_theme, tinted_icon

STRAYS = "Runs of unsaved projects"

_LEAST_NEEDED = (5, 3, 2, 4)  # the columns that give way in a narrow panel; a row's tip has them all
_KEY, _GROUP = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1
_TITLES = ("Run", "Last", "Best epoch", "Epochs", "State", "Started")
TIGHT_STYLE = """
QTreeView::item { padding: 1px 3px; }
QHeaderView::section { padding: 2px 4px; }
QTreeView::indicator:unchecked {
    width: 12px; height: 12px; border: 1px solid palette(placeholder-text); background: palette(base);
}
"""
_EMPTY = "Every run is kept here, to compare, restore or resume. Press Train to make the first."


@dataclass(frozen=True)
class RunRow:
    """`colour` is a place in the theme's series, for a run whose curves are overlaid. A `group` can be folded."""

    key: str
    cells: tuple[str, str, str, str, str, str]
    tip: str
    colour: int | None = None
    group: str = ""


class RunsTable(Card):
    shown = Signal()
    picked = Signal()
    ticked = Signal(str, bool)
    renamed = Signal(str, str)

    def __init__(self) -> None:
        super().__init__()
        self._rows: tuple[Sequence[RunRow], bool] | None = None
        self._toggled: set[str] = set()  # the groups that are not as they start: a sweep open, and the strays folded
        self.items: dict[str, QTreeWidgetItem] = {}
        self.tree = tree = QTreeWidget()
        tree.setHeaderLabels(list(_TITLES))
        tree.headerItem().setToolTip(0, "Tick runs to lay their curves over the present one's")
        tree.headerItem().setToolTip(1, "In the last epoch")
        tree.headerItem().setToolTip(2, "In the epoch with the lowest validation loss")
        tree.setAccessibleName("Runs")
        tree.setProperty("role", "results")
        tree.setStyleSheet(TIGHT_STYLE)
        tree.setRootIsDecorated(False)
        tree.setIndentation(8)
        tree.setExpandsOnDoubleClick(False)
        tree.setUniformRowHeights(True)
        tree.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        tree.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        tree.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        tree.header().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        tree.header().setStretchLastSection(False)
        tree.viewport().installEventFilter(self)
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
            self.items, groups = {}, {}
            for row in rows:
                if row.group and row.group not in groups:
                    groups[row.group] = self._heading(row.group, sum(each.group == row.group for each in rows))
                self.items[row.key] = _item(groups.get(row.group, self.tree), row)
            for title, group in groups.items():
                group.setExpanded(self._is_open(title))
            for key, item in self.items.items():
                item.setSelected(key in selected)
        self._fit_columns()
        self.tree.verticalScrollBar().setValue(scrolled)
        self.tree.setVisible(bool(rows))
        self._empty.setVisible(all(row.group == STRAYS for row in rows))

    def rename_selected(self) -> None:
        for key in self.selected[:1]:
            self.tree.editItem(self.items[key], 0)

    def showEvent(self, event: QShowEvent) -> None:
        self.shown.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._fit_columns()
        return False

    def _fit_columns(self) -> None:
        """The name takes the room that is left, so the table never scrolls sideways."""
        tree, rows = self.tree, self._rows[0] if self._rows else ()
        measure, em = tree.fontMetrics().horizontalAdvance, tree.fontMetrics().height()
        texts = zip(_TITLES, *(row.cells for row in rows), strict=True)
        widths = [max(map(measure, set(column))) + 14 for column in texts]
        room, name = tree.viewport().width(), min(widths[0], 7 * em) + 2 * em
        for column in _LEAST_NEEDED:
            tree.setColumnHidden(column, is_cramped := name + sum(widths[1:]) > room)
            widths[column] *= not is_cramped
        for column, width in enumerate([room - sum(widths[1:]), *widths[1:]]):
            if width:
                tree.setColumnWidth(column, width)

    def _is_open(self, group: str) -> bool:
        return (group in self._toggled) == (group == STRAYS)

    def _heading(self, group: str, size: int) -> QTreeWidgetItem:
        heading = QTreeWidgetItem(self.tree, [f"{'▾' if self._is_open(group) else '▸'} {group} ({size:,})"])
        heading.setData(0, _GROUP, group)
        heading.setFirstColumnSpanned(True)
        heading.setFlags(Qt.ItemFlag.ItemIsEnabled)
        return heading

    def _clicked(self, item: QTreeWidgetItem) -> None:
        if group := item.data(0, _GROUP):
            self._toggled ^= {group}
            item.setExpanded(self._is_open(group))
            item.setText(0, ("▾" if self._is_open(group) else "▸") + item.text(0)[1:])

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
