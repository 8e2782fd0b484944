"""Keeps the document's data set in step with the project's recipe."""

from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from layerloom.app.window.background import BackgroundJob
from layerloom.app.window.dialogs import Dialogs, Role
from layerloom.app.window.document import Document
from layerloom.core.data.dataset import DataRecipe, Dataset
from layerloom.core.data.loading import DataMissingError, load_recipe
from layerloom.core.errors import LayerloomError
from layerloom.core.model import input_shapes
from layerloom.core.templates import fit_to_data
from layerloom.widgets.inspector.data_panel import source_name

_DATA_FILES = "Data (*.npz *ubyte *ubyte.gz *.idx *.idx.gz)"


class DataKeeper(QObject):
    """Data is read off the window's thread. A choice that can't be read leaves the current data in place."""

    state_changed = Signal(str, str)  # the source being read, and why the project's own can't be; each may be blank
    message = Signal(str)

    def __init__(self, document: Document, dialogs: Dialogs, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._dialogs = document, dialogs
        self._job = BackgroundJob(self)
        self._followed: DataRecipe | None = None
        self._failure = ""
        document.replaced.connect(self._reload)
        document.project_changed.connect(self._follow)

    def choose_file(self) -> None:
        if path := self._dialogs.choose_file("Choose a data file", _DATA_FILES):
            self.choose(str(path))

    def choose_folder(self) -> None:
        if path := self._dialogs.choose_folder("Choose a data folder"):
            self.choose(str(path))

    def choose(self, source: str) -> None:
        current = self._document.project.data
        self._load(DataRecipe(source, current.validation) if current else DataRecipe(source), chosen=True)

    def fit_network(self) -> None:
        project, dataset = self._document.project, self._document.dataset
        if dataset is None:
            return
        try:
            graph = fit_to_data(project.graph, dataset.schema)
        except LayerloomError as error:
            self._dialogs.show_error("The network can't be fitted to this data.", str(error))
            return
        self._document.edit(replace(project, graph=graph), "fit to the data")
        if self._document.analysis.errors:
            self.message.emit("Fitting can't mend everything here. The line under the canvas says what is left.")
        else:
            self.message.emit(
                "The network " + ("already fits" if graph == project.graph else "now fits") + " the data."
            )

    def shutdown(self) -> None:
        self._job.abandon()

    def _follow(self) -> None:
        if self._document.project.data != self._followed:
            self._document.set_dataset(None)
            self._reload()

    def _reload(self) -> None:
        self._followed, self._failure = self._document.project.data, ""
        if self._followed is None or self._document.dataset is not None:
            self._job.abandon()
            self.state_changed.emit("", "")
        else:
            self._load(self._followed, chosen=False)

    def _load(self, recipe: DataRecipe, *, chosen: bool) -> None:
        work = partial(load_recipe, recipe, input_shapes=input_shapes(self._document.project))
        self._job.start(work, partial(self._adopt_choice if chosen else self._adopt, recipe))
        self.state_changed.emit(recipe.source, "")

    def _adopt(self, recipe: DataRecipe, loaded: Future[Dataset]) -> None:
        error = loaded.exception()
        self._failure = "" if error is None else str(error)
        self.state_changed.emit("", self._failure)
        if isinstance(error, DataMissingError):
            self._ask_where(recipe)
        elif isinstance(error, LayerloomError):
            self._dialogs.show_error("The project's data can't be read.", str(error))
        else:
            self._document.set_dataset(loaded.result())

    def _adopt_choice(self, recipe: DataRecipe, loaded: Future[Dataset]) -> None:
        self.state_changed.emit("", self._failure)
        try:
            dataset = loaded.result()
        except LayerloomError as error:
            if not self._failure:
                self._reload()  # the choice may have interrupted the loading of the project's own data
            self._dialogs.show_error(f"“{source_name(recipe.source)}” can't be used as data.", str(error))
            return
        self._followed, self._failure = dataset.recipe, ""
        self._document.set_dataset(dataset)
        self._document.edit(replace(self._document.project, data=dataset.recipe), "change the data")
        self.state_changed.emit("", "")
        self.message.emit(f"Loaded {source_name(recipe.source)}.")

    def _ask_where(self, recipe: DataRecipe) -> None:
        answers = {"Find the file…": Role.AcceptRole, "Find the folder…": Role.AcceptRole, "Later": Role.RejectRole}
        explanation = f"{self._failure} The network and its weights are safe, but training needs the data."
        answer = self._dialogs.ask("Where is the data now?", explanation, answers)
        title = f"Find “{source_name(recipe.source)}”"
        if answer == "Later":
            return
        path = self._dialogs.choose_file(title, _DATA_FILES) if "file" in answer else self._dialogs.choose_folder(title)
        if path:
            self._load(replace(recipe, source=str(path)), chosen=True)
