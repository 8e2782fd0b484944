"""The RAM and flash that the network would need as C."""

from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer

from layerloom.app.window.background import BackgroundJob
from layerloom.app.window.features import Command, Feature, Panel
from layerloom.core import project
from layerloom.widgets.budget.button import BudgetButton
from layerloom.widgets.budget.popup import BudgetPopup
from layerloom.widgets.budget.reading import Reading, read

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow

_LULL_MILLISECONDS = 400


class Budget(Feature):
    """An edit only restarts a timer. The planner runs on another thread, once editing has paused."""

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window, self._document = window, window.document
        self.reading, self._budget = Reading(), window.document.project.budget
        self.button = BudgetButton()
        self.popup: BudgetPopup | None = None
        self._job = BackgroundJob(self)
        self._lull = QTimer(self, interval=_LULL_MILLISECONDS, singleShot=True)
        self._lull.timeout.connect(self._measure)
        self.button.clicked.connect(self.open)
        self._document.analysis_changed.connect(self._measure_later)
        self._document.project_changed.connect(self._follow_budget)
        self._document.replaced.connect(self._forget)
        self._show()

    def panels(self) -> Iterable[Panel]:
        return [Panel("budget", "RAM and flash", self.button, "status")]

    def commands(self) -> Iterable[Command]:
        return [Command("budget", "RAM and flash &budget…", self.open, icon="chip", menu="View/views")]

    def shutdown(self) -> None:
        self._lull.stop()
        self._job.abandon()

    def open(self) -> None:
        if self.popup is None:
            self.popup = BudgetPopup(self._window)
            self.popup.budget_wanted.connect(self._set_budget)
            self.popup.layer_wanted.connect(self._go_to)
        self.popup.show_reading(self.reading, self._budget)
        self.popup.open_above(self.button)
        if self.reading == Reading():
            self._measure()

    def _measure_later(self) -> None:
        self._job.abandon()
        self._lull.start()

    def _measure(self) -> None:
        self._lull.stop()
        self._job.start(partial(read, self._document.analysis, self._budget.int8), self._take)

    def _take(self, future: Future[Reading]) -> None:
        self.reading = future.result()
        self._show()

    def _forget(self) -> None:
        self.reading = Reading()
        self._show()

    def _follow_budget(self) -> None:
        old, self._budget = self._budget, self._document.project.budget
        if old.int8 != self._budget.int8:
            self._measure()
        if old != self._budget:
            self._show()

    def _show(self) -> None:
        self.button.show_reading(self.reading, self._budget)
        if self.popup and self.popup.isVisible():
            self.popup.show_reading(self.reading, self._budget)

    def _set_budget(self, budget: project.Budget) -> None:
        self._document.edit(replace(self._document.project, budget=budget), "change the budget")

    def _go_to(self, layer: str) -> None:
        if layer in self._document.project.graph:
            self._window.reveal("network")
            self._window.canvas.reveal(layer)
