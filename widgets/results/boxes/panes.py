"""What the Results page holds for a detector: the sliders, over a view of all the pictures, a list, and one picture."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSplitter, QStackedWidget

from layerloom.core.data.dataset import Split
from layerloom.core.detection.detections import Detections
from layerloom.core.results.boxes import BoxResults
from layerloom.widgets.inspector.page import Column
from layerloom.widgets.results.boxes.own_pane import INVITATION, OwnPane
from layerloom.widgets.results.boxes.picture_pane import PicturePane
from layerloom.widgets.results.boxes.plots import CountsPane, CurvesPane
from layerloom.widgets.results.boxes.sliders import Sliders
from layerloom.widgets.results.boxes.tables import ClassTable, PictureTable


class BoxPanes(Column):
    """`picked` carries a picture's place in its split. `only` is the class that is picked out, if one is."""

    picked = Signal(int)
    wishes_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.results: BoxResults | None = None
        self.only: int | None = None
        self.sliders, self.picture = Sliders(), PicturePane()
        self.scores, self.own = ClassTable("Scores"), OwnPane()
        self.curves, self.counts = CurvesPane("Curves"), CountsPane("Counts against true")
        self.pictures, self.own_pictures = PictureTable("Pictures"), PictureTable("Counts in your pictures")
        self._left, self._middle = QStackedWidget(), QStackedWidget()
        for pane in (self.scores, self.curves, self.counts, self.own):
            self._left.addWidget(pane)
        for table in (self.pictures, self.own_pictures):
            self._middle.addWidget(table)
            table.row_chosen.connect(self.picked)
        splitter = QSplitter(childrenCollapsible=False, handleWidth=2)
        for widget in (self._left, self._middle, self.picture):
            splitter.addWidget(widget)
        splitter.setSizes([4000, 2850, 3150])
        self.column.setSpacing(3)
        self.add(self.sliders)
        self.column.addWidget(splitter, 1)
        self.show_no_detections(INVITATION)
        self.counts.plot.picked.connect(self.picked)
        self.picture.showing.chosen.connect(self.wishes_changed)
        for chosen in (self.scores.row_chosen, self.own.row_chosen, self.curves.plot.picked):
            chosen.connect(self.pick_class)

    @property
    def table(self) -> PictureTable:
        """The list that is in sight."""
        return self.own_pictures if self._left.currentWidget() is self.own else self.pictures

    def show_tab(self, tab: int) -> None:
        self._left.setCurrentIndex(tab)
        self._middle.setCurrentWidget(self.table)

    def show_notice(self, text: str) -> None:
        """Why there are no results for the data."""
        self.results = None
        for pane in (self.scores, self.curves, self.counts):
            pane.show_notice(text)
        self.pictures.show_notice("")
        self.sliders.offer_best(None)

    def show_results(self, results: BoxResults) -> None:
        self.results = results
        self.scores.show_results(results)
        self.curves.show_results(results)
        self.only = self.only if self.only in range(len(results.classes)) else None
        self._show_class()

    def show_no_detections(self, reason: str) -> None:
        self.own.show_nothing(reason)
        self.own_pictures.show_notice("The counts of each picture appear here.")

    def show_detections(self, split: Split, detections: Detections) -> None:
        self.own.show_detections(detections)
        self.own.show_problems(detections.problems)
        for button in (self.own.export, self.own.clear):
            button.setEnabled(True)
        self.own_pictures.show_detections(split, detections)

    def mark(self, index: int | None) -> None:
        self.table.mark(index)
        if self.table is self.pictures:
            self.counts.plot.mark(index)

    def pick_class(self, place: int) -> None:
        """Any number below 0 stands for all."""
        self.only = None if place < 0 else place
        self._show_class()
        self.wishes_changed.emit()

    def _show_class(self) -> None:
        for table in (self.scores, self.own):
            table.mark(self.only)
        self.curves.plot.mark(self.only)
        if self.results:
            self.pictures.show_results(self.results, self.only)
            self.counts.show_results(self.results, self.only)
