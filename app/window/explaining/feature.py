"""The inspector, and what is said about the network's problems and sizes."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from layerloom.app.window.features import Command, Feature, Panel
from layerloom.widgets.canvas.verdict_bar import VerdictBar
from layerloom.widgets.inspector.inspector import Inspector
from layerloom.widgets.layer_reference import LayerReference

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow


class Explaining(Feature):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self.inspector = Inspector(window.document)
        self.verdict = VerdictBar(window.document)
        self.verdict.layer_wanted.connect(window.canvas.reveal)
        self.inspector.delete_wanted.connect(window.canvas.delete_selection)

    def panels(self) -> Iterable[Panel]:
        return [Panel("inspector", "Settings", self.inspector, "right", pages=("network", "data"))]

    def commands(self) -> Iterable[Command]:
        window = self._window
        return [
            Command(
                "rename",
                "Re&name layer",
                self.inspector.start_renaming,
                ["F2"],
                menu="Edit/layers",
                enabled=lambda: len(window.document.selection) == 1,
            ),
            Command("reference", "&Layer reference", lambda: LayerReference(window).show(), menu="Help/help"),
        ]
