"""The open project's runs on disk. They follow it when it is saved. There are no widgets here."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from layerloom.app.window.document import Document
from layerloom.app.window.training.errands import Errands
from layerloom.core.runs.folders import folders_for
from layerloom.core.runs.listing import RunEntry, list_entries, move_runs
from layerloom.core.runs.reading import Run
from layerloom.core.runs.recorder import Recorder
from layerloom.core.runs.untitled import UntitledFolder
from layerloom.core.sweeps.store import SweepEntry, list_sweeps, move_sweeps


class RunLibrary(QObject):
    """`entries` and `sweeps` are newest first. `recorder` is that of this window's latest run, and may be writing.

    `opened` follows the first listing for a document. `leaving` comes before the folders are given up, and says
    whether what is in them moves; errands that it causes are done first.
    """

    changed = Signal()
    opened = Signal()
    leaving = Signal(bool)
    message = Signal(str)

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._path = document, document.path
        self._untitled = UntitledFolder()
        self.entries: Sequence[RunEntry] = ()
        self.sweeps: Sequence[SweepEntry] = ()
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

    def adopt(self, folder: Path, *, announce: bool = False) -> None:
        """Makes the runs of an unsaved project that is gone the untitled document's own. It may `announce` `opened`."""
        self.leaving.emit(False)
        self.errands.run(self._untitled.release)
        self._untitled = UntitledFolder(folder)
        self._untitled.claim()
        self.refresh(first=announce)

    def entry(self, key: str) -> RunEntry | None:
        return next((entry for entry in self.entries if entry.key == key), None)

    def refresh(self, *, first: bool = False, then: Callable[[], object] = bool) -> None:
        folders, after = self.folders, self.opened.emit if first else then
        self.errands.run(lambda: (list_entries(folders), list_sweeps(folders)), partial(self._listed, folders, after))

    def notice_new_run(self) -> None:
        """A run gets its folder a little after it starts, and may have to move."""
        if self.recorder and self.recorder.run != self._listed_run:
            self._listed_run = self.recorder.run
            self.refresh()

    def shutdown(self) -> None:
        self.leaving.emit(False)
        self.errands.shutdown()
        self._untitled.release()

    def _listed(
        self,
        folders: Sequence[Path],
        then: Callable[[], object],
        found: tuple[Sequence[RunEntry], Sequence[SweepEntry]],
    ) -> None:
        if folders == self.folders:
            self.entries, self.sweeps = found
            self.changed.emit()
            then()

    def _start_afresh(self) -> None:
        self.leaving.emit(False)
        self.errands.run(self._untitled.release)
        self._untitled, self._path = UntitledFolder(), self._document.path
        self.entries, self.sweeps, self.recorder = (), (), None
        self.changed.emit()
        self.refresh(first=True)

    def _follow(self) -> None:
        """An untitled project's runs move. After Save As, both projects have them."""
        if self._document.path == self._path:
            return
        self.leaving.emit(True)
        old, was_titled, self._path = self.folders, self._path is not None, self._document.path
        self.errands.run(partial(move_runs, old, self.folders, self.recorder, keep_originals=was_titled))
        self.errands.run(partial(move_sweeps, old, self.folders, keep_originals=was_titled))
        self.errands.run(self._untitled.release)
        self.refresh()
