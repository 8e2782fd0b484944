"""What a cross-validation made of each sample: one confusion matrix or plot for all the folds, and its mistakes."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialogButtonBox, QSplitter, QWidget

from layerloom.app.window.views.saving import save_view
from layerloom.app.window.working_dialog import WorkingDialog
from layerloom.core.results.held_out import HeldOut
from layerloom.core.sweeps.store import SweepEntry
from layerloom.widgets.data.controls import button
from layerloom.widgets.results.judged import Judged
from layerloom.widgets.results.overview import Overview
from layerloom.widgets.results.pane import Pane
from layerloom.widgets.results.wording import group_verdict
from layerloom.widgets.sweeps.panel import FINAL_MODEL, FINAL_MODEL_TIP
from layerloom.widgets.text import plain_label, plain_tip

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow

_MEANING = (
    "Each sample was answered by the one fold's network that did not train on it. So this is what to expect on new "
    "samples like these, and the figure to report."
)
_SHARED_GROUPS = " An interval that counts samples is too narrow if those of one group are alike."


class AnswersDialog(WorkingDialog):
    """It is accepted if the user wants the final model trained. `find` works out the answers, on another thread."""

    def __init__(self, window: "MainWindow", entry: SweepEntry, find: Callable[[], HeldOut]) -> None:
        super().__init__(entry.name, FINAL_MODEL, window)
        self._window, self._name = window, f"{window.document.name} {entry.name.lower()}"
        self._notes = " ".join(entry.record.notes) if entry.record else ""
        self.held_out: HeldOut | None = None
        self.overview = overview = Overview()
        self.groups, self.meaning = plain_label(), plain_label(role="muted")
        self.groups.hide()
        self.save_button = button(
            "Save every answer…", "A CSV file with each sample's group, fold, truth and answer.", "tray-arrow-down"
        )
        self.save_button.setAutoDefault(False)
        self.buttons.addButton(self.save_button, QDialogButtonBox.ButtonRole.ResetRole)
        self.go_button.setToolTip(plain_tip(FINAL_MODEL_TIP))
        self.cancel_button.setText("Close")
        self.column.addLayout(overview.line)
        for widget in (self.groups, self.progress, self.failure, self._lay_out_panes(), self.meaning, self.buttons):
            self.column.addWidget(widget, isinstance(widget, QSplitter))
        self.resize(1020, 580)
        for pane in (overview.matrix, overview.errors, overview.figures, overview.samples):
            pane.save_wanted.connect(self._save_pane)
        overview.show_notice("The answers appear here.")
        overview.errors.picked.connect(overview.samples.mark)
        self.save_button.clicked.connect(self._save_answers)
        self.go_button.clicked.connect(self.accept)
        self.work("Reading the folds", find, self._show)

    def refresh(self) -> None:
        self.save_button.setEnabled(self.held_out is not None)

    def _lay_out_panes(self) -> QWidget:
        overview = self.overview
        left, halves = QSplitter(Qt.Orientation.Vertical), QSplitter()
        for pane in (overview.matrix, overview.errors, overview.figures):
            left.addWidget(pane)
        overview.errors.hide()
        halves.addWidget(left)
        halves.addWidget(overview.samples)
        for splitter, sizes in ((left, [6000, 6000, 3600]), (halves, [5400, 4600])):
            splitter.setChildrenCollapsible(False)
            splitter.setHandleWidth(2)
            splitter.setSizes(sizes)
        return halves

    def _show(self, held_out: HeldOut) -> None:
        self.held_out, has_classes = held_out, bool(held_out.question.classes)
        self.overview.matrix.setVisible(has_classes)
        self.overview.errors.setVisible(not has_classes)
        self.overview.show_judged(_judged(held_out), "All folds")
        if groups := held_out.by_group():
            table = held_out.network.schema.table
            self.groups.setText(group_verdict(groups, table.group if table else None))
            self.groups.show()
        caveat = _SHARED_GROUPS * (has_classes and held_out.group(0) is not None)
        self.meaning.setText(f"{_MEANING}{caveat}\n{self._notes}")

    def _save_pane(self, pane: Pane) -> None:
        name = f"{self._name} {pane.name.lower()}"
        save_view(self._window.dialogs, self._window, name, image=pane.picture(), rows=pane.numbers())

    def _save_answers(self) -> None:
        if self.held_out:
            save_view(self._window.dialogs, self._window, f"{self._name} answers", rows=_rows(self.held_out))


def _judged(held_out: HeldOut) -> Judged:
    return Judged(held_out.network, held_out.question, held_out.split, held_out.results)


def _rows(held_out: HeldOut) -> Iterator[list[object]]:
    """In the data's own order."""
    judged = _judged(held_out)
    yield ["sample", "group", "fold", *(heading.lower() for heading in judged.headings)]
    for index in held_out.split.rows.argsort().tolist():
        yield [judged.name(index), held_out.group(index), int(held_out.folds[index]), *judged.figures(index)]
