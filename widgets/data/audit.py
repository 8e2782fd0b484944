"""What the audit found, and how many samples each class has."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QListWidget, QListWidgetItem, QStyledItemDelegate, QStyleOptionViewItem

from layerloom.core.data.dataset import DataProblem, Dataset
from layerloom.core.wording import counted
from layerloom.widgets.data.box_painter import box_colours
from layerloom.widgets.data.grids import Cell, CellGrid
from layerloom.widgets.data.roster import NONE, Roster
from layerloom.widgets.data.state import without_folders
from layerloom.widgets.inspector.page import Column
from layerloom.widgets.text import plain_label, plain_tip
from layerloom.widgets.theme import icon

_MOST_LISTED = 300
_LONGEST_PART = 300
_MOST_CLASSES_SHOWN = 10


class _Wrapped(QStyledItemDelegate):
    """Qt measures a line for more width than it paints it in, and then cuts off its last word."""

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        view = self.parent()
        assert isinstance(view, QListWidget)
        width = view.width() - view.iconSize().width() - 3 * view.fontMetrics().height()
        text = view.fontMetrics().boundingRect(0, 0, max(1, width), 0, Qt.TextFlag.TextWordWrap, index.data())
        return QSize(width, max(text.height(), view.iconSize().height()) + 2)


class Audit(Column):
    """`chosen` carries the problem whose files, rows or column the user wants to see."""

    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.problems: list[DataProblem] = []
        self.heading = plain_label(role="heading")
        self.list = QListWidget()
        self.list.setAccessibleName("Audit")
        self.list.setWordWrap(True)
        self.list.setItemDelegate(_Wrapped(self.list))
        self.list.setIconSize(QSize(16, 16))
        self.list.setSpacing(2)
        self.list.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.list.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setMinimumHeight(2 * self.fontMetrics().height())
        self.add(self.heading, self.list)
        self.list.clicked.connect(self._choose)
        self.list.activated.connect(self._choose)

    def show_data(self, data: Dataset) -> None:
        self.problems = sorted(data.problems, key=lambda problem: not problem.skipped)[:_MOST_LISTED]
        found = f"{counted(len(data.problems), 'thing')} to check. Click one to see what it concerns."
        self.heading.setText(f"Audit: {found if data.problems else 'nothing wrong was found.'}")
        self.list.clear()
        for problem in self.problems:
            look = ("close-circle-outline", "error") if problem.skipped else ("alert-outline", "advice")
            self._add([problem.where, problem.message], data, *look)
        if more := len(data.problems) - len(self.problems):
            self._add([f"And {more:,} more. The command “layerloom data” lists them all."], data, "dots-horizontal")
        for note in data.notes:
            self._add([note], data, "information-outline")
        self.list.scrollToTop()

    def _add(self, parts: Sequence[str], data: Dataset, icon_name: str, colour: str = "muted") -> None:
        """Each part is cut by itself, so that a long list of files never hides what is wrong with them."""
        texts = (without_folders(part, data.recipe) for part in parts)
        short = ": ".join(text if len(text) <= _LONGEST_PART else f"{text[:_LONGEST_PART]}…" for text in texts)
        item = QListWidgetItem(icon(f"mdi6.{icon_name}", colour), short, self.list)
        item.setToolTip(plain_tip(": ".join(part[: 10 * _LONGEST_PART] for part in parts)))

    def _choose(self, index: QModelIndex) -> None:
        if index.row() < len(self.problems):
            self.chosen.emit(self.problems[index.row()])


class ClassCounts(CellGrid):
    """`chosen` carries the places of a class and of a split."""

    chosen = Signal(int, int)

    def __init__(self) -> None:
        super().__init__("Samples in each class")
        self.setShowGrid(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.clicked.connect(self._choose)
        self.activated.connect(self._choose)

    def show_roster(self, roster: Roster) -> None:
        self.setVisible(bool(roster.classes))
        if not roster.classes:
            return
        counts, has_boxes = roster.counts(), roster.box_counts is not None
        colours = box_colours(len(counts)) if has_boxes else [""] * len(counts)
        self.setAccessibleName(f"{'Boxes' if has_boxes else 'Samples'} in each class")

        def cell(row: int, column: int) -> Cell:
            if column == 0:
                return Cell(roster.classes[row], swatch=colours[row])
            number = counts[row, column - 1]
            return Cell(f"{number:,}", "text" if number else "error", "Click to see them.", is_number=True)

        self.show_cells(["boxes of" if has_boxes else "class", *roster.split_names], len(counts), cell)
        header = self.horizontalHeader()
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        rows = min(len(counts), _MOST_CLASSES_SHOWN) * self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(header.sizeHint().height() + rows + 2 * self.frameWidth())

    def _choose(self, index: QModelIndex) -> None:
        self.chosen.emit(index.row(), index.column() - 1 if index.column() else NONE)
