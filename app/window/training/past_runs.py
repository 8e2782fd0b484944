"""Bringing an earlier run back: restoring it, resuming it, or training on from one of its moments."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from layerloom.app.window.dialogs import CANCEL, Role
from layerloom.app.window.training.errands import Errands
from layerloom.app.window.training.start import Resumed, Start, has_trained_weights
from layerloom.app.window.training.travel import ShownRun
from layerloom.core.arrays import Weights
from layerloom.core.data.conform import conform
from layerloom.core.data.dataset import Dataset
from layerloom.core.drawing.placement import placed
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.tensors import flatten_weights, nest_weights
from layerloom.core.graph.analysis import analyse
from layerloom.core.model import Model
from layerloom.core.project import Project
from layerloom.core.runs.listing import RunEntry
from layerloom.core.sweeps.starting import same_samples
from layerloom.core.training.figures import Checkpoint
from layerloom.core.training.steering import in_force, steered
from layerloom.widgets.runs.history import History

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow
    from layerloom.app.window.training.controls import TrainingControls

_RESUME = "Resume from there"


@dataclass(frozen=True, eq=False)
class _Loaded:
    entry: RunEntry
    project: Project
    checkpoint: Checkpoint
    weights: Weights
    history: History
    is_in_document: bool
    setback: str  # what is said if the newest checkpoint is damaged


class PastRuns(QObject):
    message = Signal(str)

    def __init__(self, window: "MainWindow", controls: "TrainingControls", parent: QObject) -> None:
        super().__init__(parent)
        self._window, self._document, self._controls = window, window.document, controls
        self._when_data_comes: Callable[[Dataset], None] | None = None
        self._turn = 0  # what was begun for another document, or before another request, is dropped
        self.errands = Errands("Past runs", self)
        self.errands.failed.connect(partial(window.dialogs.show_error, "The run can't be brought back."))
        self._document.dataset_changed.connect(self._data_came)
        self._document.about_to_be_replaced.connect(self._drop_requests)
        controls.changed.connect(self._drop_requests)

    def restore(self, entry: RunEntry, *, resume: bool = False) -> None:
        self._drop_requests()
        self._later(partial(_load, entry, self._document.weights), partial(self._take, resume))

    def train_from(self, shown: ShownRun, step: int, name: str) -> None:
        """A new run, with the present training settings, from that moment's network and weights."""
        self._later(partial(shown.timeline.weights, step), partial(self._branch, shown, f"{name}, step {step:,}"))

    def _later(self, work: Callable[[], object], then: Callable[..., None]) -> None:
        turn = self._turn
        self.errands.run(work, lambda result: then(result) if turn == self._turn else None)

    def _drop_requests(self) -> None:
        self._turn, self._when_data_comes = self._turn + 1, None

    def _take(self, resume: bool, loaded: _Loaded) -> None:
        entry, checkpoint = loaded.entry, loaded.checkpoint
        if loaded.setback:
            if (answer := self._ask_about_setback(loaded, resume)) == CANCEL:
                return
            resume = answer == _RESUME
        project = placed(steered(loaded.project, in_force(loaded.project, checkpoint.steering, checkpoint.step)))
        if entry.stray:
            if not self._window.files.may_discard():
                return
            self._document.replace(Model(project), name="Recovered")
            self._controls.library.adopt(entry.run.folder.parent)
        elif not (loaded.is_in_document or self._may_replace_weights()):
            return
        self._put(project, loaded.weights, f"restore {entry.name}")
        caution = " It trained on some of the project's validation data." * bool(entry.trial and entry.trial.fold)
        self.message.emit(f"Restored {entry.name}, as it was at step {checkpoint.step:,}.{caution}")
        if resume:
            self._with_data(lambda data: self._later(partial(_resumption, loaded, data), partial(self._resume, loaded)))
        else:
            self._later(partial(ShownRun.read, entry.run), self._controls.travel.show_run)

    def _ask_about_setback(self, loaded: _Loaded, resume: bool) -> str:
        answers, explanation = {} if resume else {"Restore that step": Role.ActionRole}, loaded.setback
        if loaded.entry.trial is None:
            answers = {_RESUME: Role.AcceptRole} | answers
            explanation += "\n\nResuming trains the lost steps again, with the same result."
        heading = f"The newest checkpoint of {loaded.entry.name} can't be used."
        return self._window.dialogs.ask(heading, explanation, answers | {CANCEL: Role.RejectRole})

    def _resume(self, loaded: _Loaded, start: Start) -> None:
        self._controls.resume(start, loaded.history)

    def _branch(self, shown: ShownRun, origin: str, weights: Weights) -> None:
        controls, now = self._controls, self._document.project
        controls.end_now()
        recorder = controls.library.recorder
        are_kept = controls.history.may_go_on and recorder is not None and not recorder.is_behind
        if are_kept or self._may_replace_weights():
            # Edits that the weights still fit, such as a frozen layer, are what the user wants to try.
            same_layers = {node.id for node in now.graph.nodes} >= {node.id for node in shown.analysis.network}
            fits = same_layers and not self._document.analysis.errors and _shapes(now) == _shapes(shown.project)
            project = replace(now, data=shown.project.data) if fits else replace(shown.project, training=now.training)
            self._put(placed(replace(project, schema=shown.project.schema)), weights, "go back to an earlier network")
            self._with_data(lambda _: controls.train(afresh=False, origin=origin))

    def _may_replace_weights(self) -> bool:
        if not (self._document.modified and has_trained_weights(self._document)):
            return True
        explanation = "The project has unsaved changes. Undo brings back its network and settings, but not its weights."
        answers = {"Save first": Role.AcceptRole, "Replace": Role.DestructiveRole, CANCEL: Role.RejectRole}
        answer = self._window.dialogs.ask("Replace the trained weights?", explanation, answers)
        return self._window.files.save() if answer == "Save first" else answer != CANCEL

    def _put(self, project: Project, weights: Weights, label: str) -> None:
        document, now = self._document, self._document.project
        self._controls.end_now()
        loaded = document.dataset.recipe if document.dataset else now.data
        data = now.data if same_samples(loaded, project.data) else project.data
        layout = now if now.graph == project.graph else replace(project, pins=now.pins)
        document.edit(replace(layout, training=project.training, data=data, schema=now.schema, marks=now.marks), label)
        document.set_weights(weights, project.schema)

    def _with_data(self, then: Callable[[Dataset], None]) -> None:
        self._when_data_comes = then
        self._data_came()

    def _data_came(self) -> None:
        if self._when_data_comes and self._document.dataset:
            then, self._when_data_comes = self._when_data_comes, None
            then(self._document.dataset)


def _load(entry: RunEntry, current: Weights) -> _Loaded:
    project, (checkpoint, setback) = entry.run.project(), entry.run.usable_checkpoint()
    arrays, held = flatten_weights(checkpoint.weights), flatten_weights(current)
    weights = nest_weights(arrays)
    same = all(key in held and held[key].tobytes() == each.tobytes() for key, each in flatten_weights(weights).items())
    try:
        history = History.of_run(entry.run, checkpoint.step, checkpoint.epochs_done)
    except LayerloomError:  # damaged curves are no reason not to go on
        history = History()
    return _Loaded(entry, project, checkpoint, weights, history, same, setback)


def _resumption(loaded: _Loaded, dataset: Dataset) -> Start:
    project, entry = loaded.project, loaded.entry
    if not same_samples(dataset.recipe, project.data):
        raise LayerloomError(f"The data is not the same as when {entry.name} began, so it can't be resumed.")
    data = conform(dataset, project.schema) if project.schema else dataset
    resumed = Resumed(entry.run, loaded.checkpoint)
    return Start(project, analyse(project.graph, data.schema), dataset, data, loaded.weights, resumed=resumed)


def _shapes(project: Project) -> object:
    facts = analyse(project.graph).facts
    return {(weight.layer, weight.name, weight.shape) for each in facts.values() for weight in each.weights}
