"""Bringing data in: the commands, and what is dropped on the window."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from layerloom.app.window.data.keeper import DataKeeper
from layerloom.app.window.features import Command, Feature

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow


class Data(Feature):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._document = window.document
        self.keeper = keeper = DataKeeper(window.document, window.dialogs, self)
        panel = window.inspector.data
        for signal, slot in (
            (window.verdict.fit_wanted, keeper.fit_network),
            (panel.file_wanted, keeper.choose_file),
            (panel.folder_wanted, keeper.choose_folder),
            (panel.sample_wanted, keeper.choose),
            (panel.fit_wanted, keeper.fit_network),
            (keeper.state_changed, panel.show_state),
            (keeper.message, self.message),
        ):
            signal.connect(slot)

    def commands(self) -> Iterable[Command]:
        keeper, document = self.keeper, self._document
        return [
            Command("data_file", "Load a &data file…", keeper.choose_file, menu="Data/load"),
            Command("data_folder", "Load a data &folder…", keeper.choose_folder, menu="Data/load"),
            Command(
                "fit_data",
                "&Fit the network to the data",
                keeper.fit_network,
                icon="auto-fix",
                menu="Data/fit",
                enabled=lambda: document.project.graph.nodes and document.dataset,
            ),
        ]

    def take_drop(self, paths: Sequence[Path]) -> None:
        self.keeper.choose(str(paths[0]))

    def shutdown(self) -> None:
        self.keeper.shutdown()
