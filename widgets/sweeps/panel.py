"""The panel from which sweeps are started, followed and adopted."""

from collections.abc import Mapping

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QLabel, QPushButton, QSpinBox, QSplitter, QVBoxLayout, QWidget

from layerloom.core.sweeps.record import MOST_FOLDS, SweepRecord, Trial
from layerloom.core.sweeps.wording import score_text, values_text, verdict
from layerloom.widgets.buttons import quiet_button, tool_button
from layerloom.widgets.card import Card
from layerloom.widgets.data.controls import button
from layerloom.widgets.results.pane import Chooser
from layerloom.widgets.sweeps.plot import SweepPlot
from layerloom.widgets.sweeps.table import TrialsTable
from layerloom.widgets.text import plain_label, plain_tip
from layerloom.widgets.views.labels import LiveLabel

USUAL_FOLDS = 5
FINAL_MODEL = "Train the final model"
FINAL_MODEL_TIP = "The folds' networks only measure the method. This trains the one that the project keeps."
EMPTY = (
    "Cross-validate trains on several splits of the data, to show how far the score can be trusted.\n\n"
    "A sweep tries many settings and finds the best. Click ↔ beside any setting on the right to give it a range, "
    "then press Sweep."
)
_BOX_FIGURES = ("map50", "recall50")


class SweepsPanel(Card):
    """`picked` says that another trial or fold was selected."""

    picked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._record: SweepRecord | None = None
        self._under_way: Mapping[tuple[int, int], float] = {}
        self._status = ""
        self.cross_validate = tool_button(
            "Cross-validate", "Train once for each fold, and give the score's mean and spread", "view-column-outline"
        )
        self.folds = QSpinBox(minimum=2, maximum=MOST_FOLDS, value=USUAL_FOLDS)
        self.folds.setAccessibleName("Number of folds")
        self.sweep = tool_button("Sweep…", "Try many settings, and find the best", "arrow-left-right")
        self.stop = tool_button("Stop", "Stop the sweep. It can be resumed", "stop")
        self.resume = tool_button("Resume", "Go on from where it stopped", "play-outline")
        self.chooser = Chooser("Sweep to show", letters=15)
        self.save = quiet_button("Save the table as CSV, or the plot as a picture", "tray-arrow-down")
        self.delete = quiet_button("Delete this sweep and its runs", "delete-outline")
        self.verdict, self.notes = LiveLabel(bold=True), LiveLabel(lines=2, colour="muted", small=True)
        self.adopt = QPushButton("Adopt")
        self.adopt.setProperty("role", "primary")
        self.adopt.setToolTip(plain_tip("Give the project this trial's settings, and its weights if it has some."))
        self.answers = button("See the answers…", "Every fold's answers together: mistakes, recall and a CSV file.")
        self.final = button(FINAL_MODEL, FINAL_MODEL_TIP)
        self.final.setProperty("role", "primary")
        self.table, self.plot = TrialsTable(), SweepPlot()
        self.cost = Chooser("What the score is plotted against", letters=10)
        self.cost.offer([("Parameters", "parameters"), ("Operations", "operations")])
        self.legend = QLabel("◆ best for their")
        self.legend.setProperty("role", "muted")
        self.empty = plain_label(EMPTY, "muted")
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.body = QWidget()
        self._lay_out()
        self.table.picked.connect(self._show)
        self.table.picked.connect(self.picked)
        self.plot.picked.connect(self.table.select)
        self.cost.chosen.connect(self._show)

    @property
    def trial(self) -> Trial | None:
        """The selected one, or else the best."""
        if not (self._record and self._record.ranges):
            return None
        return self._record.trials[self.table.selected - 1] if self.table.selected else self._record.best

    def minimumSizeHint(self) -> QSize:
        return QSize(280, 140)

    def show_sweep(
        self, record: SweepRecord | None, status: str, under_way: Mapping[tuple[int, int], float] | None = None
    ) -> None:
        """With no record, `status` takes the panel's place."""
        self._record, self._status, self._under_way = record, status, under_way or {}
        self.body.setVisible(record is not None)
        self.empty.setVisible(record is None)
        self.empty.setText(status or EMPTY)
        self._show()

    def _show(self) -> None:
        if (record := self._record) is None:
            return
        self.table.show_sweep(record, self.cost.value, self._under_way)
        self.plot.show_sweep(record, self.cost.value, self.table.selected)
        trial, words = self.trial, verdict(record)
        status, is_measured = self._status * bool(words), bool(record.best and not record.ranges)
        if is_measured and record.figure:
            words = f"{record.figure.title} {score_text(record, record.trials[0])} in {record.folds} folds"
            status = "That is their mean and standard deviation."
        elif trial and trial.reason:
            words = f"Trial {trial.number} {'failed' if trial.state == 'failed' else 'was pruned'}. {trial.reason}"
        elif trial and trial != record.best:
            outcome = score_text(record, trial) if trial.state == "finished" else trial.state
            words = f"Trial {trial.number}: {outcome}, with {values_text(trial)}."
        self.verdict.set_text(words or self._status)
        self.notes.set_text(" ".join((status, *record.notes)).strip())
        self.answers.setVisible(is_measured and record.figure is not None and record.figure.key not in _BOX_FIGURES)
        self.final.setVisible(is_measured)
        for widget in (self.adopt, self.legend, self.cost):
            widget.setVisible(bool(record.ranges))
        self.adopt.setText(f"Adopt trial {trial.number}" if trial else "Adopt")
        self.adopt.setEnabled(trial is not None and trial.state in ("finished", "pruned"))

    def _lay_out(self) -> None:
        tools, headline, foot = QHBoxLayout(), QHBoxLayout(), QHBoxLayout()
        tools.setSpacing(2)
        widget: QWidget
        for widget in (self.cross_validate, self.folds, self.sweep, self.stop, self.resume):
            tools.addWidget(widget)
        tools.addStretch()
        for widget in (self.chooser, self.save, self.delete):
            tools.addWidget(widget)
        headline.addWidget(self.verdict, 1)
        for widget in (self.answers, self.final, self.adopt):
            headline.addWidget(widget)
        halves = QSplitter(childrenCollapsible=False, handleWidth=1)
        for widget, share in ((self.table, 3), (self.plot, 2)):
            halves.addWidget(widget)
            halves.setStretchFactor(halves.count() - 1, share)
        halves.setSizes([6300, 3700])
        foot.addWidget(self.notes, 1)
        foot.addWidget(self.legend)
        foot.addWidget(self.cost)
        body = QVBoxLayout(self.body)
        body.setContentsMargins(0, 0, 0, 0)
        body.setSpacing(2)
        body.addLayout(headline)
        body.addWidget(halves, 1)
        body.addLayout(foot)
        self.column.addLayout(tools)
        self.column.addWidget(self.empty, 1)
        self.column.addWidget(self.body, 1)
        self.body.hide()
