"""Training from the window, with its curves."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from layerloom.app.window.features import Feature, Panel
from layerloom.app.window.training.controls import TrainingControls

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow


class Training(Feature):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._dialogs = window.dialogs
        self.controls = controls = TrainingControls(window.document, window.stage, self)
        controls.message.connect(self.message)
        controls.refused.connect(self._report_refusal)
        controls.failed.connect(self._report_failure)

    def panels(self) -> Iterable[Panel]:
        return [Panel("curves", "Curves", self.controls.curves, "bottom left", pages=("network", "results"))]

    def shutdown(self) -> None:
        self.controls.shutdown()

    def _report_refusal(self, message: str) -> None:
        self._dialogs.show_error("Training can't start.", message)

    def _report_failure(self, message: str) -> None:
        self._dialogs.show_error("Training can't go on.", message)
