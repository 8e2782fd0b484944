"""Compares the open project's weights with those of a file."""

from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QPushButton, QVBoxLayout, QWidget

from layerloom.app.window.background import BackgroundJob
from layerloom.app.window.training.wording import explain
from layerloom.core.comparison import TOLERANCE, Comparison
from layerloom.core.formats.weights.sources import WEIGHT_SUFFIXES
from layerloom.core.model import Model, load
from layerloom.core.settings import Configurable, Setting
from layerloom.core.wording import counted
from layerloom.widgets.inspector.form import SettingsForm
from layerloom.widgets.result_table import ResultTable
from layerloom.widgets.text import plain_label
from layerloom.widgets.views.pictures.captions import format_number


@dataclass(frozen=True)
class _Closeness(Configurable):
    tolerance: Annotated[
        float, Setting("The most by which two numbers may differ and count as the same.", minimum=0)
    ] = TOLERANCE


class CompareDialog(QDialog):
    """Reads and compares in the background, and again whenever the tolerance changes."""

    def __init__(self, model: Model, path: Path, parent: QWidget) -> None:
        super().__init__(parent)
        self._model, self._path = model, path
        self._job = BackgroundJob(self)
        self.is_working = False
        self.setWindowTitle("Compare weights")
        self.status = plain_label(role="heading")
        self.form = SettingsForm(_Closeness())
        self.form.explain(True)
        untrained = ", ".join(model.untrained_layers)
        self.note = plain_label(f"Not trained yet, so compared as they would start: {untrained}.", "advice")
        self.table = ResultTable(
            ["Weight", "Largest difference", "Finding (the open project is the first)"], numeric=(1,)
        )
        self.button = QPushButton("Close", autoDefault=False)
        column = QVBoxLayout(self)
        for widget in (self.status, self.form, self.note, self.table):
            column.addWidget(widget)
        column.addWidget(self.button, alignment=Qt.AlignmentFlag.AlignRight)
        self.note.setVisible(bool(untrained))
        self.resize(760, 460)
        self.button.clicked.connect(self.accept)
        self.finished.connect(self._job.abandon)
        self.form.changed.connect(self._compare)
        self._compare(_Closeness())

    def _compare(self, closeness: _Closeness) -> None:
        self.form.show_settings(closeness)
        self.is_working = True
        self.status.setText(f"Comparing with “{self._path.name}”…")
        self.table.clear()
        self._job.start(partial(_compare, self._model, self._path, closeness.tolerance), self._show)

    def _show(self, outcome: Future[Comparison]) -> None:
        self.is_working = False
        try:
            comparison = outcome.result()
        except Exception as error:
            self.status.setText(f"“{self._path.name}” can't be compared. {explain(error)}")
            return
        for each in comparison.differences:
            largest = "" if each.largest is None else format_number(each.largest)
            self.table.add([each.name, largest, each.message], good=False)
        found = counted(len(comparison.differences), "difference")
        self.status.setText(
            f"The weights are the same as in “{self._path.name}”, within the tolerance."
            if comparison.same
            else f"The weights are not the same as in “{self._path.name}”: {found}."
        )


def _compare(model: Model, path: Path, tolerance: float) -> Comparison:
    return model.compare_weights(path if path.suffix.lower() in WEIGHT_SUFFIXES else load(path), tolerance)
