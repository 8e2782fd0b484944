"""Joins autosave, recovery, the notice of changes on disk and the fault dialog to the window."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from layerloom.app.window.features import Command, Feature
from layerloom.app.window.project_files import KEEP_MINE, RELOAD, SAVE_A_COPY
from layerloom.app.window.safety.autosave import Autosave
from layerloom.app.window.safety.banner import Banner
from layerloom.app.window.safety.copies import Work
from layerloom.app.window.safety.faults import Faults
from layerloom.app.window.safety.recovery import Recovery

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow


class Safety(Feature):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self.autosave = Autosave(window.document, self._work, self)
        self.recovery = Recovery(window, self.autosave, self)
        self.faults = Faults(window, self.autosave.write_soon, self)
        self.banner: Banner | None = None
        for part in (self.autosave, self.recovery, self.faults):
            part.message.connect(self.message)
        window.files.opened.connect(self.recovery.offer_for)
        window.files.disk.changed.connect(self._show_change)

    def commands(self) -> Iterator[Command]:
        yield Command("recover", "Recover &unsaved work…", self.recovery.offer_all, icon="lifebuoy", menu="File/open")
        yield Command("show_log", "Show the &log", self.faults.show_log, icon="text-box-outline", menu="Help/help")

    def flush(self) -> None:
        """For when the process may end at any moment."""
        self._window.training.sync_weights()
        self.autosave.flush()

    def shutdown(self) -> None:
        self.faults.shutdown()
        self.autosave.shutdown()

    def _work(self) -> Work:
        window, document = self._window, self._window.document
        runs = "" if document.path else window.training.library.folders[0].name
        return Work(document.model(), document.name, document.path, window.files.disk.version, runs)

    def _show_change(self) -> None:
        window, files = self._window, self._window.files
        if self.banner is None:
            answers = {
                RELOAD: ("Open the file as it is now. Any unsaved work goes into a file beside it.", files.reload),
                KEEP_MINE: (
                    "Go on with this window's. Saving puts the other into a file beside it.",
                    files.disk.overrule,
                ),
                SAVE_A_COPY: ("Save this window's under another name, and leave the file as it is.", files.save_as),
            }
            self.banner = Banner(answers, window)
        if files.disk.has_changed:
            self.banner.ask(
                f"Another window or command has changed “{window.document.name}” on disk. "
                "Whichever you choose, its changes and your unsaved work are both kept."
            )
        else:
            self.banner.hide()
