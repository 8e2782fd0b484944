"""Bringing in a network from another program."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog

from layerloom.app.window.background import BackgroundJob
from layerloom.app.window.features import Command, Feature
from layerloom.app.window.importing.dialogs import ProgressDialog, RefusalsDialog, ShapeDialog
from layerloom.core.arrays import Shape
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.onnx_in.refusals import ImportRefusedError, ShapeNeededError
from layerloom.core.formats.project.graph_json import holds_drawing
from layerloom.core.transfer.importing import JSON, ONNX, Imported, read_import
from layerloom.core.transfer.input_scaling import INPUT_SCALINGS, InputScaling, with_input_scaling
from layerloom.core.wording import counted

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow

_KINDS = f"ONNX models and graphs (*{ONNX} *{JSON})"
_SCALING_MENU = "Data/fit/Add &preprocessing"
_RAW = "It has no preprocessing, so values go in as they are. If it expects some, choose Data > Add preprocessing."


class Importing(Feature):
    """`dialog` is the one that is open, if any."""

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window, self._document = window, window.document
        self._job = BackgroundJob(self)
        self.dialog: QDialog | None = None
        window.document.about_to_be_replaced.connect(self.shutdown)

    def commands(self) -> Iterator[Command]:
        yield Command("import", "&Import a model…", self._choose, ["Ctrl+I"], "file-import-outline", menu="File/open")
        for key, scaling in INPUT_SCALINGS.items():
            yield Command(
                f"preprocess_{key}",
                f"Scale {scaling.title}",
                partial(self._add_scaling, scaling),
                menu=_SCALING_MENU,
                enabled=partial(self._may_add, scaling),
            )
        yield Command(
            "preprocess_fitted",
            "Fit a scaling to the data",
            self._fit_scaling,
            menu=_SCALING_MENU,
            enabled=lambda: self._document.project.keeps_scaling and self._document.dataset,
        )

    def taker_of(self, paths: Sequence[Path]) -> Callable[[], object] | None:
        for path in paths:  # a model may come with the file of its weights
            if path.suffix.lower() == ONNX or (path.suffix.lower() == JSON and holds_drawing(path)):
                return partial(self.start, path)
        return None

    def shutdown(self) -> None:
        self._job.abandon()
        self._show(None)

    def start(self, path: Path, shapes: Mapping[str, Shape] | None = None) -> None:
        """The open project stays until the file has been read, and the user has agreed to lose it."""
        waiting = ProgressDialog(path.name, self._window)
        waiting.rejected.connect(self._cancel)
        self._show(waiting)
        self._job.start(partial(read_import, path, shapes), partial(self._finish, path))

    def _choose(self) -> None:
        if path := self._window.dialogs.choose_file("Import a model", _KINDS):
            self.start(path)

    def _cancel(self) -> None:
        self.shutdown()
        self.message.emit("The import was cancelled.")

    def _show(self, dialog: QDialog | None) -> None:
        if self.dialog:
            self.dialog.hide()
            self.dialog.deleteLater()
        self.dialog = dialog
        if dialog:
            dialog.setWindowModality(Qt.WindowModality.WindowModal)
            dialog.show()

    def _finish(self, path: Path, result: Future[Imported]) -> None:
        self._show(None)
        try:
            imported = result.result()
        except ImportRefusedError as error:
            self._show(RefusalsDialog(path.name, error, self._window))
        except ShapeNeededError as error:
            asking = ShapeDialog(path.name, error.shapes, self._window)
            asking.accepted.connect(lambda: self.start(path, asking.shapes))
            self._show(asking)
        except LayerloomError as error:
            self._window.dialogs.show_error(f"“{path.name}” can't be imported.", str(error))
        else:
            self._adopt(path, imported)

    def _adopt(self, path: Path, imported: Imported) -> None:
        window, model = self._window, imported.model
        if not window.files.may_discard():
            self.message.emit(f"Kept “{self._document.name}”.")
            return
        self._document.replace(model, name=path.stem)
        window.reveal("network")
        layers, parameters = counted(len(model.project.graph.nodes), "layer"), model.analysis.parameters
        heading = f"Imported “{path.name}”: {layers}, with {counted(parameters, 'parameter')}."
        self.message.emit(heading)
        is_raw = model.project.keeps_scaling and model.project.schema is None
        sentences = [*imported.notes, *[_RAW] * is_raw, "To train it, drop your data on the window."]
        window.dialogs.tell(heading, "\n\n".join(sentences))

    def _may_add(self, scaling: InputScaling) -> bool:
        """Any other project scales its data already, and a second scaling would spoil that."""
        project = self._document.project
        is_raw = not project.schema or all(part.scaling.scale == (1.0,) for part in project.schema.inputs[:1])
        return project.keeps_scaling and is_raw and scaling.suits(project.graph)

    def _add_scaling(self, scaling: InputScaling) -> None:
        project, weights = with_input_scaling(self._document.project, scaling)
        if weights:
            self._document.set_weights(weights, given=weights)
        self._document.edit(project, "add preprocessing")
        self._window.reveal("network")
        self.message.emit(f"A layer after the input now scales {scaling.title}.")

    def _fit_scaling(self) -> None:
        self._document.edit(replace(self._document.project, keeps_scaling=False, schema=None), "fit a scaling")
        self.message.emit("The data is now scaled as in any other project. Train, so that the weights suit that.")
