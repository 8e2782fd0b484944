"""The table of workers."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from layerloom.core.cluster.status import WorkerStatus
from layerloom.widgets.text import plain_tip
from layerloom.widgets.theme import icon

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_AT_WORK = "mdi6.check-circle-outline", "success"
_MARKS = {
    "ready": _AT_WORK,
    "training": _AT_WORK,
    "late": ("mdi6.clock-alert-outline", "advice"),
    "left out": ("mdi6.alert-circle-outline", "error"),
    "lost": ("mdi6.close-circle-outline", "error"),
}


class WorkerTable(QTreeWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Workers")
        self.setHeaderLabels(["Worker", "Threads", "Samples/s", "State"])
        self.setProperty("role", "results")
        self.setRootIsDecorated(False)
        self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        for column in (1, 2):
            self.headerItem().setTextAlignment(column, _RIGHT)

    def show_workers(self, workers: Sequence[WorkerStatus]) -> None:
        while self.topLevelItemCount() > len(workers):
            self.takeTopLevelItem(len(workers))
        for row, worker in enumerate(workers):
            item = self.topLevelItem(row) or QTreeWidgetItem(self)
            speed = "–" if worker.speed is None else f"{worker.speed:,.{int(worker.speed < 10)}f}"
            state = worker.state.capitalize() + (f". {worker.note}" if worker.note else "")
            for column, text in enumerate((worker.name, str(worker.threads), speed, state)):
                item.setText(column, text)
                item.setToolTip(column, plain_tip(*filter(None, (worker.address, worker.note))))
            for column in (1, 2):
                item.setTextAlignment(column, _RIGHT)
            item.setIcon(3, icon(*_MARKS.get(worker.state, ("mdi6.timer-sand", "muted"))))
