"""What is known of a sweep: its plan, its trials and their scores. It is immutable, so it may cross threads."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import ConfigDict, Field, NonNegativeInt, model_validator

from layerloom.core.formats.records import FORMAT, Record
from layerloom.core.sweeps.ranges import Range

Method: TypeAlias = Literal["grid", "random", "adaptive"]
TrialState: TypeAlias = Literal["unfinished", "finished", "pruned", "failed"]
Cost: TypeAlias = Literal["parameters", "operations"]

MOST_FOLDS = 100


@dataclass(frozen=True)
class Figure:
    """What trials are ranked by. `key` is a field of `Scores`."""

    key: str
    title: str
    is_share: bool = True

    @property
    def sign(self) -> int:
        """A share should be high, and an error low."""
        return 1 if self.is_share else -1

    def format(self, value: float) -> str:
        return f"{value:.1%}" if self.is_share else f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.4g}"


# The first that a network has is the one that counts. A loss can't be compared once the loss itself is varied.
FIGURES = (
    Figure("map50", "mAP@0.5"),
    Figure("recall50", "Recall@0.5"),
    Figure("accuracy", "Accuracy"),
    Figure("rmse", "RMSE", is_share=False),
    Figure("loss", "Loss", is_share=False),
)


def figure_in(scores: dict[str, float]) -> Figure:
    return next((figure for figure in FIGURES if figure.key in scores), FIGURES[-1])


@dataclass(frozen=True)
class FoldResult:
    """The validation scores of one run. `fold` counts from 1, and is 0 for the project's own split."""

    fold: int
    samples: int
    epochs: int
    scores: dict[str, float]

    @property
    def score(self) -> float:
        return self.scores[figure_in(self.scores).key]


@dataclass(frozen=True)
class Trial:
    """One choice of values, by the ranges' names. `reports` holds the scores on the way, by which it may be pruned."""

    number: int
    values: dict[str, str] = field(default_factory=dict)
    state: TrialState = "unfinished"
    reason: str = ""
    parameters: int = 0
    operations: int = 0
    results: tuple[FoldResult, ...] = ()
    reports: tuple[tuple[int, float], ...] = ()

    @property
    def score(self) -> float | None:
        """The mean over the folds so far."""
        return statistics.fmean(each.score for each in self.results) if self.results else None

    @property
    def spread(self) -> float | None:
        """The folds' sample standard deviation."""
        return statistics.stdev(each.score for each in self.results) if len(self.results) > 1 else None

    def means(self) -> dict[str, tuple[float, float | None]]:
        """Each score's mean and spread."""
        shared = [key for each in self.results[:1] for key in each.scores]
        found = {key: [each.scores[key] for each in self.results if key in each.scores] for key in shared}
        return {
            key: (statistics.fmean(each), statistics.stdev(each) if len(each) > 1 else None)
            for key, each in found.items()
        }

    def cost(self, kind: Cost) -> int:
        return self.parameters if kind == "parameters" else self.operations


class SweepRecord(Record):
    """`planned` is the number of trials. With no `folds`, each is judged on the project's own validation split."""

    model_config = ConfigDict(frozen=True)

    format: int = FORMAT
    id: str
    started: str
    ranges: tuple[Range, ...] = ()
    method: Method = "grid"
    planned: NonNegativeInt = 1
    folds: Annotated[int, Field(ge=0, le=MOST_FOLDS)] = 0
    seed: NonNegativeInt = 0
    notes: tuple[str, ...] = ()
    trials: tuple[Trial, ...] = ()

    @model_validator(mode="after")
    def _check_trials(self) -> Self:
        names = {chosen.name for chosen in self.ranges}
        for number, trial in enumerate(self.trials, 1):
            scored = all("loss" in each.scores for each in trial.results) and (
                trial.results or trial.state != "finished"
            )
            if trial.number != number or trial.values.keys() != names or not scored:
                raise ValueError(f"trial {number} doesn't belong to it")
        return self

    @property
    def fold_numbers(self) -> Sequence[int]:
        return range(1, self.folds + 1) if self.folds else (0,)

    @property
    def done(self) -> int:
        return sum(trial.state != "unfinished" for trial in self.trials)

    @property
    def finished(self) -> bool:
        return self.done >= self.planned

    @property
    def figure(self) -> Figure | None:
        return next((figure_in(each.scores) for trial in self.trials for each in trial.results), None)

    def ranked(self) -> list[Trial]:
        """The finished trials, best first. The lower loss settles a tie."""
        sign = self.figure.sign if self.figure else 1
        finished = [trial for trial in self.trials if trial.state == "finished"]
        return sorted(finished, key=lambda trial: (-sign * (trial.score or 0), trial.means()["loss"][0]))

    @property
    def best(self) -> Trial | None:
        return next(iter(self.ranked()), None)

    def trade_offs(self, kind: Cost) -> list[Trial]:
        """The trials that no other beats in both score and cost, cheapest first."""
        front: list[Trial] = []
        least = math.inf
        for trial in self.ranked():
            if trial.cost(kind) < least:
                if front and front[-1].score == trial.score:
                    front.pop()
                front.append(trial)
                least = trial.cost(kind)
        return front[::-1]

    def with_trial(self, trial: Trial) -> Self:
        trials = (*self.trials[: trial.number - 1], trial, *self.trials[trial.number :])
        return self.model_copy(update={"trials": trials})
