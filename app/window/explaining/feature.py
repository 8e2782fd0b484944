"""The inspector, and what is said about the network's problems and sizes."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from layerloom.app.window.features import Command, Feature, Panel
from layerloom.core.drawing.blocks import blocks_of
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.csv_rows import write_csv
from layerloom.core.graph.fixes import Fix
from layerloom.core.graph.problems import Problem
from layerloom.widgets.canvas.verdict_bar import VerdictBar
from layerloom.widgets.explaining.findings import Findings
from layerloom.widgets.explaining.problems_panel import ProblemsPanel
from layerloom.widgets.explaining.summary_panel import SummaryPanel, Totals
from layerloom.widgets.inspector.inspector import Inspector
from layerloom.widgets.layer_reference import LayerReference

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow


class Explaining(Feature):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window, self._document = window, window.document
        self.findings = findings = Findings(window.document, self)
        self.inspector = Inspector(window.document, findings)
        self.verdict = VerdictBar(findings)
        self.problems, self.summary = ProblemsPanel(findings), SummaryPanel(findings)
        self.totals = Totals(window.document)
        for signal, slot in (
            (findings.problem_wanted, self._reveal),
            (findings.applied, self._tell_of_fix),
            (self.inspector.delete_wanted, window.canvas.delete_selection),
            (self.inspector.left, self._back_to_page),
            (self.summary.layer_wanted, window.canvas.reveal),
            (self.summary.save_wanted, self.save_summary),
            (self.summary.copied, self._tell_of_copy),
            (self.totals.clicked, self._show_summary),
            (window.document.analysis_changed, self.commands_changed),
        ):
            signal.connect(slot)

    def panels(self) -> Iterable[Panel]:
        return [
            Panel("inspector", "Settings", self.inspector, "right", pages=("network", "data")),
            Panel("problems", "Problems", self.problems, "bottom right"),
            Panel("summary", "Summary", self.summary, "bottom right"),
            Panel("totals", "Totals", self.totals, "status"),
        ]

    def commands(self) -> Iterable[Command]:
        document = self._document
        mend = partial(Command, menu="Edit/mend", enabled=lambda: document.analysis.problems)
        return [
            Command("edit_settings", "Go to the se&ttings", self.edit_settings, ["Alt+Return"], menu="Edit/layers"),
            mend("next_problem", "Next &problem", partial(self._go_on, 1), ["F4"], "alert-circle-outline"),
            mend("previous_problem", "Pre&vious problem", partial(self._go_on, -1), ["Shift+F4"]),
            mend("apply_fix", "Appl&y the fix", self.apply_fix, ["Ctrl+."], "auto-fix"),
            Command(
                "save_summary",
                "Export the layer su&mmary…",
                self.save_summary,
                menu="File/diagram",
                enabled=lambda: document.project.graph.nodes,
            ),
            Command("reference", "&Layer reference", self.show_reference, menu="Help/help"),
        ]

    def shutdown(self) -> None:
        self.findings.stop()

    def edit_settings(self) -> None:
        self._window.reveal("inspector")
        self.inspector.focus_settings()

    def apply_fix(self) -> None:
        """Takes the best fix for the problem that the line under the canvas shows."""
        problem = self.findings.current()
        if problem and (fixes := self.findings.fixes_now(problem)):
            self._window.reveal("network")
            self.findings.apply(fixes[0])
        elif problem:
            self.message.emit(f"There is no ready fix for this. {problem.message}")

    def save_summary(self) -> None:
        dialogs = self._window.dialogs
        if path := dialogs.choose_destination("Save the summary", f"{self._document.name} summary", {".csv": "Table"}):
            try:
                write_csv(path, self.summary.cells())
            except LayerloomError as error:
                dialogs.show_error("The summary wasn't saved.", str(error))
            else:
                self.message.emit(f"Saved the summary as {path.name}.")

    def show_reference(self) -> None:
        kinds = [self._document.project.graph.node(key).layer.kind for key in self._document.selection[:1]]
        LayerReference(self._window, *kinds).show()

    def _go_on(self, step: int) -> None:
        self._window.reveal("network")
        self._window.reveal("problems")
        self.findings.go_to_next(step)

    def _reveal(self, problem: Problem) -> None:
        if problem.wire:
            self._window.canvas.reveal_wire(problem.wire)
        elif problem.layer:
            self._window.canvas.reveal(problem.layer)

    def _tell_of_fix(self, fix: Fix, added: list[str]) -> None:
        # Showing a layer inside a collapsed block would open it, and that is an undo step of its own.
        if added and not any(block.collapsed for block in blocks_of(self._document.project, added)):
            self._window.canvas.reveal(added[0])
        self._back_to_page()  # the button that was pressed is gone
        self.message.emit(f"Done: {fix.title[0].lower()}{fix.title[1:]}. Undo takes it back.")

    def _tell_of_copy(self) -> None:
        self.message.emit("Copied the summary. Paste it into a spreadsheet.")

    def _show_summary(self) -> None:
        self._window.reveal("summary")

    def _back_to_page(self) -> None:
        workspace = self._window.workspace
        workspace.panels[workspace.page].widget.setFocus()
