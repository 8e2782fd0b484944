"""A table of figures: for each class, or for each predicted value."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from PySide6.QtGui import QFont, QImage, QResizeEvent
from PySide6.QtWidgets import QHeaderView

from layerloom.core.formats.csv_rows import Rows
from layerloom.core.results.classes import ClassResults
from layerloom.core.results.columns import value_names
from layerloom.widgets.data.grids import ROOT, Index, Role
from layerloom.widgets.results.judged import Judged
from layerloom.widgets.results.pane import Pane, plain_table, whole_picture
from layerloom.widgets.results.wording import amount, percent
from layerloom.widgets.text import plain_tip
from layerloom.widgets.views.labels import LiveLabel

# A heading, what it means, and how its figures are written.
Heading: TypeAlias = tuple[str, str, Callable[[Any], str]]

_FOR_CLASSES: tuple[Heading, ...] = (
    ("Class", "The last row is the mean over the classes that have samples.", str),
    ("Samples", "How many samples truly are of this class.", "{:,}".format),
    ("Precision", "When the network gives this answer, how often it is right.", percent),
    ("Recall", "How many of this class's samples the network finds. Also called sensitivity.", percent),
    ("F1", "The harmonic mean of precision and recall. It is high only if both are.", percent),
)
_FOR_VALUES: tuple[Heading, ...] = (
    ("Value", "What is predicted.", str),
    ("RMSE", "The root of the mean squared error, in the target's own units.", amount),
    ("MAE", "The mean absolute error, in the target's own units.", amount),
    ("Bias", "The mean of predicted − true. It is positive if the network aims too high.", amount),
    ("R²", "1 is perfect, and 0 is no better than always answering the mean.", amount),
)


class FiguresModel(QAbstractTableModel):
    """`rows` have a place each, by which they are known however they are sorted. The `summary` stays last.

    By their first column they sort in the order of their places, or of `usual` if that has a key for each.
    """

    def __init__(self) -> None:
        super().__init__()
        self.headings = _FOR_CLASSES
        self.rows: list[tuple[Any, ...]] = []
        self.places: list[int] = []
        self.summary: list[tuple[Any, ...]] = []
        self.usual: list[int] = []
        self._sorted_by = 0, False

    def show_rows(
        self, headings: tuple[Heading, ...], rows: list[tuple[Any, ...]], summary: list[tuple[Any, ...]]
    ) -> None:
        column, falling = self._sorted_by
        column *= column < len(headings)
        usual = self.usual if len(self.usual) == len(rows) else range(len(rows))
        same_size = (len(rows), len(summary), headings) == (len(self.rows), len(self.summary), self.headings)
        if not same_size:
            self.beginResetModel()
        self.headings, self.rows, self.summary = headings, rows, summary
        keys = [
            usual[place] if not column else -math.inf if math.isnan(row[column]) else row[column]
            for place, row in enumerate(rows)
        ]
        self.places = sorted(range(len(rows)), key=keys.__getitem__, reverse=falling)
        if same_size:
            self.dataChanged.emit(self.index(0, 0), self.index(self.rowCount() - 1, len(headings) - 1))
        else:
            self.endResetModel()

    def row(self, number: int) -> tuple[Any, ...]:
        return self.rows[self.places[number]] if number < len(self.rows) else self.summary[0]

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._sorted_by = max(column, 0), order == Qt.SortOrder.DescendingOrder
        self.show_rows(self.headings, self.rows, self.summary)

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows) + len(self.summary)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        title, meaning, _ = self.headings[section]
        found = {Role.DisplayRole: title, Role.ToolTipRole: plain_tip(meaning), Role.TextAlignmentRole: _side(section)}
        return found.get(role)  # type: ignore[call-overload]

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role == Role.DisplayRole:
            return self.headings[index.column()][2](self.row(index.row())[index.column()])
        if role == Role.FontRole and index.row() >= len(self.rows):
            font = QFont()
            font.setBold(True)
            return font
        return _side(index.column()) if role == Role.TextAlignmentRole else None


class FiguresPane(Pane):
    """`row_chosen` carries the number of a class or of a value."""

    row_chosen = Signal(int)

    def __init__(self, name: str = "Figures") -> None:
        self.model = model = FiguresModel()
        self.table = table = plain_table(model, name)
        super().__init__(name, table)
        self._hint = LiveLabel(colour="muted")
        self.add_control(self._hint, 1)
        table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        table.setAlternatingRowColors(True)
        table.sortByColumn(0, Qt.SortOrder.AscendingOrder)
        table.setSortingEnabled(True)
        table.horizontalHeader().sortIndicatorChanged.connect(table.clearSelection)
        table.selectionModel().selectionChanged.connect(self._choose)
        table.clicked.connect(self._choose)

    def show_judged(self, judged: Judged) -> None:
        results = judged.results
        if isinstance(results, ClassResults):
            columns = (each.tolist() for each in (results.support, results.precision, results.recall, results.f1))
            rows = list(zip(results.classes, *columns, strict=True))
            hint = "Precision: how often this answer is right. Recall: how much of the class is found."
            self.show_rows(_FOR_CLASSES, rows, [("Mean", len(results), *results.means)], hint)
        else:
            name, size = judged.question.subject, len(results.by_value)
            names = [*value_names(name, size), "All values"]
            errors = zip(names, (*results.by_value, results.overall), strict=True)
            rows = [(name, each.rmse, each.mae, each.bias, each.r2) for name, each in errors]
            hint = "Errors are in the target's own units. Point at a heading for its meaning."
            self.show_rows(_FOR_VALUES, rows[:-1], [] if size == 1 else rows[-1:], hint)

    def show_rows(
        self, headings: tuple[Heading, ...], rows: list[tuple[Any, ...]], summary: list[tuple[Any, ...]], hint: str
    ) -> None:
        self.model.show_rows(headings, rows, summary)
        self._hint.set_text(hint)
        self.show_body()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() * 3 // 2)

    def picture(self) -> QImage:
        return whole_picture(self.table, self.table)

    def numbers(self) -> Rows:
        rows = map(self.model.row, range(self.model.rowCount()))
        blanked = [[name, *(None if math.isnan(each) else each for each in figures)] for name, *figures in rows]
        return [[title for title, _, _ in self.model.headings], *blanked]

    def _choose(self) -> None:
        chosen: list[QModelIndex] = self.table.selectionModel().selectedRows()
        if chosen and chosen[0].row() < len(self.model.places):
            self.row_chosen.emit(self.model.places[chosen[0].row()])


def _side(column: int) -> Qt.AlignmentFlag:
    return (Qt.AlignmentFlag.AlignHCenter if column else Qt.AlignmentFlag.AlignLeft) | Qt.AlignmentFlag.AlignVCenter
