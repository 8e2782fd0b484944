"""Keeps the Sweeps panel up to date, and works its buttons but for those that start a sweep."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QPoint, QRect

from layerloom.app.window.dialogs import CANCEL, Role
from layerloom.app.window.sweeps.adopter import Adopter
from layerloom.app.window.sweeps.controls import SweepControls
from layerloom.app.window.views.saving import save_view
from layerloom.core.data.dataset import Dataset
from layerloom.core.runs.reading import TrialMark
from layerloom.core.sweeps.store import SweepEntry, delete_sweep
from layerloom.core.sweeps.wording import csv_rows, tally
from layerloom.widgets.explaining.while_shown import WhileShown
from layerloom.widgets.sweeps.panel import SweepsPanel

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow

_FIRST_PASS = "Only the first epoch is slow, and it is {:.0%} done."


class SweepPresenter(QObject):
    def __init__(self, window: "MainWindow", controls: SweepControls, parent: QObject) -> None:
        super().__init__(parent)
        self._window, self._controls, self._library = window, controls, window.training.library
        self.adopter = Adopter(window, self)
        self.panel = panel = SweepsPanel()
        for signal, slot in (
            (controls.planned, self._follow),
            (panel.stop.clicked, controls.stop),
            (panel.adopt.clicked, self._adopt),
            (panel.save.clicked, self._save),
            (panel.delete.clicked, self._delete),
            (panel.picked, self._show_run),
        ):
            signal.connect(slot)
        changes = controls.changed, self._library.changed, panel.chooser.chosen, window.inspector.marks.changed
        self._showing = WhileShown(panel, self._refresh, *changes, window.document.dataset_changed)

    @property
    def entries(self) -> list[SweepEntry]:
        """On disk, the one under way may be behind, or not yet listed."""
        entries, job = list(self._library.sweeps), self._controls.job
        if job and job.sweeper:
            live = SweepEntry(job.sweeper.sweep, job.sweeper.record, is_busy=True)
            others = [entry if entry.key != live.key else live for entry in entries]
            return others if live in others else [live, *entries]
        return entries

    @property
    def shown(self) -> SweepEntry | None:
        entries = self.entries
        return next((entry for entry in entries if entry.key == self.panel.chooser.value), next(iter(entries), None))

    def _follow(self, key: str) -> None:
        self.panel.chooser.choose(key)

    def _refresh(self) -> None:
        panel, controls, document = self.panel, self._controls, self._window.document
        panel.chooser.offer([(entry.name, entry.key) for entry in self.entries])
        entry, job = self.shown, controls.job
        is_live = entry is not None and controls.record is not None and entry.key == controls.record.id
        if job and not job.sweeper:
            panel.show_sweep(None, "Getting ready…")
        elif entry is None or entry.record is None:
            panel.show_sweep(None, entry.problem if entry else "")
        elif job and job.sweeper and is_live:
            first = job.sweeper.first_pass
            done = f"{tally(entry.record)} done." if first is None else _FIRST_PASS.format(first)
            panel.show_sweep(entry.record, f"{self._doing()} {done}", job.sweeper.under_way)
        else:
            state = "Running elsewhere:" if entry.is_busy else "Finished:" if entry.record.finished else "Stopped after"
            panel.show_sweep(entry.record, f"{state} {tally(entry.record)}.")
        marked = len(self._window.inspector.marks.ranges(document.project))
        panel.sweep.setText(f"Sweep ({marked})…" if marked else "Sweep…")
        panel.folds.setSuffix(f" {fold_words(document.dataset)}")
        for widget in (panel.cross_validate, panel.folds, panel.sweep):
            widget.setEnabled(not controls.is_running)
        panel.stop.setVisible(controls.is_running)
        panel.stop.setEnabled(not (job and job.stop.is_set()))
        panel.resume.setVisible(not controls.is_running and entry is not None and entry.can_resume)
        for control in (panel.chooser, panel.save, panel.delete):
            control.setVisible(entry is not None)
        panel.save.setEnabled(entry is not None and entry.record is not None)
        panel.delete.setEnabled(entry is not None and not entry.is_busy)

    def _doing(self) -> str:
        job = self._controls.job
        assert job is not None and job.sweeper is not None
        if job.stop.is_set():
            return "Stopping…"
        if job.awaits_engine:
            return "Waiting for the engine…"
        if job.sweeper.is_waiting:
            return f"Waiting for {job.site.title}…"
        return "Running…" if job.site.is_local else f"Running on {job.site.title}…"

    def _show_run(self) -> None:
        if (entry := self.shown) and entry.record and (number := self.panel.table.selected):
            record = entry.record
            mark = (
                TrialMark(record.id, number, record.fold_numbers[0])
                if record.ranges
                else TrialMark(record.id, 1, number)
            )
            for run in (run for run in self._library.entries if run.trial == mark):
                self._window.runs.browser.show(run)

    def _adopt(self) -> None:
        if (entry := self.shown) and entry.record and (trial := self.panel.trial):
            self.adopter.adopt(entry.record, trial)

    def _save(self) -> None:
        if (entry := self.shown) and entry.record:
            plot = self.panel.plot
            picture = self.panel.grab(QRect(plot.mapTo(self.panel, QPoint()), plot.size())).toImage()
            save_view(self._window.dialogs, self, entry.name, image=picture, rows=csv_rows(entry.record))

    def _delete(self) -> None:
        if (entry := self.shown) is None:
            return
        explanation = "Its scores and its runs go for good. The project's own settings and weights are not touched."
        answers = {"Delete": Role.DestructiveRole, CANCEL: Role.RejectRole}
        if self._window.dialogs.ask(f"Delete “{entry.name}”?", explanation, answers) != CANCEL:
            self._window.runs.browser.let_go(
                [run for run in self._library.entries if run.trial and run.trial.sweep == entry.key]
            )
            self._library.errands.run(partial(delete_sweep, entry, self._library.folders))
            self._library.refresh()


def fold_words(data: Dataset | None) -> str:
    """What folds of this data are called."""
    if data and data.train.origins.groups is not None:
        return "grouped folds"
    return "folds in time" if data and data.train.origins.times is not None else "folds"
