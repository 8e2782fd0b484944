"""Every layer's shape and costs in one table, and their totals."""

from PySide6.QtCore import QItemSelection, QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QHBoxLayout, QHeaderView, QToolButton, QTreeView

from layerloom.core.formats.csv_rows import inert
from layerloom.core.graph.summary import summarise
from layerloom.core.wording import counted
from layerloom.widgets.buttons import tool_button
from layerloom.widgets.editable import Editable
from layerloom.widgets.explaining.findings import Findings
from layerloom.widgets.explaining.summary_model import COLUMNS, KIND, SummaryModel
from layerloom.widgets.explaining.while_shown import WhileShown, pause_for
from layerloom.widgets.inspector.page import Column
from layerloom.widgets.memory import itemsize, memory_estimate
from layerloom.widgets.text import plain_label, plain_tip

_ROWS_MEASURED = 40
_COLUMN_GAP = 8


class _Table(QTreeView):
    copy_wanted = Signal()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_wanted.emit()
        else:
            super().keyPressEvent(event)


class SummaryPanel(Column):
    layer_wanted = Signal(str)
    save_wanted = Signal()
    copied = Signal()

    def __init__(self, findings: Findings) -> None:
        super().__init__(margin=4)
        self._findings, self._document = findings, findings.document
        self._following = False
        self.model = SummaryModel()
        self.table = table = _Table()
        self.model.setParent(table)
        table.setModel(self.model)
        table.setAccessibleName("Summary of the layers")
        table.setRootIsDecorated(False)
        table.setUniformRowHeights(True)
        table.setAllColumnsShowFocus(True)
        table.sortByColumn(0, Qt.SortOrder.AscendingOrder)
        table.setSortingEnabled(True)
        header = table.header()
        header.setStretchLastSection(False)
        header.setResizeContentsPrecision(_ROWS_MEASURED)
        header.setMinimumSectionSize(self.fontMetrics().height() * 2)
        header.setSectionResizeMode(KIND, QHeaderView.ResizeMode.Stretch)
        self.note = plain_label(role="muted")
        self.note.setWordWrap(False)
        self.copy_button = tool_button("Copy", "Copy the table, to paste into a spreadsheet", "content-copy")
        self.save_button = tool_button("Save as CSV…", "Save the table as a CSV file", "file-delimited-outline")
        foot = QHBoxLayout()
        foot.addWidget(self.note, 1)
        foot.addWidget(self.copy_button)
        foot.addWidget(self.save_button)
        self.column.setSpacing(2)
        self.add(table)
        self.column.addLayout(foot)

        document = self._document
        changes = document.analysis_changed, document.project_changed, findings.fields_found
        WhileShown(self, self._refresh, *changes, pause=lambda: pause_for(document.analysis))
        WhileShown(self, self._follow_selection, document.selection_changed, self.model.modelReset)
        table.selectionModel().selectionChanged.connect(self._select)
        table.copy_wanted.connect(self.copy)
        self.copy_button.clicked.connect(self.copy)
        self.save_button.clicked.connect(self.save_wanted)

    def cells(self) -> list[list[object]]:
        """The whole table as it is sorted, even if it is out of sight or still being worked out."""
        document = self._document
        self.model.show_rows(summarise(document.analysis, itemsize(document), self._findings.receptive_fields()))
        return self.model.cells()

    def copy(self) -> None:
        lines = ("\t".join(_pasted(cell) for cell in row) for row in self.cells())
        QApplication.clipboard().setText("\n".join(lines) + "\n")
        self.copied.emit()

    def _refresh(self) -> None:
        analysis, bar = self._document.analysis, self.table.verticalScrollBar()
        rows = summarise(analysis, itemsize(self._document), self._findings.receptive_fields() or {})
        if rows != [row for _, row in sorted(self.model.rows, key=lambda row: row[0])]:
            place = bar.value()
            self.model.show_rows(rows)
            widest = max(self.width() // 4, 20 * self.fontMetrics().averageCharWidth())
            for column in set(range(len(COLUMNS))) - {KIND}:
                cells = min(self.table.sizeHintForColumn(column) + _COLUMN_GAP, widest)
                self.table.setColumnWidth(column, max(cells, self.table.header().sectionSizeHint(column)))
            bar.setValue(place)
        sums = f"{counted(analysis.parameters, 'parameter')} and {counted(analysis.multiply_adds, 'operation')} in all"
        self.note.setText(sums if rows else "Add a layer, and its shape and costs appear here.")
        for button in (self.copy_button, self.save_button):
            button.setEnabled(bool(rows))

    def _follow_selection(self) -> None:
        selected, chosen = set(self._document.selection), QItemSelection()
        for number, (_, row) in enumerate(self.model.rows):
            if row.node.id in selected:
                chosen.select(self.model.index(number, 0), self.model.index(number, len(COLUMNS) - 1))
        self._following = True
        self.table.selectionModel().select(chosen, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._following = False
        if len(selected) == 1 and not chosen.isEmpty():
            self.table.scrollTo(chosen.indexes()[0])

    def _select(self) -> None:
        for index in [] if self._following else self.table.selectionModel().selectedRows()[:1]:
            if (key := self.model.rows[index.row()][1].node.id) in self._document.project.graph:
                self.layer_wanted.emit(key)


class Totals(QToolButton):
    """For the status bar."""

    def __init__(self, document: Editable) -> None:
        super().__init__()
        self._document = document
        self.setAccessibleName("Totals")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setToolTip(
            plain_tip(
                "The numbers that training changes, the multiply-adds for one sample, and the memory that training "
                "takes. Click to see each layer's share."
            )
        )
        WhileShown(self, self._refresh, document.project_changed, document.analysis_changed)

    def _refresh(self) -> None:
        analysis = self._document.analysis
        parts = [counted(len(analysis.order), "layer")]
        if analysis.network and not analysis.errors:
            parts.append(f"{_brief(analysis.parameters)} parameters")
            parts.append(f"{_brief(analysis.multiply_adds)} operations")
            parts.append(memory_estimate(self._document))
        self.setText("  ·  ".join(parts))


def _brief(number: int) -> str:
    for limit, word in ((10**9, "billion"), (10**6, "million")):
        if number >= limit:
            return f"{number / limit:,.1f} {word}"
    return f"{number:,}"


def _pasted(cell: object) -> str:
    if isinstance(cell, str):
        return inert(" ".join(cell.replace('"', "'").split()))
    return "" if cell is None else str(cell)
