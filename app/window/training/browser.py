"""Works the table of runs: what it lists, which curves are overlaid, and which run the timeline shows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from layerloom.app.window.dialogs import CANCEL, Dialogs, Role
from layerloom.app.window.training.controls import TrainingControls
from layerloom.app.window.training.past_runs import PastRuns
from layerloom.app.window.training.run_rows import best_scores, last_scores, run_row
from layerloom.app.window.training.travel import ShownRun
from layerloom.core.runs.differences import ABSENT, Difference, differences
from layerloom.core.runs.folders import delete_run
from layerloom.core.runs.listing import RunEntry
from layerloom.core.training.steering import describe_steering
from layerloom.core.wording import counted
from layerloom.widgets.runs.curve_style import Overlay
from layerloom.widgets.runs.differences_dialog import DifferencesDialog
from layerloom.widgets.runs.history import History
from layerloom.widgets.runs.table import RunsTable

REFRESH_MS = 3000
_COLOURS = (2, 5, 6, 7, 0, 9, 8)  # of the theme's series, unlike those of training and validation


class RunBrowser(QObject):
    changed = Signal()

    def __init__(self, controls: TrainingControls, past: PastRuns, dialogs: Dialogs, parent: QObject) -> None:
        super().__init__(parent)
        self._controls, self._past, self._dialogs = controls, past, dialogs
        self._library, self._travel = controls.library, controls.travel
        self._ticked: dict[str, int] = {}
        self._histories: dict[str, tuple[int, History]] = {}
        self.table = table = RunsTable()
        self._timer = QTimer(self, interval=REFRESH_MS)
        self._soon = QTimer(self, singleShot=True, interval=0)  # a row is never remade while it is being clicked
        for signal, slot in (
            (self._library.changed, self._listed),
            (self._library.opened, self._show_newest),
            (controls.changed, self._run_changed),
            (self._timer.timeout, self._keep_fresh),
            (self._soon.timeout, self._listed),
            (table.shown, self._timer.start),
            (table.picked, self._picked),
            (table.ticked, self._tick),
            (table.renamed, self._rename),
            (table.resume.clicked, lambda: past.restore(self.selected[0], resume=True)),
            (table.restore.clicked, lambda: past.restore(self.selected[0])),
            (table.compare.clicked, self._compare),
            (table.delete.clicked, self._delete),
        ):
            signal.connect(slot)
        self._enable()

    @property
    def selected(self) -> list[RunEntry]:
        return [entry for entry in self._library.entries if entry.key in self.table.selected]

    @property
    def ticked(self) -> list[RunEntry]:
        return [entry for entry in self._library.entries if entry.key in self._ticked]

    @property
    def shown(self) -> RunEntry | None:
        return self._library.entry(self._travel.shown.record().id) if self._travel.shown else None

    def let_go(self, doomed: Sequence[RunEntry]) -> None:
        """Before they are deleted."""
        if self.shown in doomed and not self._controls.run:
            self._travel.show_run(None)
            self._controls.curves.notice.clear()

    def shutdown(self) -> None:
        self._timer.stop()
        self._soon.stop()

    def _keep_fresh(self) -> None:
        """Another process may add to the runs."""
        if not self.table.isVisible():
            self._timer.stop()
        elif not (self.table.visibleRegion().isEmpty() or self._library.errands.is_busy):
            self._library.refresh()

    def _run_changed(self) -> None:
        self.table.select(())
        self._show_overlays()
        self._enable()

    def _listed(self) -> None:
        entries = self._library.entries
        self._ticked = {entry.key: self._ticked[entry.key] for entry in self.ticked}
        self._histories = {key: held for key, held in self._histories.items() if key in self._ticked}
        sweeps = {entry.key: entry for entry in self._library.sweeps}
        owners = (sweeps.get(entry.trial.sweep) if entry.trial else None for entry in entries)
        self.table.show_rows(
            [
                run_row(self._as_it_is(entry), self._ticked.get(entry.key), sweep)
                for entry, sweep in zip(entries, owners, strict=True)
            ]
        )
        if self._travel.shown and self.shown and not self._controls.run:
            self._travel.shown.timeline.settle_in(self.shown.run.folder)  # it may have moved
        for entry in self.ticked:
            if entry.record and self._histories.get(entry.key, (None,))[0] != entry.record.step:
                self._histories[entry.key] = entry.record.step, self._histories.get(entry.key, (0, History()))[1]
                self._library.errands.run(partial(History.of_run, entry.run), partial(self._history_came, entry.key))
        self._show_overlays()
        self._enable()
        self.changed.emit()

    def _as_it_is(self, entry: RunEntry) -> RunEntry:
        """On disk, the run in progress is only as far as its checkpoint."""
        run = self._controls.run
        if run is None or entry.record is None or entry.key != run.recorder.record.id:
            return entry
        now = {"step": run.pace.step, "epochs": run.worker.epochs}
        return replace(entry, record=entry.record.model_copy(update=now))

    def _history_came(self, key: str, history: History) -> None:
        if key in self._histories:
            self._histories[key] = self._histories[key][0], history
            self._show_overlays()

    def _show_overlays(self) -> None:
        overlays = [
            Overlay(entry.name, self._ticked[entry.key], self._histories[entry.key][1])
            for entry in self.ticked
            if entry.key in self._histories and entry != self.shown
        ]
        if overlays or self._controls.curves.overlays:
            self._controls.curves.show_overlays(overlays)

    def _tick(self, key: str, ticked: bool) -> None:
        if not ticked:
            self._ticked.pop(key, None)
        elif key not in self._ticked:
            self._ticked[key] = min(_COLOURS, key=list(self._ticked.values()).count)
        self._soon.start()

    def _picked(self) -> None:
        self._enable()
        if len(self.selected) == 1:
            self.show(self.selected[0])

    def _show_newest(self) -> None:
        entry = next((each for each in self._library.entries if each.record and not (each.stray or each.trial)), None)
        if entry and entry.record and self._travel.shown is None:
            self.show(entry)
            if entry.state == "interrupted":
                text = f"{entry.name} was interrupted. It can go on from step {entry.record.step:,}."
                self._controls.curves.notice.say(text, "Resume", partial(self._past.restore, entry, resume=True))

    def show(self, entry: RunEntry) -> None:
        if entry.record and entry != self.shown and not self._controls.is_running:
            self._library.errands.run(partial(ShownRun.read, entry.run), self._came)

    def _came(self, shown: ShownRun) -> None:
        if self._library.entry(shown.record().id) and not self._controls.is_running:
            self._travel.show_run(shown)
            self._show_overlays()

    def _pair(self) -> list[RunEntry]:
        """Oldest first."""
        pairs = [each for each in (self.selected, self.ticked, self._library.entries) if len(each) == 2]
        return list(pairs[0])[::-1] if pairs and all(entry.record for entry in pairs[0]) else []

    def _enable(self) -> None:
        table, selected = self.table, self.selected
        one = selected[0] if len(selected) == 1 and selected[0].record else None
        table.resume.setEnabled(one is not None and one.can_resume and not self._controls.is_running)
        table.restore.setEnabled(one is not None and not self._controls.is_running)
        table.rename.setEnabled(one is not None)
        table.compare.setEnabled(bool(self._pair()))
        table.delete.setEnabled(bool(selected) and not any(entry.is_busy for entry in selected))

    def _rename(self, key: str, name: str) -> None:
        if entry := self._library.entry(key):
            self._library.errands.run(partial(entry.run.rename, name))
            self._library.refresh()

    def _delete(self) -> None:
        doomed = self.selected
        what = f"“{doomed[0].name}”" if len(doomed) == 1 else counted(len(doomed), "run")
        explanation = "Curves, checkpoint and timeline go for good. The project's own weights are not touched."
        if (
            self._dialogs.ask(f"Delete {what}?", explanation, {"Delete": Role.DestructiveRole, CANCEL: Role.RejectRole})
            != CANCEL
        ):
            self.let_go(doomed)
            for entry in doomed:
                self._library.errands.run(partial(delete_run, entry.run))
            self._library.refresh()

    def _compare(self) -> None:
        pair = self._pair()
        self._library.errands.run(partial(_differences, pair), partial(self._show_differences, pair))

    def _show_differences(self, pair: Sequence[RunEntry], found: Sequence[Difference]) -> None:
        results = [
            Difference("Result", "best", *map(best_scores, pair)),
            Difference("Result", "last", *map(last_scores, pair)),
            Difference("Result", "epochs trained", *(run_row(entry).cells[3] for entry in pair)),
        ]
        DifferencesDialog([entry.name for entry in pair], found, results, self.table.window()).show()


def _differences(pair: Sequence[RunEntry]) -> list[Difference]:
    projects, records = [entry.run.project() for entry in pair], [entry.run.record() for entry in pair]
    steering = [
        "; ".join(f"step {step:,}: {what}" for step, what in describe_steering(project, record.steering)) or ABSENT
        for project, record in zip(projects, records, strict=True)
    ]
    origins = [record.origin or "fresh weights" for record in records]
    more = Difference("Training", "steering", *steering), Difference("Training", "started from", *origins)
    return [*differences(*projects), *(each for each in more if each.first != each.second)]
