"""The confusion matrix."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QEvent, QObject, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPen
from PySide6.QtWidgets import QApplication, QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from layerloom.core.arrays import Array
from layerloom.core.formats.csv_rows import Rows
from layerloom.core.results.classes import ClassResults, ratio
from layerloom.core.wording import counted
from layerloom.widgets.buttons import quiet_button
from layerloom.widgets.data.grids import ROOT, Index, Role
from layerloom.widgets.inspector.page import Column
from layerloom.widgets.results.pane import Chooser, Pane, plain_table, whole_picture
from layerloom.widgets.results.wording import percent
from layerloom.widgets.text import plain_tip
from layerloom.widgets.theme import current_theme
from layerloom.widgets.views.labels import LiveLabel, small_font

_MEASURES = (("Counts", None), ("Shares of each true class", 1), ("Shares of each answer", 0))
_MOST_CLASSES_FITTED = 200


class MatrixModel(QAbstractTableModel):
    """`axis` is the one along which shares add up to 1, or None for counts."""

    def __init__(self) -> None:
        super().__init__()
        self.results: ClassResults | None = None
        self.axis: int | None = None

    @property
    def classes(self) -> tuple[str, ...]:
        return self.results.classes if self.results else ()

    def show_results(self, results: ClassResults, axis: int | None) -> None:
        if results.classes == self.classes:
            self.results, self.axis = results, axis
            self.dataChanged.emit(self.index(0, 0), self.index(self.rowCount() - 1, self.rowCount() - 1))
        else:
            self.beginResetModel()
            self.results, self.axis = results, axis
            self.endResetModel()

    def share(self, truth: int, answer: int) -> float:
        assert self.results
        whole = self.results.given[answer] if self.axis == 0 else self.results.support[truth]
        return float(self.results.matrix[truth, answer] / max(whole, 1))

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.classes)

    def columnCount(self, parent: Index = ROOT) -> int:
        return self.rowCount(parent)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if section >= len(self.classes):
            return None
        if role == Role.ToolTipRole:
            side = "Answered" if orientation == Qt.Orientation.Horizontal else "Truly"
            return plain_tip(f"{side} {self.classes[section]}")
        if role == Role.FontRole and orientation == Qt.Orientation.Horizontal:
            return small_font(QApplication.font())
        return self.classes[section] if role == Role.DisplayRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if not self.results:
            return None
        truth, answer = index.row(), index.column()
        number, share = int(self.results.matrix[truth, answer]), self.share(truth, answer)
        if role == Role.DisplayRole:
            rounded = "<1%" if share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"
            return "" if not number else f"{number:,}" if self.axis is None else rounded
        if role in (Role.ToolTipRole, Role.AccessibleTextRole):
            among = "this answer" if self.axis == 0 else "this class"
            text = (
                f"Truly {self.classes[truth]}, answered {self.classes[answer]}: "
                f"{counted(number, 'sample')}, {percent(share)} of {among}."
            )
            return plain_tip(text) if role == Role.ToolTipRole else text
        return None


class _Cells(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model, theme, box = index.model(), current_theme(), option.rect
        assert isinstance(model, MatrixModel)
        roomy, share = box.height() >= option.fontMetrics.ascent(), model.share(index.row(), index.column())
        tint = QColor(theme.negative if index.row() == index.column() else theme.positive)
        # The square root lets a few mistakes show beside a full diagonal.
        tint.setAlphaF((0.08 if roomy else 0.3) + 0.62 * share**0.5 if share else 0)
        inner = box.adjusted(0, 0, -1, -1) if roomy else box
        painter.fillRect(inner, QColor(theme.canvas))
        painter.fillRect(inner, tint)
        if roomy:
            painter.setPen(QColor(theme.text))
            painter.drawText(inner, Qt.AlignmentFlag.AlignCenter, index.data())
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(QPen(QColor(theme.text), 2))
            painter.drawRect(inner.adjusted(1, 1, -1, -1))


class MatrixPane(Pane):
    """`cell_chosen` carries a true class and an answer. Either is None for a whole column or row."""

    cell_chosen = Signal(object, object)

    def __init__(self) -> None:
        body = Column()
        super().__init__("Confusion matrix", body)
        self.model = MatrixModel()
        self.table = table = plain_table(self.model, "Confusion matrix")
        table.setItemDelegate(_Cells(table))
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectItems)
        table.viewport().installEventFilter(self)
        table.verticalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        for header in (table.horizontalHeader(), table.verticalHeader()):
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.measure = Chooser("What the cells show", letters=18)
        self.measure.offer(_MEASURES)
        self.fit = quiet_button("Fit every class in, without names or numbers", "fit-to-screen-outline")
        self.fit.setCheckable(True)
        self.add_control(LiveLabel("Click a cell for its samples.", colour="muted"), 1)
        self.add_control(self.fit)
        self.add_control(self.measure)
        body.column.setSpacing(2)
        body.add(table, LiveLabel("Rows: the true class. Columns: the network's answer.", colour="muted", small=True))
        self._is_sized = True
        self.measure.chosen.connect(self._measure_again)
        self.fit.toggled.connect(self._size_cells)
        table.selectionModel().selectionChanged.connect(self._choose)
        table.clicked.connect(self._choose)
        table.verticalHeader().sectionClicked.connect(lambda truth: self.cell_chosen.emit(truth, None))
        table.horizontalHeader().sectionClicked.connect(lambda answer: self.cell_chosen.emit(None, answer))

    def show_results(self, results: ClassResults) -> None:
        self.model.show_results(results, self.measure.value)
        self.show_body()
        self._size_cells()

    def picture(self) -> QImage:
        self._is_sized = False
        image = whole_picture(self.body, self.table)
        self._is_sized = True
        return image

    def numbers(self) -> Rows:
        results, axis = self.model.results, self.model.axis
        assert results
        cells: Array = results.matrix
        if axis is not None:
            cells = np.nan_to_num(ratio(cells, results.support[:, None] if axis else results.given))
        rows = [[name, *row] for name, row in zip(results.classes, cells.tolist(), strict=True)]
        return [["truth \\ answer", *results.classes], *rows]

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.FontChange):
            self._size_cells()
        return False

    def _measure_again(self) -> None:
        if self.model.results and self.save.isEnabled():
            self.show_results(self.model.results)

    def _choose(self) -> None:
        for index in self.table.selectionModel().selectedIndexes()[:1]:
            self.cell_chosen.emit(index.row(), index.column())

    def _size_cells(self) -> None:
        results, table, metrics = self.model.results, self.table, self.fontMetrics()
        if not (results and self._is_sized):
            return
        size, across, down = len(results.classes), table.horizontalHeader(), table.verticalHeader()
        names = min(max(map(metrics.horizontalAdvance, results.classes)) + 14, table.width() // 4)
        least_width = metrics.horizontalAdvance(f"{results.matrix.max():,}" if self.model.axis is None else "100%") + 6
        least_width, least_height = max(least_width, 2 * metrics.height()), metrics.height()
        width, height = (table.width() - names - 1) // size, (table.height() - across.sizeHint().height() - 1) // size
        crowded = (width < least_width or height < least_height) and size <= _MOST_CLASSES_FITTED
        fitted = crowded and self.fit.isChecked()
        self.fit.setVisible(crowded)
        across.setVisible(not fitted)
        down.setVisible(not fitted)
        down.setFixedWidth(names)
        if fitted:
            across.setDefaultSectionSize(max(1, table.width() // size))
            down.setDefaultSectionSize(max(1, table.height() // size))
        else:
            bar = table.verticalScrollBar().sizeHint().width() if height < least_height else 0
            across.setDefaultSectionSize(max(least_width, (table.width() - names - bar - 1) // size))
            down.setDefaultSectionSize(max(least_height, height))
