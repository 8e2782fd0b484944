"""Checking what is asked for, and making a sweep of it."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, get_args

from layerloom.core.data.dataset import Dataset
from layerloom.core.errors import SettingError
from layerloom.core.graph.analysis import analyse
from layerloom.core.model import Model, plan_run
from layerloom.core.project import Project
from layerloom.core.sweeps.folds import Folds
from layerloom.core.sweeps.ranges import Range, check_ranges
from layerloom.core.sweeps.record import MOST_FOLDS, Method, SweepRecord
from layerloom.core.sweeps.search import count_trials, usual_method
from layerloom.core.sweeps.starting import fair_start
from layerloom.core.sweeps.store import Sweep, add_sweep

_EARLY_STOPPING = "Early stopping picks each run's epoch on the data that scores it, so the scores are a little high."


@dataclass(frozen=True)
class Wish:
    """What is None is chosen to suit the ranges. `settings` of training hold for all trials."""

    ranges: Sequence[Range] = ()
    folds: int = 0
    method: Method | None = None
    trials: int | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)

    def settle(self, project: Project) -> tuple[Method, int]:
        """The method and the number of trials, or a `SettingError`."""
        if not (self.ranges or self.folds):
            raise SettingError("There is nothing to try. Give a setting a range, or ask for folds.")
        if self.folds and not (isinstance(self.folds, int) and 2 <= self.folds <= MOST_FOLDS):
            raise SettingError(f"The number of folds must be from 2 to {MOST_FOLDS}, not {self.folds}.")
        if self.method not in (None, *get_args(Method)):
            raise SettingError(f"The method must be grid, random or adaptive, not “{self.method}”.")
        if self.trials is not None and not (isinstance(self.trials, int) and self.trials > 0):
            raise SettingError(f"The number of trials must be a whole number from 1, not {self.trials}.")
        for chosen in self.ranges:
            if not chosen.layers and chosen.setting in self.settings:
                raise SettingError(f"{chosen.name}: it has both a range and one value. Give it one or the other.")
        project = replace(project, training=project.training.replace(**self.settings))
        check_ranges(project, self.ranges)
        method = (self.method or usual_method(project, self.ranges)) if self.ranges else "grid"
        return method, count_trials(project, self.ranges, method, self.trials)


def plan_sweep(model: Model, data: Dataset, wish: Wish, folders: Sequence[Path]) -> Sweep:
    """Nothing is written if it is refused."""
    method, planned = wish.settle(model.project)
    project, data, _ = plan_run(model, data, wish.settings, False)
    if not any(chosen.layers for chosen in wish.ranges):  # otherwise some trials may mend it
        analyse(project.graph, data.schema).program()
    folds = Folds(project, data, wish.folds)
    start = fair_start(Model(project, model.weights, model.given), folders, folded=bool(wish.folds))
    record = SweepRecord(
        id=secrets.token_hex(8),
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        ranges=tuple(wish.ranges),
        method=method,
        planned=planned,
        folds=wish.folds,
        seed=project.training.seed,
        notes=(*start.notes, *folds.notes, *[_EARLY_STOPPING] * (project.training.early_stopping != "off")),
    )
    return add_sweep(folders, start.project, start.weights, record)
