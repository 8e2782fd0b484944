"""A data set's samples as thumbnails or rows, narrowed down by class, by split or by the audit."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QHBoxLayout, QPushButton

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.tables.table import Table
from layerloom.core.results.columns import value_names
from layerloom.core.wording import counted
from layerloom.widgets.data.controls import Picker, button
from layerloom.widgets.data.grids import Cell, CellGrid, Tile, TileGrid
from layerloom.widgets.data.labelled import tile_shape, with_true_boxes
from layerloom.widgets.data.looks import Look
from layerloom.widgets.data.roster import NONE, Roster, answer, short_name
from layerloom.widgets.inspector.page import Column
from layerloom.widgets.text import plain_label

LEFT_OUT = "left out"


class _Browser(Column):
    def __init__(self, grid: CellGrid) -> None:
        super().__init__()
        self._roster: Roster | None = None
        self.class_filter, self.split_filter = Picker("Class to show"), Picker("Split to show")
        self.status = plain_label(role="muted")
        self.all_button = QPushButton("Show all")
        self.bar = QHBoxLayout()
        for widget in (self.class_filter, self.split_filter, self.all_button, self.status):
            self.bar.addWidget(widget, widget is self.status)
        self.column.addLayout(self.bar)
        self.column.addWidget(grid, 1)
        self.class_filter.picked.connect(self._filter)
        self.split_filter.picked.connect(self._filter)
        self.all_button.clicked.connect(lambda: self.show_class(NONE))

    def show_roster(self, roster: Roster) -> None:
        if roster is not self._roster:
            self._roster = roster
            self.class_filter.offer({NONE: "All classes", **dict(enumerate(roster.classes))}, NONE)
            self.split_filter.offer({NONE: "All splits", **dict(enumerate(roster.split_names))}, NONE)
            self._filter()

    def show_class(self, class_place: int, split_place: int = NONE) -> None:
        self.class_filter.show_value(class_place)
        self.split_filter.show_value(split_place)
        self._filter()

    def show_problem(self, problem: DataProblem) -> None:
        assert self._roster is not None
        self._say(f"{self._show_named(self._roster, problem)} that the audit names", filtering=False)

    def _filter(self) -> None:
        if roster := self._roster:
            self._say(self._show_matching(roster, self.class_filter.value, self.split_filter.value), filtering=True)

    def _say(self, status: str, *, filtering: bool) -> None:
        self.status.setText(status)
        self.class_filter.setVisible(filtering and self.class_filter.count() > 1)
        self.split_filter.setVisible(filtering)
        self.all_button.setVisible(not filtering)

    def _show_matching(self, roster: Roster, class_place: int, split_place: int) -> str:
        raise NotImplementedError

    def _show_named(self, roster: Roster, problem: DataProblem) -> str:
        raise NotImplementedError


class Thumbnails(_Browser):
    def __init__(self) -> None:
        self.grid = TileGrid("Samples")
        super().__init__(self.grid)
        self._file = ""
        self.folder_button = button("Open its folder", "Opens the folder of the selected file.", "folder-open-outline")
        self.bar.addWidget(self.folder_button)
        self.grid.picked.connect(self._pick)
        self.folder_button.clicked.connect(self._open_folder)

    def _show_matching(self, roster: Roster, class_place: int, split_place: int) -> str:
        places = roster.mixed[roster.matching(class_place, split_place)[roster.mixed]]
        self._show(roster, places, [], class_place)
        return counted(len(places), "sample")

    def _show_named(self, roster: Roster, problem: DataProblem) -> str:
        found = roster.with_files(problem.files)
        places = np.array([place for places in found.values() for place in places], np.intp)
        self._show(roster, places, [file for file, places in found.items() if not places])
        return counted(len(found), "file")

    def _show(self, roster: Roster, places: Array, unusable: list[str], class_place: int = NONE) -> None:
        data, part = roster.data, roster.data.schema.inputs[0]
        look = Look.of(part, data.train.inputs[part.name], data.train.rows)

        def tile(number: int, side: int) -> Tile:
            if number >= len(places):
                file = unusable[number - len(places)]
                return Tile(None, LEFT_OUT, Path(file).name, file)
            split, row = roster.sample(places[number])
            badge = "" if split is data.train else roster.split_names[roster.split_of[places[number]]]
            image = look.image(split.inputs[part.name][row], side)
            if data.schema.boxes:
                boxes, ignored = split.targets[data.schema.targets[0].name], split.origins.ignored
                image = with_true_boxes(
                    image, data.schema, boxes[row], None if ignored is None else ignored[row], class_place
                )
            return Tile(image, answer(data, split, row), short_name(split, row), split.origins.label(row), badge)

        self.grid.shape = tile_shape(data.schema)
        self.grid.show_tiles(len(places) + len(unusable), tile)
        self.folder_button.hide()

    def _pick(self, place: int) -> None:
        self._file = self.grid.tile(place).tip
        self.folder_button.setVisible(Path(self._file).is_absolute())

    def _open_folder(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(Path(self._file).parent)))


class Rows(_Browser):
    """A table's rows as the file has them, under a spreadsheet's row numbers; or else an array's."""

    def __init__(self) -> None:
        self.grid = CellGrid("Rows")
        super().__init__(self.grid)

    def _show_matching(self, roster: Roster, class_place: int, split_place: int) -> str:
        matching = roster.matching(class_place, split_place)
        if (table := roster.data.table) is None:
            self._show_array(roster, np.flatnonzero(matching))
            return counted(int(matching.sum()), "sample")
        everything = class_place == split_place == NONE
        rows = np.arange(len(table)) if everything else np.sort(roster.table_rows[matching])
        self._show_table(roster, table, rows)
        return counted(len(rows), "row")

    def _show_named(self, roster: Roster, problem: DataProblem) -> str:
        table = roster.data.table
        assert table is not None
        rows = np.flatnonzero(np.isin(table.lines, problem.lines))
        self._show_table(roster, table, rows)
        if problem.column in (names := [column.name for column in table.columns]):
            self.grid.setCurrentIndex(self.grid.model().index(0, 1 + names.index(problem.column)))
        return counted(len(rows), "row")

    def _show_table(self, roster: Roster, table: Table, rows: Array) -> None:
        splits = np.full(len(table), NONE, np.int8)
        splits[roster.table_rows] = roster.split_of
        windowed = bool(roster.data.schema.table and roster.data.schema.table.window)

        def cell(number: int, place: int) -> Cell:
            row = int(rows[number])
            if place:
                column = table.columns[place - 1]
                colour = "muted" if column.role == "ignored" else "accent" if column.role == "target" else "text"
                return Cell(column.cells[row], colour, is_number=column.kind == "number")
            if splits[row] == NONE:
                return Cell("") if windowed else Cell(LEFT_OUT, "error")
            return Cell(roster.split_names[splits[row]], "muted")

        titles = ["starts a\nwindow in" if windowed else "in the\nsplit"]
        titles += [f"{column.name}\n({column.role})" for column in table.columns]
        self.grid.show_cells(titles, len(rows), cell, lambda number: str(table.lines[rows[number]]))
        self.grid.setColumnWidth(0, self.fontMetrics().horizontalAdvance("validation    "))

    def _show_array(self, roster: Roster, places: Array) -> None:
        data, part = roster.data, roster.data.schema.inputs[0]

        def cell(number: int, column: int) -> Cell:
            split, row = roster.sample(places[number])
            if column == 0:
                return Cell(roster.split_names[roster.split_of[places[number]]], "muted")
            if column == 1:
                return Cell(answer(data, split, row), "accent")
            return Cell(f"{split.inputs[part.name][row].ravel()[column - 2]:.6g}", is_number=True)

        titles = ["split", "target", *value_names(part.name, part.shape[0])]
        self.grid.show_cells(titles, len(places), cell, lambda number: str(roster.row_of[places[number]]))
