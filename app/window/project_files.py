"""New, open and save. None of them loses work without asking."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Protocol

from PySide6.QtCore import QObject, Signal

from layerloom.app.window.background import BackgroundJob
from layerloom.app.window.dialogs import CANCEL, Dialogs, Role
from layerloom.app.window.document import Document
from layerloom.core.data.loading import SAMPLE, load_data
from layerloom.core.drawing.placement import placed
from layerloom.core.errors import LayerloomError
from layerloom.core.model import Model, load
from layerloom.core.project import Project
from layerloom.core.templates import describe_template, from_template

PROJECT_KINDS = {".layerloom": "Layerloom project"}


class Run(Protocol):
    def sync_weights(self) -> None: ...


class ProjectFiles(QObject):
    message = Signal(str)

    def __init__(self, document: Document, run: Run, dialogs: Dialogs, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._run, self._dialogs = document, run, dialogs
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
            model = load(path)  # before asking, so that nobody gives up work for a damaged file
            if self.may_discard():
                if self._document.path == path.absolute():
                    model = load(path)  # the answer may have been to save it
                self._document.replace(replace(model, project=placed(model.project)), path.absolute())
                self._dialogs.folder = path.absolute().parent

    def save(self) -> bool:
        return self._save_to(self._document.path) if self._document.path else self.save_as()

    def save_as(self) -> bool:
        path = self._dialogs.choose_destination("Save the project", self._document.name, PROJECT_KINDS)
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

    def _save_to(self, path: Path) -> bool:
        with self._reporting("The project was not saved."):
            self._run.sync_weights()
            self._document.model().save(path)
            self._document.mark_saved(path)
            self.message.emit(f"Saved {path}.")
            return True
        return False

    @contextmanager
    def _reporting(self, heading: str) -> Iterator[None]:
        try:
            yield
        except LayerloomError as error:
            self._dialogs.show_error(heading, str(error))
