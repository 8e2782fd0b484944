"""Training from the window, with its curves, its runs and its timeline."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog, QMessageBox

from layerloom.app.window.dialogs import Role
from layerloom.app.window.features import Command, Feature, Panel
from layerloom.app.window.training.browser import RunBrowser
from layerloom.app.window.training.controls import TrainingControls
from layerloom.app.window.training.exports import figure_rows
from layerloom.app.window.training.past_runs import PastRuns
from layerloom.app.window.training.site_choice import SiteChoice
from layerloom.app.window.training.start import Start
from layerloom.app.window.training.strays import Strays
from layerloom.app.window.training.timeline import TimelineControls
from layerloom.app.window.training.wording import obstacle, remedy, rolled_back
from layerloom.app.window.views.saving import save_view
from layerloom.core.errors import LayerloomError
from layerloom.core.graph.problems import Problem
from layerloom.core.runs.listing import RunEntry
from layerloom.core.training.diagnosis import RolledBackError

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow

_PAGES = ("network", "results")
_RATE_DIALOG = "rate finder"
_STAY = "Stay paused"


class Training(Feature):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window, self._document, self._dialogs = window, window.document, window.dialogs
        self.controls = controls = TrainingControls(window.document, window.stage, self)
        self.past = PastRuns(window, controls, self)
        self.browser = RunBrowser(controls, self.past, window.dialogs, self)
        self.timeline = TimelineControls(window, controls, self.past, self.browser, self)
        self.strays = Strays(controls.library, self.past, window.dialogs, self)
        self.where = SiteChoice(controls, window)
        for signal, slot in (
            (controls.message, self.message),
            (self.where.message, self.message),
            (self.past.message, self.message),
            (self.timeline.message, self.message),
            (controls.refused, partial(self._dialogs.show_error, "Training can't start.")),
            (controls.blocked, self._show_problem),
            (controls.failed, partial(self._dialogs.show_error, "Training can't go on.")),
            (controls.diverged, self._offer_remedy),
            (controls.changed, self.commands_changed),
            (self.timeline.changed, self.commands_changed),
            (self.browser.changed, self.commands_changed),
        ):
            signal.connect(slot)
        menu = controls.curves.panel.save_menu
        menu.addAction("Save as a &picture…", self._save_picture)
        menu.addAction("Save the &numbers…", self._save_numbers)
        QTimer.singleShot(0, self, controls.library.refresh)

    def panels(self) -> Iterable[Panel]:
        return [
            Panel("curves", "Curves", self.controls.curves, "bottom left", pages=_PAGES),
            Panel("runs", "Runs", self.browser.table, "bottom left", pages=_PAGES),
            Panel("timeline", "Timeline", self.timeline.strip, "strip", pages=_PAGES),
            Panel("recover", "Recover an unsaved run", self.strays.recover, "status"),
            Panel("clear_runs", "Clear old runs", self.strays.clear, "status"),
        ]

    def commands(self) -> Iterator[Command]:
        steer, run = partial(Command, menu="Train/steer"), partial(Command, menu="Train/timeline")
        has_curves = lambda: self.controls.travel.shown  # noqa: E731
        yield Command("resume_run", "Resume the &last run", self._resume_last, menu="Train/run", enabled=self._last_run)
        yield Command("where_to_train", "&Where to train…", self.where.offer, icon="lan", menu="Train/run")
        yield Command(
            "slow_motion",
            "Slow &motion",
            self.controls.toggle_slow_motion,
            ["Shift+F6"],
            menu="Train/run",
            checked=lambda: self.controls.is_slow,
        )
        yield steer("find_rate", "&Find a learning rate…", self._find_rate, ["F9"], "magnify")
        yield steer("halve_rate", "&Halve the learning rate", partial(self._scale_rate, 0.5))
        yield steer("double_rate", "&Double the learning rate", partial(self._scale_rate, 2))
        yield from self.timeline.commands()
        yield run("show_runs", "Show the r&uns", partial(self._window.reveal, "runs"), icon="history")
        yield run("save_curves", "Save the &curves as a picture…", self._save_picture, enabled=has_curves)
        yield run("save_figures", "Save the curves' &numbers…", self._save_numbers, enabled=has_curves)

    def shutdown(self) -> None:
        for dialog in self._window.findChildren(QDialog, _RATE_DIALOG):
            dialog.reject()
        for part in (self.where, self.controls, self.browser, self.timeline, self.past.errands):
            part.shutdown()

    def _show_problem(self, problem: Problem) -> None:
        """Beside its layer and with its fixes, which a dialog would cover."""
        self._window.reveal("network")
        self._window.explaining.findings.go_to(problem)

    def _offer_remedy(self, error: RolledBackError) -> None:
        diagnosis, window = error.diagnosis, self._window
        offer = remedy(diagnosis)
        answers = {offer: Role.AcceptRole, _STAY: Role.RejectRole}
        if self._dialogs.ask("Training has paused.", rolled_back(error), answers, QMessageBox.Icon.Warning) == _STAY:
            return
        if diagnosis.remedy:
            self.controls.remedy(diagnosis)
            return
        self.controls.end_now()
        window.reveal("data" if diagnosis.cause == "data" and "data" in window.workspace.panels else "network")
        self._document.select([diagnosis.layer])

    def _last_run(self) -> RunEntry | None:
        own = [entry for entry in self.controls.library.entries if not (entry.stray or entry.trial)]
        return own[0] if own and own[0].can_resume and not self.controls.is_running else None

    def _resume_last(self) -> None:
        if entry := self._last_run():
            self.past.restore(entry, resume=True)

    def _find_rate(self) -> None:
        try:
            if reason := obstacle(self._document):
                raise LayerloomError(reason)
            self.controls.sync_weights()
            start = Start.of(self._document, afresh=not self.controls.is_running)
        except LayerloomError as error:
            self._dialogs.show_error("No learning rate can be found yet.", str(error))
        else:
            from layerloom.app.window.training.rate_dialog import RateDialog  # pyqtgraph would slow the launch

            dialog = RateDialog(self._document, start, self.controls.engine, self.controls.site, self._window)
            dialog.setObjectName(_RATE_DIALOG)
            dialog.open()

    def _scale_rate(self, factor: float) -> None:
        project = self._document.project
        rate = min(max(float(f"{project.training.learning_rate * factor:.4g}"), 1e-30), 1e30)
        self._document.edit(
            replace(project, training=project.training.replace(learning_rate=rate)), "change the learning rate"
        )
        self.message.emit(f"The learning rate is {rate:g}.")

    def _save_picture(self) -> None:
        save_view(self._dialogs, self, "curves", image=self.controls.curves.picture())

    def _save_numbers(self) -> None:
        live, shown = self.controls.run, self.browser.shown
        others = [entry.run for entry in self.browser.ticked if entry != shown]
        recorder, travel = self.controls.library.recorder, self.controls.travel
        own = recorder if recorder and travel.shown and travel.shown.timeline is recorder.timeline else None

        def rows() -> Iterator[Sequence[object]]:
            if live:
                live.worker.wait_until_saved()
            first = own.run if own else shown.run if shown else None
            if own and (own.is_behind or first is None):
                raise LayerloomError("The run's figures could not be written to disk, so they can't be read back.")
            yield from figure_rows([first, *others] if first else others)

        save_view(self._dialogs, self, "curves", rows=rows())
