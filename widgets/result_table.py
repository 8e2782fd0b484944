"""Rows of findings, each with a verdict."""

from collections.abc import Collection, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from layerloom.widgets.text import plain_tip
from layerloom.widgets.theme import icon


class ResultTable(QTreeWidget):
    """The last column holds the verdict. `numeric` are the places of the columns that hold numbers."""

    def __init__(self, titles: Sequence[str], numeric: Collection[int]) -> None:
        super().__init__()
        self._numeric = numeric
        self.setHeaderLabels(list(titles))
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setProperty("role", "results")
        self.header().setMinimumSectionSize(90)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self._align(self.headerItem())

    def add(self, cells: Sequence[str], *, good: bool) -> None:
        item = QTreeWidgetItem(self, list(cells))
        item.setIcon(len(cells) - 1, icon("mdi6.check", "success") if good else icon("mdi6.alert-circle", "error"))
        for column, text in enumerate(cells):
            item.setToolTip(column, plain_tip(text))
        self._align(item)

    def _align(self, item: QTreeWidgetItem) -> None:
        for column in self._numeric:
            item.setTextAlignment(column, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
