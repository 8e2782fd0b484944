"""The panes about all the samples that were judged, and the line that sums them up."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QLabel

from layerloom.core.results.classes import ClassResults
from layerloom.widgets.results.figures import FiguresPane
from layerloom.widgets.results.judged import Judged
from layerloom.widgets.results.matrix import MatrixPane
from layerloom.widgets.results.plots import ErrorsPane
from layerloom.widgets.results.sample_list import SampleList
from layerloom.widgets.results.wording import class_verdict, number_verdict
from layerloom.widgets.views.labels import LiveLabel


class Overview:
    """Its owner lays out the panes, and `line`. A click in the matrix or the figures chooses what the list shows."""

    def __init__(self) -> None:
        self.matrix, self.errors, self.figures, self.samples = MatrixPane(), ErrorsPane(), FiguresPane(), SampleList()
        self.headline, self.verdict = QLabel(), LiveLabel(colour="muted")
        self.headline.setTextFormat(Qt.TextFormat.PlainText)
        self.headline.setProperty("role", "heading")
        self.line = QHBoxLayout()
        self.line.setSpacing(10)
        self.line.addWidget(self.headline)
        self.line.addWidget(self.verdict, 1)
        self.matrix.cell_chosen.connect(self.samples.show_cell)
        self.samples.which.chosen.connect(self.matrix.table.clearSelection)
        self.figures.row_chosen.connect(self._choose_row)

    def show_verdict(self, headline: str, verdict: str) -> None:
        self.headline.setText(headline)
        self.verdict.set_text(verdict)

    def show_notice(self, text: str) -> None:
        self.samples.forget()
        for pane in (self.matrix, self.errors, self.figures):
            pane.show_notice(text)
        self.samples.show_notice("")
        self.show_verdict("", "")

    def show_judged(self, judged: Judged, where: str) -> None:
        results = judged.results
        if isinstance(results, ClassResults):
            self.matrix.show_results(results)
            headline, verdict = class_verdict(results)
        else:
            self.errors.show_results(judged, results)
            headline, verdict = number_verdict(results.errors(judged.value), len(results), judged.value_name)
        self.show_verdict(f"{where}: {headline}", verdict)
        self.figures.show_judged(judged)
        self.samples.show_judged(judged)

    def _choose_row(self, place: int) -> None:
        if (judged := self.samples.model.judged) and judged.question.classes:
            self.samples.show_cell(place, None)
        else:
            self.errors.value.setCurrentIndex(place)
