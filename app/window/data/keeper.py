"""Keeps the document's data set in step with the project's recipe."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from layerloom.app.window.background import BackgroundJob
from layerloom.app.window.data.attempt import Attempt, moved
from layerloom.app.window.data.network import NetworkFitter
from layerloom.app.window.dialogs import Dialogs, Role
from layerloom.app.window.document import Document
from layerloom.core.data.dataset import DataRecipe, Dataset
from layerloom.core.data.downloads import DOWNLOAD_PREFIX
from layerloom.core.data.errors import DataMissingError
from layerloom.core.data.loading import TABLE_SUFFIXES
from layerloom.core.data.progress import watched_by
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.places import is_on_another_computer
from layerloom.core.model import input_shapes
from layerloom.core.runs.reading import runs_folder
from layerloom.core.transfer.guessed_loss import with_suited_loss
from layerloom.core.transfer.kept_scaling import with_kept_scaling
from layerloom.widgets.data.state import DataState, recipe_name, source_name

_SPREADSHEETS = " ".join(f"*{suffix}" for suffix in sorted(TABLE_SUFFIXES))
_DATA_FILES = f"Spreadsheets and arrays ({_SPREADSHEETS} *.npz *.npy *ubyte *ubyte.gz *.idx *.idx.gz *.bin)"
_DATA_FILES += ";;Boxes: COCO, CVAT, Label Studio, or YOLO's data.yaml (*.json *.xml *.yaml *.yml)"
CHANGE = "change the data"
_CAME_WITHOUT = (
    "This project came without its data. It is trained, and predicts as it is: only training needs the data."
)


class DataKeeper(QObject):
    """Data is read off the window's thread. A choice that fails or is cancelled leaves the current data in place."""

    state_changed = Signal()
    brought = Signal(object)  # the user's paths, which are now the project's data
    needs_choice = Signal()
    came_without_data = Signal()
    message = Signal(str)

    def __init__(self, document: Document, dialogs: Dialogs, network: NetworkFitter, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._dialogs, self._network = document, dialogs, network
        self._job = BackgroundJob(self)
        self._attempt: Attempt | None = None
        self._followed: DataRecipe | None = None
        self._keeps_scaling = document.project.keeps_scaling
        self._own_failure = DataState()
        self._trusted: set[str | None] = set()
        self.state = DataState()
        document.replaced.connect(self.reload)
        document.project_changed.connect(self._follow)

    def pick_file(self, title: str = "Choose a spreadsheet or another data file") -> Path | None:
        return self._dialogs.choose_file(title, _DATA_FILES)

    def pick_folder(self, title: str = "Choose a folder of pictures, sounds or arrays") -> Path | None:
        return self._dialogs.choose_folder(title)

    def bring(self, paths: Sequence[Path], *, alone: bool = False) -> None:
        """Unless `alone`, a sheet joins the folder that came last, or a folder the sheet, even if that is unread."""
        last = (self._attempt and self._attempt.recipe) or self.state.draft or self._document.project.data
        current = self._document.project.data
        size = current.image_size if current and self._document.weights else None  # so that the network still fits
        self._start(Attempt(None, CHANGE, paths, None if alone else last, size))

    def choose(self, source: str) -> None:
        """A sample, or a download."""
        current = self._document.project.data
        recipe = DataRecipe(source, current.validation) if current else DataRecipe(source)
        self._start(Attempt(recipe, CHANGE, may_download=True))

    def adjust(self, recipe: DataRecipe, label: str) -> None:
        # Other choices give other arrays, which is no sign that the files have changed.
        self._start(Attempt(replace(recipe, fingerprint=""), label, is_adjustment=True))

    def cancel(self) -> None:
        """Gives up the loading or the draft."""
        attempt = self._attempt
        if attempt and not attempt.label:
            self._own_failure = DataState(failure="Loading was cancelled, so there is no data to train on.")
        self._settle()
        if attempt:
            self.message.emit("Loading was cancelled.")

    def reload(self) -> None:
        project = self._document.project
        self._followed, self._keeps_scaling, self._own_failure = project.data, project.keeps_scaling, DataState()
        self._settle()

    def seek(self) -> None:
        """Reads the project's data because the user wants it, and so asks where it is if need be."""
        if self._followed:
            self._start(Attempt(self._followed, is_sought=True))

    def shutdown(self) -> None:
        if self._attempt:
            self._attempt.watch.cancelled = True
        self._attempt = None
        self._job.abandon()

    def _follow(self) -> None:
        project = self._document.project
        if (project.data, project.keeps_scaling) != (self._followed, self._keeps_scaling):
            self._document.set_dataset(None)
            self.reload()

    def _settle(self) -> None:
        """Goes back to the project's own data, whose loading a choice may have interrupted."""
        self.shutdown()
        own, recipe = self._own_failure, self._followed
        if not recipe or self._document.dataset is not None or own.failure or own.absence:
            self._show(own)
        elif afar := self._far_source(recipe):
            self._show(DataState(absence=f"The project's data is on another computer, at {afar}, and was not read."))
        else:
            self._start(Attempt(recipe))

    def _far_source(self, recipe: DataRecipe) -> str | None:
        """A stranger's project must not make this computer call another. One that the user chose is no stranger."""
        sources = (source for source in (recipe.source, recipe.joined) if source and source not in self._trusted)
        return next((source for source in sources if is_on_another_computer(source, self._document.path)), None)

    def _start(self, attempt: Attempt) -> None:
        self.shutdown()
        self._attempt = attempt
        state = replace(self.state, loading=attempt.source, watch=attempt.watch)
        read = partial(attempt.read, input_shapes(self._document.project))
        self._job.start(watched_by(attempt.watch)(read), partial(self._finish, attempt))
        self._show(state if attempt.is_adjustment else DataState(attempt.source, attempt.watch))

    def _show(self, state: DataState) -> None:
        self.state = state
        self.state_changed.emit()

    def _finish(self, attempt: Attempt, loaded: Future[Dataset]) -> None:
        self._attempt = None
        try:
            dataset = loaded.result()
        except LayerloomError as error:
            (self._refuse if attempt.label else self._lack)(attempt, error)
        except Exception as error:
            self._show(DataState(failure=f"Layerloom met a fault in reading the data: {error}"))
            raise
        else:
            self._adopt(attempt, dataset)

    def _adopt(self, attempt: Attempt, dataset: Dataset) -> None:
        dataset = with_kept_scaling(self._document.project, dataset)
        assert dataset.recipe is not None
        self._trusted |= {dataset.recipe.source, dataset.recipe.joined}
        self._own_failure = DataState()
        if attempt.label:
            is_new = bool(attempt.paths or (attempt.is_adjustment and self.state.draft))
            project = self._network.project_for(dataset, over_template=is_new)
            if (before := self._document.dataset) is None or before.schema.targets != dataset.schema.targets:
                project = with_suited_loss(project, dataset)
            self._followed, self._keeps_scaling = dataset.recipe, project.keeps_scaling
            self._document.set_dataset(dataset)
            self._document.edit(project, attempt.label)
            apart = attempt.kept_apart and f" It was not joined to “{attempt.kept_apart}”, as no file names match."
            self.message.emit(f"Loaded {recipe_name(dataset.recipe)}.{apart}")
        else:
            self._document.set_dataset(dataset)
        self._show(DataState())
        if attempt.paths:
            self.brought.emit(attempt.paths)

    def _refuse(self, attempt: Attempt, error: LayerloomError) -> None:
        if attempt.choice_may_mend(error):
            self._show(attempt.as_draft(error))
            self.needs_choice.emit()
        else:
            self._settle()
            self._dialogs.show_error(f"“{source_name(attempt.source)}” can't be used as data.", str(error))

    def _lack(self, attempt: Attempt, error: LayerloomError) -> None:
        assert attempt.recipe is not None
        if isinstance(error, DataMissingError) and self._was_received():
            self._own_failure = DataState(absence=_CAME_WITHOUT)
            self._show(self._own_failure)
            if attempt.is_sought:
                self._ask_where(attempt.recipe, error)
            else:
                self.message.emit(_CAME_WITHOUT)
                self.came_without_data.emit()
            return
        choosable = attempt.choice_may_mend(error)
        self._own_failure = attempt.as_draft(error) if choosable else DataState(failure=str(error))
        self._show(self._own_failure)
        if isinstance(error, DataMissingError):
            self._ask_where(attempt.recipe, error)
        else:
            self._dialogs.show_error("The project's data can't be read.", str(error))

    def _was_received(self) -> bool:
        """A project has its runs beside it where it was trained, and not where only its file was sent."""
        document = self._document
        is_trained = bool(document.weights) and not document.model().untrained_layers
        return is_trained and document.path is not None and not runs_folder(document.path).exists()

    def _ask_where(self, recipe: DataRecipe, error: DataMissingError) -> None:
        explanation = f"{error} The network and its weights are safe, but training needs the data."
        if recipe.source.startswith(DOWNLOAD_PREFIX):
            answers = {"Download": Role.AcceptRole, "Later": Role.RejectRole}
            if self._dialogs.ask(f"Download {source_name(recipe.source)}?", explanation, answers) != "Later":
                self._start(Attempt(recipe, may_download=True))
            return
        pickers: dict[str, Callable[[str], Path | None]] = {
            "Find the file…": self.pick_file,
            "Find the folder…": self.pick_folder,
        }
        answers = dict.fromkeys(pickers, Role.AcceptRole) | {"Later": Role.RejectRole}
        answer = self._dialogs.ask("Where is the data now?", explanation, answers)
        if answer in pickers and (path := pickers[answer](f"Find “{source_name(error.source or recipe.source)}”")):
            self._start(Attempt(moved(recipe, error.source, path), CHANGE))
