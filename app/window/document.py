"""The open project: its history, weights, data and selection."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from layerloom.core.arrays import Weights
from layerloom.core.data.dataset import Dataset
from layerloom.core.data.schema import Schema
from layerloom.core.graph.analysis import Analysis, analyse
from layerloom.core.model import Model
from layerloom.core.project import Project


@dataclass(frozen=True)
class _Step:
    label: str
    project: Project
    selection: tuple[str, ...] = ()  # when the step was last left


class Document(QObject):
    """Every change goes through here, on the window's thread. Signals carry nothing, and come after the change.

    Weights, and the schema that they were trained with, are outside the history. `weights` keeps those of deleted
    layers, for undo, and may hold arrays that no longer fit their layer.
    """

    project_changed = Signal()  # any edit, undo or redo
    graph_changed = Signal()  # layers, settings or wires, but not positions
    analysis_changed = Signal()  # the graph, or the data that it is checked against
    selection_changed = Signal()
    weights_changed = Signal()
    dataset_changed = Signal()
    file_changed = Signal()  # `path` or `modified`
    about_to_be_replaced = Signal()  # the last moment to put a run's weights in the old project
    replaced = Signal()  # new or open; it comes before all the others

    def __init__(self, model: Model | None = None, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.dataset: Dataset | None = None
        self._start(Model(Project()) if model is None else model, None)

    def _start(self, model: Model, path: Path | None, name: str = "Untitled") -> None:
        self._history = [_Step("", model.project)]
        self._place = 0
        self._saved = model.project
        self._differs_from_file = False
        self._untitled_name = name
        self.path = path
        self.weights: Weights = model.weights
        self.given: Weights = model.given
        self.selection: tuple[str, ...] = ()
        self.analysis: Analysis = self._analyse(None)

    @property
    def project(self) -> Project:
        return self._history[self._place].project

    @property
    def modified(self) -> bool:
        return self._differs_from_file or self.project != self._saved

    @property
    def name(self) -> str:
        return self.path.stem if self.path else self._untitled_name

    @property
    def undo_label(self) -> str | None:
        return self._history[self._place].label if self._place else None

    @property
    def redo_label(self) -> str | None:
        return self._history[self._place + 1].label if self._place + 1 < len(self._history) else None

    def model(self) -> Model:
        """What is saved and exported."""
        graph = self.project.graph
        weights = {layer: arrays for layer, arrays in self.weights.items() if layer in graph}
        return Model(self.project, weights, {layer: arrays for layer, arrays in self.given.items() if layer in graph})

    def replace(
        self, model: Model, path: Path | None = None, dataset: Dataset | None = None, name: str = "Untitled"
    ) -> None:
        """Starts afresh with another project. `name` is shown until it has a path."""
        self.about_to_be_replaced.emit()
        self.dataset = dataset
        self._start(model, path, name)
        for signal in (
            self.replaced,
            self.project_changed,
            self.graph_changed,
            self.analysis_changed,
            self.selection_changed,
            self.weights_changed,
            self.dataset_changed,
            self.file_changed,
        ):
            signal.emit()

    def edit(self, project: Project, label: str) -> None:
        """One undo step, unless it changes nothing. `label` follows "Undo" in the menu."""
        before = self.project
        if project != before:
            self._history[self._place + 1 :] = [_Step(label, project)]
            self._go_to(self._place + 1, before)

    def undo(self) -> None:
        if self.undo_label is not None:
            self._go_to(self._place - 1, self.project)

    def redo(self) -> None:
        if self.redo_label is not None:
            self._go_to(self._place + 1, self.project)

    def select(self, layers: Iterable[str]) -> None:
        selection = tuple(layer for layer in dict.fromkeys(layers) if layer in self.project.graph)
        if selection != self.selection:
            self.selection = selection
            self.selection_changed.emit()

    def set_weights(self, weights: Weights, schema: Schema | None = None, *, given: Weights | None = None) -> None:
        """Merges in weights, which count as unsaved work. `given` are those of them that came from a file."""
        self.weights = {**self.weights, **weights}
        self.given = {**self.given, **(given or {})}
        self._differs_from_file = True
        if schema is not None and schema != self.project.schema:
            self._history = [replace(step, project=replace(step.project, schema=schema)) for step in self._history]
            if self.dataset is None:
                self.analysis = self._analyse(self.analysis)
                self.analysis_changed.emit()
        self.weights_changed.emit()
        self.file_changed.emit()

    def forget_weights(self, layers: Collection[str]) -> None:
        """The layers go back to the weights that their settings start them with."""
        self.weights = {layer: arrays for layer, arrays in self.weights.items() if layer not in layers}
        self.given = {layer: arrays for layer, arrays in self.given.items() if layer not in layers}
        self.set_weights({})

    def set_dataset(self, dataset: Dataset | None) -> None:
        if dataset is not self.dataset:
            self.dataset = dataset
            self.analysis = self._analyse(self.analysis)
            self.analysis_changed.emit()
            self.dataset_changed.emit()

    def set_untitled_name(self, name: str) -> None:
        """What it is called until it has a path."""
        self._untitled_name = name
        self.file_changed.emit()

    def mark_saved(self, path: Path) -> None:
        self.path, self._saved, self._differs_from_file = path, self.project, False
        self.file_changed.emit()

    def mark_unsaved(self) -> None:
        """Its file doesn't hold it, whatever is undone."""
        self._differs_from_file = True
        self.file_changed.emit()

    def _go_to(self, place: int, before: Project) -> None:
        self._history[self._place] = replace(self._history[self._place], selection=self.selection)
        self._place = place
        graph, selected = self.project.graph, self.selection
        wanted = selected
        # Typing adds after the selection, so it goes back and forth with the layers.
        if self._history[place].selection and graph.wiring.nodes.keys() != before.graph.wiring.nodes.keys():
            wanted = self._history[place].selection
        self.selection = tuple(layer for layer in wanted if layer in graph)
        graph_changed = graph != before.graph
        if graph_changed:
            self.analysis = self._analyse(self.analysis)
        self.project_changed.emit()
        if graph_changed:
            self.graph_changed.emit()
            self.analysis_changed.emit()
        if self.selection != selected:
            self.selection_changed.emit()
        self.file_changed.emit()

    def _analyse(self, previous: Analysis | None) -> Analysis:
        return analyse(self.project.graph, self.dataset.schema if self.dataset else self.project.schema, previous)
