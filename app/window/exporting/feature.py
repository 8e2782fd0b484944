"""Taking the network away, in any format."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from layerloom.app.window.features import Command, Feature

if TYPE_CHECKING:
    from layerloom.app.window.exporting.session import ExportSession
    from layerloom.app.window.main_window import MainWindow


class Exporting(Feature):
    """`session` is made at first use, and remembers the last format."""

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self.session: ExportSession | None = None

    def commands(self) -> Iterable[Command]:
        command = partial(Command, menu="File/diagram", enabled=lambda: self._window.document.project.graph.nodes)
        return [
            command("export", "&Export…", self._open, ["Ctrl+E"], "export"),
            command("diagram", "Export the &diagram…", partial(self._open, ".svg"), icon="image-outline"),
        ]

    def shutdown(self) -> None:
        if self.session:
            self.session.shutdown()

    def _open(self, suffix: str | None = None) -> None:
        if self.session is None:
            from layerloom.app.window.exporting.session import ExportSession

            self.session = ExportSession(self._window)
            self.session.message.connect(self.message)
        self.session.open(suffix)
