"""New, open and save. None of them loses work without asking."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Protocol

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMessageBox

from layerloom.app.window.background import BackgroundJob
from layerloom.app.window.dialogs import CANCEL, Dialogs, Role
from layerloom.app.window.document import Document
from layerloom.app.window.safety.on_disk import FileOnDisk
from layerloom.core.data.loading import SAMPLE, load_data
from layerloom.core.drawing.placement import placed
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.errors import ChangedError
from layerloom.core.formats.versions import version_of, write_beside
from layerloom.core.model import Model, load, writer_of
from layerloom.core.project import Project
from layerloom.core.templates import describe_template, from_template

PROJECT_KINDS = {".layerloom": "Layerloom project"}
RELOAD, KEEP_MINE, SAVE_A_COPY = "Reload", "Keep mine", "Save a copy…"


class Run(Protocol):
    def sync_weights(self) -> None: ...


class ProjectFiles(QObject):
    message = Signal(str)
    opened = Signal(object)  # the path

    def __init__(self, document: Document, run: Run, dialogs: Dialogs, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._run, self._dialogs = document, run, dialogs
        self.disk = FileOnDisk(document, self)
        self._job = BackgroundJob(self)
        document.replaced.connect(self._job.abandon)

    def new(self) -> None:
        """An empty canvas, with the sample loaded so that whatever is drawn can train at once."""
        if self.may_discard():
            with self._reporting("The project can't be started."):
                sample = load_data(SAMPLE)
                self._document.replace(Model(Project(data=sample.recipe)), dataset=sample)

    def new_from_template(self, name: str) -> None:
        self._adopt_template(name, partial(from_template, name))

    def prepare_template(self, name: str) -> None:
        """The same, but the template's sample is read or made in the background."""
        self.message.emit(f"Preparing {name}…")
        self._job.start(partial(from_template, name), lambda made: self._adopt_template(name, made.result))

    def _adopt_template(self, name: str, make: Callable[[], Project]) -> None:
        with self._reporting("The project can't be started."):
            project = placed(make())
            if self.may_discard():
                self._document.replace(Model(project), name=name)
                self.message.emit(describe_template(name))
            else:
                self.message.emit(f"Kept “{self._document.name}”.")

    def choose_and_open(self) -> None:
        if path := self._dialogs.choose_file("Open a project", "Layerloom project (*.layerloom)"):
            self.open(path)

    def open(self, path: Path) -> None:
        with self._reporting(f"“{path.name}” can't be opened."):
            version, model = version_of(path), load(path)  # before asking, so that no work goes for a damaged file
            if self.may_discard():
                if version_of(path) != version:  # the answer may have been to save it
                    version, model = version_of(path), load(path)
                self._show(model, path.absolute(), version)
                self._dialogs.folder = path.absolute().parent
                self.opened.emit(path)

    def reload(self) -> None:
        """Takes the file as it is now. Unsaved work goes into a file beside it."""
        if (path := self._document.path) is None:
            return
        with self._reporting(f"“{path.name}” was not reloaded."):
            version, model = version_of(path), load(path)
            self._run.sync_weights()
            mine = self._document.model()
            spare = write_beside(path, "my version", writer_of(mine)) if self._document.modified else None
            self._show(model, path, version)
            self.message.emit(news := f"Reloaded “{path.name}”.")
            if spare:  # in the status bar, the news of the project's data and runs would soon replace it
                self._dialogs.tell(news, f"Your unsaved work is in “{spare.name}”, beside it.")

    def save(self) -> bool:
        return self._save_to(self._document.path) if self._document.path else self.save_as()

    def save_as(self) -> bool:
        name = f"{self._document.name} (my version)" if self.disk.has_changed else self._document.name
        path = self._dialogs.choose_destination("Save the project", name, PROJECT_KINDS)
        return path is not None and self._save_to(path)

    def may_discard(self) -> bool:
        """Whether the open project may go: it is saved, or the user has just saved it or given it up."""
        self._run.sync_weights()
        if not self._document.modified:
            return True
        answer = self._dialogs.ask(
            f"Save the changes to “{self._document.name}”?",
            "Edits and trained weights that are not saved will be lost.",
            {"Save": Role.AcceptRole, "Don't save": Role.DestructiveRole, CANCEL: Role.RejectRole},
        )
        return self.save() if answer == "Save" else answer != CANCEL

    def _show(self, model: Model, path: Path, version: str) -> None:
        self._document.replace(replace(model, project=placed(model.project)), path)
        self.disk.set_out_from(version)

    def _save_to(self, path: Path) -> bool:
        self._run.sync_weights()
        try:
            aside = self.disk.save_to(path)
        except ChangedError:
            return self._settle_conflict(path)
        except LayerloomError as error:
            explanation = f"{error}\n\nYour work is still open. You can save it in another place."
            answers = {"Save as…": Role.AcceptRole, CANCEL: Role.RejectRole}
            answer = self._dialogs.ask("The project was not saved.", explanation, answers, QMessageBox.Icon.Warning)
            return answer != CANCEL and self.save_as()
        self.message.emit(f"Saved {path}." + (f" The other version is in “{aside.name}”." if aside else ""))
        return True

    def _settle_conflict(self, path: Path) -> bool:
        """Whether the work ends up saved."""
        self.disk.look()
        explanation = (
            "Save a copy: yours gets another name.\n"
            "Keep mine: the other goes into a file beside it.\n"
            "Reload: yours goes into a file beside it."
        )
        answers = {SAVE_A_COPY: Role.AcceptRole, KEEP_MINE: Role.ActionRole, RELOAD: Role.ActionRole}
        question = f"Another window or command has changed “{path.name}”."
        answer = self._dialogs.ask(question, explanation, answers | {CANCEL: Role.RejectRole}, QMessageBox.Icon.Warning)
        if answer == KEEP_MINE:
            self.disk.overrule()
            return self._save_to(path)
        if answer == RELOAD:
            self.reload()
        return answer == SAVE_A_COPY and self.save_as()

    @contextmanager
    def _reporting(self, heading: str) -> Iterator[None]:
        try:
            yield
        except LayerloomError as error:
            self._dialogs.show_error(heading, str(error))
