"""Suits the document's network to its data, without losing what the user has made."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from layerloom.app.window.dialogs import Dialogs, Role
from layerloom.app.window.document import Document
from layerloom.core.data.dataset import Dataset
from layerloom.core.drawing.placement import placed
from layerloom.core.errors import LayerloomError
from layerloom.core.graph.analysis import analyse
from layerloom.core.project import Project
from layerloom.core.templates import describe_template, fit_to_data, from_template, propose_template, template_names
from layerloom.core.templates.proposal import suits, templates_for
from layerloom.widgets.data.state import why_unsuited


class _Drawn(NamedTuple):
    template: str
    was_picked: bool  # by the user, and not proposed
    project: Project


class NetworkFitter(QObject):
    """It replaces a network unasked only while that is an untrained template, and always as a step to undo."""

    message = Signal(str)

    def __init__(self, document: Document, dialogs: Dialogs, is_training: Callable[[], bool], parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._dialogs, self._is_training = document, dialogs, is_training
        self._first: Project | None = None if document.project.graph.nodes else document.project
        self._drawn: list[_Drawn] = []
        self._first_name = document.name
        document.replaced.connect(self._start_over)
        document.project_changed.connect(self._retitle)

    @property
    def template(self) -> str | None:
        """The template that was drawn for the data, while the network is still that."""
        drawn = self._as_drawn()
        return drawn.template if drawn else None

    def project_for(self, data: Dataset, *, over_template: bool) -> Project:
        """The project with this data. A network drawn for the last data is drawn again; so may a first template be."""
        document = self._document
        project = replace(document.project, data=data.recipe)
        if self._is_training() or any(node.id in document.weights for node in project.graph.nodes):
            return project
        name, picked, before = self._as_drawn() or (None, False, self._first)
        is_untouched = before is not None and (project.graph, project.notes) == (before.graph, before.notes)
        if not (is_untouched and (name or over_template)):
            return project
        picked = picked and name in templates_for(data.schema)
        name = name if picked else propose_template(data.schema)
        return self._draw(name, data, before, picked=picked) if name else project

    def fit(self) -> None:
        project, data = self._document.project, self._document.dataset
        if data is None:
            return
        try:
            graph = fit_to_data(project.graph, data.schema)
        except LayerloomError:
            graph = project.graph
        analysis, name = analyse(graph, data.schema), propose_template(data.schema)
        is_suited = suits(analysis, data.schema)
        if name and not is_suited and (not graph.nodes or self._prefers(name, why_unsuited(analysis))):
            self.use_template(name)
            return
        self._document.edit(replace(project, graph=graph), "fit to the data")
        if is_suited:
            self.message.emit(f"The network {'already' if graph == project.graph else 'now'} fits the data.")
        else:
            self.message.emit("Fitting can't mend everything here. The line under the canvas says what is left.")

    def use_template(self, name: str) -> None:
        if data := self._document.dataset:
            drawn = self._as_drawn()
            picked = name != propose_template(data.schema)
            project = self._draw(name, data, drawn.project if drawn else None, picked=picked)
            self._document.edit(project, f"use the template {name}")
            self.message.emit(f"Drew {name} for the data. Undo brings back the last network, with its weights.")

    def _prefers(self, name: str, why: str) -> bool:
        answers = {f"Use {name}": Role.AcceptRole, "Keep my network": Role.RejectRole}
        explanation = f"{why}\n\nThe template {name} suits it. {describe_template(name)} Undo brings your network back."
        answer = self._dialogs.ask("Even when fitted, this network can't train on the data.", explanation, answers)
        return answers[answer] == Role.AcceptRole

    def _draw(self, name: str, data: Dataset, before: Project | None, *, picked: bool) -> Project:
        """Training settings that the user has changed since `before` are kept, unless the data is of another kind."""
        document = self._document
        current, drawn = document.project, placed(from_template(name, data))
        if _outline(drawn) == _outline(current):
            drawn = replace(drawn, graph=current.graph, positions=current.positions, blocks=current.blocks)
        self._drawn.append(_Drawn(name, picked, drawn))
        if before and before.schema and propose_template(before.schema) != propose_template(data.schema):
            before = None  # flips that suit cells would spoil spectrograms
        were = (before or current).training.settings()
        changed = {key: value for key, value in current.training.settings().items() if value != were[key]}
        schema = current.schema if document.weights else data.schema
        training = drawn.training.replace(**changed)
        return replace(drawn, training=training, schema=schema, notes=current.notes, budget=current.budget)

    def _as_drawn(self) -> _Drawn | None:
        project = self._document.project
        alike = [drawn for drawn in reversed(self._drawn) if drawn.project.graph == project.graph]
        return max(alike, key=lambda drawn: drawn.project.data == project.data, default=None)

    def _start_over(self) -> None:
        document = self._document
        is_template = document.path is None and document.name in template_names()
        self._first = document.project if is_template or not document.project.graph.nodes else None
        self._drawn, self._first_name = [], document.name

    def _retitle(self) -> None:
        """A project that was named after a template that is gone takes its data's name."""
        document = self._document
        if self._first and self._drawn and document.path is None and document.project.data:
            source = Path(document.project.data.source)
            document.set_untitled_name(source.stem if source.is_absolute() else self._first_name)


def _outline(project: Project) -> object:
    """What a graph is, whatever its layers' ids."""
    graph = project.graph
    names = {node.id: node.name for node in graph.nodes}
    wires = {replace(wire, source=names[wire.source], target=names[wire.target]) for wire in graph.wires}
    return [(node.name, node.layer) for node in graph.nodes], wires
