"""The Data page, which shows a data set and asks for changes to it by its signals."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QSplitter, QTabWidget, QWidget

from layerloom.core.data.dataset import DataProblem, DataRecipe, Dataset
from layerloom.widgets.data.audit import Audit, ClassCounts
from layerloom.widgets.data.browser import Rows, Thumbnails
from layerloom.widgets.data.choices import Choices
from layerloom.widgets.data.columns import Columns
from layerloom.widgets.data.controls import Picker, Strip, button, scrolling
from layerloom.widgets.data.next_step import NextStep
from layerloom.widgets.data.preview import Job, Preview
from layerloom.widgets.data.roster import Roster
from layerloom.widgets.data.sources import Sources
from layerloom.widgets.data.state import DataState, guessed_target, labels_from_folders, lack_of_labels
from layerloom.widgets.editable import Editable
from layerloom.widgets.inspector.page import Column
from layerloom.widgets.text import plain_label

INVITATION = """Drop your data anywhere on this window:

a folder that holds a folder of pictures or sounds for each class,
a folder of pictures with boxes round their objects (VOC, YOLO, COCO and others),
a spreadsheet or a CSV file,
a folder of pictures and a spreadsheet that names them, together or one after the other,
or NumPy arrays.

Your files are only read, and never changed."""


class DataPage(Column):
    """`recipe_wanted` carries a changed recipe, and words for the undo menu."""

    recipe_wanted = Signal(object, str)

    def __init__(self, document: Editable, job: Job) -> None:
        super().__init__(margin=10)
        self._document = document
        self._recipe: DataRecipe | None = None
        self._roster: Roster | None = None
        self._shown: object = None
        self.sources, self.next_step = Sources(), NextStep(document)
        self.thumbnails, self.rows, self.columns = Thumbnails(), Rows(), Columns()
        self.preview = Preview(document, job)
        self.audit, self.counts, self.choices = Audit(), ClassCounts(), Choices()
        self.invitation = plain_label(INVITATION, "muted")
        self.invitation.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.tabs = QTabWidget()
        self.body = self._lay_out_body()
        self.guess_button = button("Choose another", "Lists the columns that could be predicted.")
        self.agree_button = button("That's right", "Keeps these columns' roles, also if others are added to the table.")
        self.guess = Strip("advice", self.guess_button, self.agree_button)
        self.labels_button, self.sheet_button = (
            button("Choose the spreadsheet…", "Joins it to the files, by name.", "file-table-outline") for _ in range(2)
        )
        self.predict_button = button("Just predict for them…", "Goes back to the last data, and answers for these.")
        self.unlabelled = Strip("advice", self.predict_button, self.labels_button)
        self.from_folders = Strip("muted", self.sheet_button)
        self.add(self.sources)
        for widget in (self.body, self.invitation):
            self.column.addWidget(widget, 1)
        self.add(self.guess, self.unlabelled, self.from_folders, self.next_step)
        self.next_step.setContentsMargins(0, 4, 0, 0)
        self.tabs.currentChanged.connect(self._fill_tab)
        self.choices.changed.connect(self.recipe_wanted)
        self.columns.changed.connect(self._change_column)
        self.audit.chosen.connect(self.show_problem)
        self.counts.chosen.connect(self._show_class)
        self.guess_button.clicked.connect(self._offer_targets)
        self.agree_button.clicked.connect(self._keep_guesses)

    def refresh(self, state: DataState, template: str | None) -> None:
        data = None if state.draft else self._document.dataset
        self._recipe = state.draft or self._document.project.data
        if state.loading:
            self._shown = None
        elif (data, state) != self._shown:
            self._shown = data, state
            self._show_data(data, state)
        # Data stays in view while it is read again with another choice, but not while other data is read.
        is_replaced = state.loading not in ("", self._recipe and self._recipe.source)
        in_view = not is_replaced and bool(state.draft or (self._roster and self._roster.data is data))
        self.sources.show_data(self._document.project.data, data if in_view else None, state)
        self.next_step.refresh(template)
        self.next_step.setVisible(in_view and data is not None)
        self.guess.say(guessed_target(data) if in_view and data else "")
        self.unlabelled.say(lack_of_labels(data) if in_view and data else "")
        self.from_folders.say(labels_from_folders(data) if in_view and data else "")
        self.body.setVisible(in_view)
        self.invitation.setVisible(not in_view)
        self.invitation.setText("" if state.loading else INVITATION)
        # A choice made now would be made to the recipe that is about to be replaced.
        for widget in (self.choices, self.columns, self.guess, self.next_step):
            widget.setEnabled(not state.loading)
        if in_view:
            self._fill_tab()

    def show_problem(self, problem: DataProblem) -> None:
        if problem.files and self._has(self.thumbnails) and not (problem.skipped and problem.lines):
            self.tabs.setCurrentWidget(self.thumbnails)
            self.thumbnails.show_problem(problem)
        elif problem.lines and self._has(self.columns):
            self.tabs.setCurrentWidget(self.rows)
            self.rows.show_problem(problem)
        elif problem.column and self._has(self.columns):
            self.tabs.setCurrentWidget(self.columns)
            self.columns.select(problem.column)
        self._point_at(problem.setting)

    def _lay_out_body(self) -> QWidget:
        line = self.fontMetrics().height()
        self.tabs.setAccessibleName("Views of the data")
        self.tabs.setDocumentMode(True)
        titles = ("Samples", "Rows", "Columns", "What the network sees")
        for tab, title in zip((self.thumbnails, self.rows, self.columns, self.preview), titles, strict=True):
            tab.setContentsMargins(0, 6, 0, 6)
            tab.setMinimumHeight(4 * line)
            self.tabs.addTab(tab, title)
        self._splitter = QSplitter(Qt.Orientation.Vertical)
        self._splitter.setChildrenCollapsible(False)
        self._splitter.addWidget(self.tabs)
        self._splitter.addWidget(self.audit)
        self._splitter.setStretchFactor(0, 1)
        self.audit.setContentsMargins(0, 6, 0, 0)
        side = Column()
        side.add(self.counts, self.choices)
        side.column.addStretch()
        self._side = scrolling(side)
        self._side.setFixedWidth(18 * line)
        body = QWidget()
        row = QHBoxLayout(body)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(10)
        row.addWidget(self._splitter, 1)
        row.addWidget(self._side)
        return body

    def _show_data(self, data: Dataset | None, state: DataState) -> None:
        earlier = self._roster.data if self._roster else None
        table = data.table if data else state.table
        if data is None:
            self._roster = None
            self.counts.hide()
        elif data is not earlier:
            self._roster = Roster(data)
            self.counts.show_roster(self._roster)
            self.audit.show_data(data)
            lines = min(3 + 2 * self.audit.list.count(), 12)
            self._splitter.setSizes([self.height(), lines * self.fontMetrics().height()])
        self.audit.setVisible(data is not None)
        if table is not None:
            self.columns.show_table(table)
        if recipe := self._recipe:
            self.choices.show_recipe(recipe, data, table)
        pictured = data is not None and len(data.schema.inputs[0].shape) > 1
        offered = [pictured, data is not None and (table is not None or not pictured), table is not None, bool(data)]
        same_source = bool(earlier and earlier.recipe and recipe and earlier.recipe.source == recipe.source)
        wanted = self.tabs.currentIndex()
        self.tabs.blockSignals(True)
        for place, shown in enumerate(offered):
            # A call that changes nothing makes Qt forget that the tabs need laying out.
            if self.tabs.isTabVisible(place) != shown:
                self.tabs.setTabVisible(place, shown)
        if any(offered):
            self.tabs.setCurrentIndex(wanted if same_source and offered[wanted] else offered.index(True))
        self.tabs.blockSignals(False)
        self.tabs.setVisible(any(offered))
        self._point_at(state.setting)

    def _fill_tab(self) -> None:
        tab = self.tabs.currentWidget()
        if isinstance(tab, Thumbnails | Rows) and self._roster:
            tab.show_roster(self._roster)
        elif tab is self.preview and self._roster:
            self.preview.refresh()

    def _has(self, tab: QWidget) -> bool:
        return self.tabs.isTabVisible(self.tabs.indexOf(tab))

    def _show_class(self, class_place: int, split_place: int) -> None:
        on_rows = self.tabs.currentWidget() is self.rows or not self._has(self.thumbnails)
        browser = self.rows if on_rows else self.thumbnails
        self.tabs.setCurrentWidget(browser)
        browser.show_class(class_place, split_place)

    def _point_at(self, setting: str | None) -> None:
        if (editor := self.choices.editors.get(setting or "")) and not editor.isHidden():
            editor.setFocus()
            self._side.ensureWidgetVisible(editor)

    def _offer_targets(self) -> None:
        self._point_at("target")
        if isinstance(picker := self.choices.editors["target"], Picker):
            picker.showPopup()

    def _keep_guesses(self) -> None:
        if self._recipe and (data := self._document.dataset) and (table := data.schema.table):
            kept = replace(self._recipe, target=table.target, group=self._recipe.group or table.group)
            self.recipe_wanted.emit(kept, "confirm the target")

    def _change_column(self, name: str, field: str, value: Any) -> None:
        if self._recipe:
            label = f"change a column's {'type' if field == 'kind' else field}"
            self.recipe_wanted.emit(self._recipe.with_column(name, **{field: value}), label)
