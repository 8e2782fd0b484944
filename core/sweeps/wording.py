"""What the window and the command line both say about a sweep."""

from collections.abc import Iterator

from layerloom.core.runs.differences import ABSENT
from layerloom.core.sweeps.record import SweepRecord, Trial
from layerloom.core.wording import counted


def score_text(record: SweepRecord, trial: Trial) -> str:
    if record.figure is None or trial.score is None:
        return ABSENT
    spread = "" if trial.spread is None else f" ± {record.figure.format(trial.spread)}"
    return record.figure.format(trial.score) + spread


def values_text(trial: Trial) -> str:
    return ", ".join(f"{name} {value}" for name, value in trial.values.items())


def run_name(record: SweepRecord, trial: int, fold: int) -> str:
    if not record.ranges:
        return f"Fold {fold}"
    return f"Trial {trial}, fold {fold}" if fold else f"Trial {trial}"


def tally(record: SweepRecord) -> str:
    """How far it is."""
    if not record.ranges:
        return f"{sum(len(trial.results) for trial in record.trials)} of {record.folds} folds"
    ended = [(sum(trial.state == state for trial in record.trials), state) for state in ("pruned", "failed")]
    others = ", ".join(f"{number:,} {state}" for number, state in ended if number)
    return f"{record.done:,} of {counted(record.planned, 'trial')}" + (f" ({others})" if others else "")


def verdict(record: SweepRecord) -> str:
    """The result so far, in a sentence, or nothing."""
    failed = next((trial for trial in record.trials if trial.state == "failed"), None)
    if not record.ranges and failed:
        return f"It failed. {failed.reason}"
    best = record.best if record.ranges else next(iter(record.trials), None)
    if best is None or record.figure is None or best.score is None:
        return f"No trial has worked. Trial {failed.number}: {failed.reason}" if failed else ""
    score = f"{record.figure.title} {score_text(record, best)}"
    if record.ranges:
        return f"Best is trial {best.number}: {score}, with {values_text(best)}."
    return f"{score}, the mean and standard deviation of {len(best.results)} folds." if best.spread is not None else ""


def csv_rows(record: SweepRecord) -> Iterator[list[object]]:
    """A row for each run, and for each trial that has none."""
    keys = list(dict.fromkeys(key for trial in record.trials for each in trial.results for key in each.scores))
    names = [chosen.name for chosen in record.ranges]
    yield ["trial", *names, "state", "parameters", "operations", "fold", "samples", "epochs", *keys, "reason"]
    for trial in record.trials:
        own = [trial.number, *map(trial.values.get, names), trial.state, trial.parameters, trial.operations]
        for each in trial.results:
            yield [*own, each.fold or None, each.samples, each.epochs, *map(each.scores.get, keys), trial.reason]
        if not trial.results:
            yield [*own, *[None] * (3 + len(keys)), trial.reason]
