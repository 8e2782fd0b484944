"""Which values to try next, and when to give a trial up. Optuna decides both.

Its study is made anew from the record for each question, so nothing of it needs storing, and a resumed sweep goes on
as if it had never stopped.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np

from layerloom.core.errors import SettingError
from layerloom.core.project import Project
from layerloom.core.sweeps.ranges import Range, values_of
from layerloom.core.sweeps.record import Method, SweepRecord, Trial
from layerloom.core.sweeps.values import MOST_TRIALS, Span

USUAL_TRIALS = 20
_RANDOM_AT_FIRST, _UNPRUNED_AT_FIRST = 6, 3
_ATTEMPTS = 2000  # at values that are new, which in a small space that is nearly used up are rare


def usual_method(project: Project, ranges: Sequence[Range]) -> Method:
    return "adaptive" if any(isinstance(values_of(project, each), Span) for each in ranges) else "grid"


def count_trials(project: Project, ranges: Sequence[Range], method: Method, wanted: int | None) -> int:
    """Never more than there are different choices."""
    spaces = [values_of(project, each) for each in ranges]
    different = math.prod(_size(space, method) for space in spaces)
    number = min(different, wanted or (different if method == "grid" else USUAL_TRIALS))
    if number > MOST_TRIALS:
        raise SettingError(f"That makes {number:,} trials, and a sweep has at most {MOST_TRIALS:,}. Try fewer values.")
    return int(number)


def next_report(epoch: int) -> int:
    """Trials are compared after epochs 1, 2, 3, 4, 6, 9, 13…, which are the same whatever their lengths."""
    due = 1
    while due <= epoch:
        due += max(1, due // 2)
    return due


class Search:
    def __init__(self, project: Project, record: SweepRecord) -> None:
        self._plan, self._epochs = record, project.training.epochs
        self._spaces = {each.name: values_of(project, each) for each in record.ranges}

    def next_values(self, record: SweepRecord) -> dict[str, str] | None:
        """None if all have been tried."""
        tried = [trial.values for trial in record.trials]
        if record.method == "grid":
            return next((values for values in self._grid if values not in tried), None)
        samplers = _optuna().samplers
        seed = int(np.random.SeedSequence([record.seed, len(tried)]).generate_state(1)[0])
        if record.method == "adaptive":
            sampler = samplers.TPESampler(seed=seed, n_startup_trials=_RANDOM_AT_FIRST)
            if (values := self._ask(self._study(record, sampler=sampler))) not in tried:
                return values
        study = _optuna().create_study(sampler=samplers.RandomSampler(seed))
        return next((values for _ in range(_ATTEMPTS) if (values := self._ask(study)) not in tried), None)

    def is_hopeless(self, record: SweepRecord, trial: Trial) -> bool:
        """Whether its best report is worse than the median of what the finished trials had at its latest."""
        if record.method != "adaptive" or record.figure is None or not trial.reports:
            return False
        warm_up = 0 if record.folds else math.ceil(self._epochs / 5)
        study = self._study(record, pruner=_optuna().pruners.MedianPruner(_UNPRUNED_AT_FIRST, warm_up))
        asked = study.ask()
        for step, score in trial.reports:
            asked.report(score, step)
        return bool(asked.should_prune())

    @cached_property
    def _grid(self) -> list[dict[str, str]]:
        """In order. Optuna shuffles it first, so that fewer trials than it has points are spread all over it."""
        if not self._spaces:
            return [{}]
        points = {name: each.grid() if isinstance(each, Span) else each for name, each in self._spaces.items()}
        optuna = _optuna()
        if math.prod(map(len, points.values())) > 50 * MOST_TRIALS:  # too large to list, so repeats are rare
            sampler = optuna.samplers.RandomSampler(self._plan.seed)
        else:
            sampler = optuna.samplers.GridSampler(points, seed=self._plan.seed)
        study = optuna.create_study(sampler=sampler)
        choices = {name: optuna.distributions.CategoricalDistribution(each) for name, each in points.items()}
        found = [study.ask(choices).params for _ in range(self._plan.planned)]
        return sorted(found, key=lambda values: [points[name].index(values[name]) for name in points])

    @cached_property
    def _distributions(self) -> dict[str, Any]:
        kinds = _optuna().distributions
        return {
            name: (kinds.IntDistribution if each.whole else kinds.FloatDistribution)(each.low, each.high, log=each.log)
            if isinstance(each, Span)
            else kinds.CategoricalDistribution(each)
            for name, each in self._spaces.items()
        }

    def _ask(self, study: Any) -> dict[str, str]:
        drawn = study.ask(self._distributions).params
        return {
            name: each.text_of(drawn[name]) if isinstance(each, Span) else drawn[name]
            for name, each in self._spaces.items()
        }

    def _study(self, record: SweepRecord, **parts: Any) -> Any:
        """A failed trial counts as one that was pruned at once, so that the search keeps away from its values."""
        optuna = _optuna()
        states = optuna.trial.TrialState
        study = optuna.create_study(
            direction="maximize" if record.figure and record.figure.is_share else "minimize", **parts
        )
        for trial in record.trials:
            if trial.state == "unfinished":
                continue
            finished = trial.state == "finished"
            try:
                past = optuna.trial.create_trial(
                    state=states.COMPLETE if finished else states.PRUNED,
                    value=trial.score if finished else None,
                    params={name: self._typed(name, text) for name, text in trial.values.items()},
                    distributions=self._distributions,
                    intermediate_values={} if trial.state == "failed" else dict(trial.reports),
                )
            except ValueError:  # a record that was edited by hand
                continue
            study.add_trial(past)
        return study

    def _typed(self, name: str, text: str) -> float | str:
        space = self._spaces[name]
        return (int if space.whole else float)(text) if isinstance(space, Span) else text


def _size(space: tuple[str, ...] | Span, method: Method) -> float:
    if not isinstance(space, Span):
        return len(space)
    return len(space.grid()) if method == "grid" else int(space.high - space.low) + 1 if space.whole else math.inf


def _optuna() -> ModuleType:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    return optuna
