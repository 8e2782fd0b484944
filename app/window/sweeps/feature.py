"""Many runs: searches over settings, and cross-validation."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from layerloom.app.window.features import Command, Feature, Panel
from layerloom.app.window.sweeps.controls import SweepControls
from layerloom.app.window.sweeps.presenter import SweepPresenter, fold_words
from layerloom.app.window.training.wording import obstacle
from layerloom.core.sweeps.planning import Wish
from layerloom.core.sweeps.wording import tally
from layerloom.core.wording import counted
from layerloom.widgets.buttons import tool_button

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow
    from layerloom.app.window.sweeps.answers_dialog import AnswersDialog

_STILL_READING = "The data is still being read. Try again when that is done."


class Sweeps(Feature):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window, self._document = window, window.document
        self._marks, self._library = window.inspector.marks, window.training.library
        self._has_recalled = False
        self.answers: AnswersDialog | None = None
        self.controls = controls = SweepControls(window.document, window.training, self)
        self.presenter = SweepPresenter(window, controls, self)
        self.panel = panel = self.presenter.panel
        self.prompt = tool_button("Sweep…", "Sweeps and cross-validation", "arrow-left-right")
        for signal, slot in (
            (controls.message, self.message),
            (controls.failed, window.dialogs.show_error),
            (controls.changed, self._show_state),
            (self.presenter.adopter.message, self.message),
            (panel.cross_validate.clicked, self._cross_validate),
            (panel.sweep.clicked, self._ask),
            (panel.resume.clicked, self._resume),
            (panel.answers.clicked, self._show_answers),
            (panel.final.clicked, self._train_final),
            (self.prompt.clicked, self._prompted),
            (self._marks.changed, self._show_state),
            (self._library.changed, self._recall),
            (self._library.changed, self.commands_changed),
            (self._document.graph_changed, self._show_prompt),
            (self._document.replaced, self._forget),
        ):
            signal.connect(slot)
        self._show_prompt()

    def panels(self) -> Iterable[Panel]:
        return [
            Panel("sweeps", "Sweeps", self.panel, "bottom right"),
            Panel("sweep_prompt", "Sweep", self.prompt, "status"),
        ]

    def commands(self) -> Iterator[Command]:
        command, controls = partial(Command, menu="Train/sweeps"), self.controls
        is_idle = lambda: not controls.is_running  # noqa: E731
        yield command(
            "cross_validate", "Cross-&validate", self._cross_validate, icon="view-column-outline", enabled=is_idle
        )
        yield command("sweep", "S&weep over settings…", self._ask, icon="arrow-left-right", enabled=is_idle)
        yield command("stop_sweep", "Stop the sweep", controls.stop, enabled=lambda: controls.is_running)
        yield command("resume_sweep", "Resume the sweep", self._resume, enabled=self._can_resume)

    def shutdown(self) -> None:
        self._close_answers()
        self.controls.shutdown()

    def _can_resume(self) -> bool:
        entry = self.presenter.shown
        return entry is not None and entry.can_resume and not self.controls.is_running

    def _is_ready(self, heading: str) -> bool:
        # The document keeps its earlier data until then, which may lack the groups that were just chosen.
        is_reading = self._window.data.keeper.state.loading
        if reason := _STILL_READING if is_reading else obstacle(self._document):
            self._window.dialogs.show_error(heading, reason)
        return reason is None

    def _cross_validate(self) -> None:
        if self._is_ready("Cross-validation can't start."):
            self.panel.folds.interpretText()
            self._start(Wish(folds=self.panel.folds.value()))

    def _ask(self) -> None:
        if self._is_ready("A sweep can't start."):
            from layerloom.widgets.sweeps.dialog import SweepDialog

            project, words = self._document.project, fold_words(self._document.dataset)
            dialog = SweepDialog(project, self._marks, words, self._window.training.site.title, self._window)
            dialog.accepted.connect(lambda: self._start(dialog.wish))
            dialog.open()

    def _start(self, wish: Wish) -> None:
        self._window.reveal("sweeps")
        self.controls.start(wish)

    def _resume(self) -> None:
        if self._document.dataset is None:
            self._is_ready("The sweep can't be resumed.")
        elif entry := self.presenter.shown:
            self._window.reveal("sweeps")
            self.controls.resume(entry)

    def _show_answers(self) -> None:
        from layerloom.app.window.sweeps.answers_dialog import AnswersDialog
        from layerloom.core.results.held_out import judge_held_out

        if not (engine := self._window.training.engine).is_ready:
            self.message.emit(engine.failure or "The engine isn't ready yet. Try again shortly.")
        elif entry := self.presenter.shown:
            find = partial(judge_held_out, entry.sweep, self._document.dataset, self._library.folders)
            self.answers = dialog = AnswersDialog(self._window, entry, find)
            dialog.finished.connect(self._answers_closed)
            dialog.open()

    def _answers_closed(self, accepted: int) -> None:
        if self.answers:
            self.answers.deleteLater()
        self.answers = None
        if accepted:
            self._train_final()

    def _close_answers(self) -> None:
        if self.answers:
            self.answers.reject()

    def _train_final(self) -> None:
        if self._is_ready("Training can't start."):
            self._window.reveal("results")
            self._window.training.actions.train.trigger()

    def _prompted(self) -> None:
        if self.controls.is_running:
            self._window.reveal("sweeps")
        else:
            self._ask()

    def _forget(self) -> None:
        self._close_answers()
        self._has_recalled = False

    def _recall(self) -> None:
        if self._has_recalled or not self._library.sweeps:
            return
        self._has_recalled = True
        for entry in self._library.sweeps[:1]:
            if entry.record and entry.can_resume and not self.controls.is_running:
                self.message.emit(f"{entry.name} stopped after {tally(entry.record)}. The Sweeps panel can resume it.")

    def _show_state(self) -> None:
        self._show_prompt()
        self.commands_changed.emit()

    def _show_prompt(self) -> None:
        """In the status bar, so that a marked setting leads on to its sweep, and one under way is never forgotten."""
        record, marked = self.controls.record, len(self._marks.ranges(self._document.project))
        self.prompt.setText(tally(record) if record else f"Sweep over {counted(marked, 'setting')}…")
        self.prompt.setVisible(bool(record or (marked and not self.controls.is_running)))
