"""Offering the unsaved work that an earlier window left. None is deleted without a yes."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMessageBox

from layerloom.app.window.dialogs import Role
from layerloom.app.window.safety.autosave import Autosave
from layerloom.app.window.safety.copies import LeftCopy, RecoveryCopy, Work, WorkRecord, left_copies
from layerloom.core.drawing.placement import placed
from layerloom.core.errors import LayerloomError
from layerloom.core.runs.folders import user_runs_folder
from layerloom.core.runs.lock import BusyError, is_locked
from layerloom.core.runs.untitled import mark_closed

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow

_RESTORE, _DISCARD, _LATER = "Restore", "Discard", "Decide later"
_WAY_BACK = "File ▸ Recover unsaved work"


class Recovery(QObject):
    message = Signal(str)

    def __init__(self, window: "MainWindow", autosave: Autosave, parent: QObject) -> None:
        super().__init__(parent)
        self._window, self._autosave = window, autosave
        self._put_off: set[Path] = set()

    def offer_at_start(self) -> None:
        """One “later” does for them all."""
        if not (self._put_off or self._window.document.modified):
            self._offer(left_copies(), all_of_them=False)

    def offer_all(self) -> None:
        if copies := left_copies():
            self._offer(copies, all_of_them=True)
        else:
            self._window.dialogs.tell(
                "There is no unsaved work to recover.",
                "Layerloom keeps a copy of unsaved work as you go. If it ever ends before you save, the copy is here.",
            )

    def offer_for(self, path: Path) -> None:
        """That project has just been opened."""
        real = os.path.realpath(path)
        own = [
            each for each in left_copies() if each.record and os.path.realpath(each.record.path or os.devnull) == real
        ]
        self._offer(own, all_of_them=False)

    def _offer(self, copies: list[LeftCopy], *, all_of_them: bool) -> None:
        for left in copies:
            copy = RecoveryCopy(left.folder)
            try:
                copy.claim()  # while the question is open, so that no other window asks it too
            except BusyError:
                continue
            except LayerloomError:
                pass  # a copy on a disk that can't be written can still be read
            answer = self._ask(left, copy)
            if answer == _RESTORE:
                return
            if answer == _DISCARD:
                copy.discard()
                if left.record and (runs := _free_runs(left.record.runs)):
                    mark_closed(runs)
                    self._window.training.library.refresh()
                continue
            copy.release()
            self._put_off.add(left.folder)
            self.message.emit(f"The unsaved work is kept. {_WAY_BACK} offers it again.")
            if not all_of_them:
                return

    def _ask(self, left: LeftCopy, copy: RecoveryCopy) -> str:
        dialogs, problem = self._window.dialogs, left.problem
        answers = {_DISCARD: Role.DestructiveRole, _LATER: Role.RejectRole}
        if record := left.record:
            question = f"Restore the unsaved work on “{record.name}”?"
            if (
                answer := dialogs.ask(question, _explanation(record), {_RESTORE: Role.AcceptRole} | answers)
            ) != _RESTORE:
                return answer
            try:
                return _RESTORE if self._restore(copy.read(), copy) else _LATER
            except LayerloomError as error:
                problem = str(error)
        return dialogs.ask("Some unsaved work can't be restored.", problem, answers, QMessageBox.Icon.Warning)

    def _restore(self, work: Work, copy: RecoveryCopy) -> bool:
        window = self._window
        if not window.files.may_discard():
            return False
        window.document.replace(replace(work.model, project=placed(work.model.project)), work.path, name=work.name)
        if runs := _free_runs(work.runs):
            window.training.library.adopt(runs, announce=True)
        self._autosave.go_on_in(copy)
        window.document.mark_unsaved()
        window.files.disk.set_out_from(work.version)
        self.message.emit(f"Restored the work on “{work.name}”. It is not saved yet.")
        return True


def _free_runs(name: str) -> Path | None:
    """An untitled project's runs, unless they are gone or another window has taken them."""
    folder = user_runs_folder() / name
    return folder if name and folder.is_dir() and not is_locked(folder) else None


def _explanation(record: WorkRecord) -> str:
    moment = record.written.astimezone()
    what = "edits and weights" if record.weights else "edits"
    file = f"{record.path} stays as it is until you save." if record.path else "The project had no file yet."
    return (
        f"Layerloom ended before you saved. Your {what} are kept as they were at {moment:%H:%M} on "
        f"{moment.day} {moment:%B %Y}.\n\n{file}"
    )
