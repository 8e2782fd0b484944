"""Two runs side by side."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QHeaderView, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

from layerloom.core.runs.differences import Difference
from layerloom.widgets.text import plain_label, plain_tip


class DifferencesDialog(QDialog):
    def __init__(
        self, names: Sequence[str], differences: Sequence[Difference], results: Sequence[Difference], parent: QWidget
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("What differs")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        same = "These runs have the same network, data and settings."
        self.summary = plain_label("Only what differs is listed." if differences else same)
        self.table = QTreeWidget()
        self.table.setAccessibleName("Differences")
        self.table.setProperty("role", "results")
        self.table.setRootIsDecorated(False)
        self.table.setHeaderLabels(["", *names])
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        topics: dict[str, QTreeWidgetItem] = {}
        for each in (*differences, *results):
            if each.topic not in topics:
                topics[each.topic] = heading = QTreeWidgetItem(self.table, [each.topic])
                font = heading.font(0)
                font.setBold(True)
                heading.setFont(0, font)
            item = QTreeWidgetItem(topics[each.topic], [each.what, each.first, each.second])
            for place in range(3):
                item.setToolTip(place, plain_tip(item.text(place)))
        self.table.expandAll()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        column = QVBoxLayout(self)
        for widget in (self.summary, self.table, buttons):
            column.addWidget(widget)
        self.resize(660, 400)
