"""The open project's runs on disk. They follow it when it is saved. There are no widgets here."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from layerloom.app.window.document import Document
from layerloom.app.window.training.errands import Errands
from layerloom.core.training.listing import RunEntry, list_entries, move_runs
from layerloom.core.training.recorder import Recorder
from layerloom.core.training.run_folders import folders_for
from layerloom.core.training.runs import Run
from layerloom.core.training.untitled import UntitledFolder


class RunLibrary(QObject):
    """`entries` are newest first. `recorder` is that of the latest run in this window, which may still be writing.

    `opened` follows the first listing for a document.
    """

    changed = Signal()
    opened = Signal()
    message = Signal(str)

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._path = document, document.path
        self._untitled = UntitledFolder()
        self.entries: Sequence[RunEntry] = ()
        self.recorder: Recorder | None = None
        self._listed_run: Run | None = None
        self.errands = Errands("Runs", self)
        self.errands.failed.connect(self.message)
        document.replaced.connect(self._start_afresh)
        document.file_changed.connect(self._follow)

    @property
    def folders(self) -> Sequence[Path]:
        return folders_for(self._path) if self._path else (self._untitled.path,)

    def claim(self) -> Sequence[Path]:
        """Where a new run goes."""
        if self._path is None:
            self._untitled.claim()
        return self.folders

    def adopt(self, folder: Path) -> None:
        """Makes the runs of an unsaved project that is gone the untitled document's own."""
        self.errands.run(self._untitled.release)
        self._untitled = UntitledFolder(folder)
        self._untitled.claim()
        self.refresh()

    def entry(self, key: str) -> RunEntry | None:
        return next((entry for entry in self.entries if entry.key == key), None)

    def refresh(self, *, first: bool = False) -> None:
        self.errands.run(partial(list_entries, self.folders), partial(self._listed, self.folders, first))

    def notice_new_run(self) -> None:
        """A run gets its folder a little after it starts, and may have to move."""
        if self.recorder and self.recorder.run != self._listed_run:
            self._listed_run = self.recorder.run
            self.refresh()

    def shutdown(self) -> None:
        self.errands.shutdown()
        self._untitled.release()

    def _listed(self, folders: Sequence[Path], first: bool, entries: Sequence[RunEntry]) -> None:
        if folders == self.folders:
            self.entries = entries
            self.changed.emit()
            if first:
                self.opened.emit()

    def _start_afresh(self) -> None:
        self.errands.run(self._untitled.release)
        self._untitled, self._path = UntitledFolder(), self._document.path
        self.entries, self.recorder = (), None
        self.changed.emit()
        self.refresh(first=True)

    def _follow(self) -> None:
        """An untitled project's runs move. After Save As, both projects have them."""
        if self._document.path == self._path:
            return
        old, was_titled, self._path = self.folders, self._path is not None, self._document.path
        self.errands.run(partial(move_runs, old, self.folders, self.recorder, keep_originals=was_titled))
        self.errands.run(self._untitled.release)
        self.refresh()
