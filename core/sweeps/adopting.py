"""Giving a project the settings of one trial, and its weights if they fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from layerloom.core.arrays import Weights
from layerloom.core.errors import LayerloomError
from layerloom.core.graph.graph import Graph
from layerloom.core.model import Model
from layerloom.core.project import Project
from layerloom.core.sweeps.ranges import with_values
from layerloom.core.sweeps.record import SweepRecord, Trial
from layerloom.core.sweeps.starting import same_samples
from layerloom.core.sweeps.store import runs_of
from layerloom.core.training.steering import with_frozen


@dataclass(frozen=True, eq=False)
class Adoption:
    """`project` has the trial's values and nothing else new. `trained` is the one that the `weights` were trained in.

    If there are no weights, `lack` says why.
    """

    project: Project
    trained: Project | None = None
    weights: Weights | None = None
    lack: str = ""

    def given_to(self, model: Model) -> Model:
        """Weights bring the data and the preprocessing that they were trained with, as a run's do."""
        if self.trained is None or self.weights is None:
            return Model(self.project, model.weights, model.given)
        data = self.project.data if same_samples(self.project.data, self.trained.data) else self.trained.data
        project = replace(self.project, data=data, schema=self.trained.schema)
        return Model(project, {**model.weights, **self.weights}, model.given)


def choose_trial(record: SweepRecord, number: int | None) -> Trial:
    """With no number, the best."""
    if not record.ranges:
        raise LayerloomError("A cross-validation varies no setting, so it has nothing to adopt.")
    if number is None:
        if record.best is None:
            raise LayerloomError("No trial has finished, so none is the best.")
        return record.best
    if not 1 <= number <= len(record.trials):
        raise LayerloomError(f"There is no trial {number}. The sweep has {len(record.trials):,}.")
    if (trial := record.trials[number - 1]).state == "failed":
        raise LayerloomError(f"Trial {number} failed, so it can't be adopted. {trial.reason}")
    return trial


def adoption(project: Project, record: SweepRecord, trial: Trial, folders: Sequence[Path]) -> Adoption:
    project = with_values(project, record.ranges, trial.values)
    if record.folds:
        return Adoption(project, lack="Each fold's weights saw only some of the data.")
    if trial.state != "finished":
        return Adoption(project, lack="The trial was not trained to the end.")
    if (run := runs_of(record, folders).get((trial.number, 0))) is None:
        return Adoption(project, lack="The trial's run is no longer there.")
    try:
        trained, weights = run.project(), run.final_weights()
    except LayerloomError as error:
        return Adoption(project, lack=str(error))
    if _essence(trained.graph) != _essence(project.graph):
        return Adoption(project, lack="The network has changed since the sweep began.")
    return Adoption(project, trained, weights)


def _essence(graph: Graph) -> object:
    """Names don't count, nor what is frozen."""
    return {node.id: node.layer for node in with_frozen(graph, ()).nodes}, set(graph.wires)
