"""What a sweep shows while it runs, and its results as text and as JSON."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from layerloom.app.cli.bar import BarDisplay
from layerloom.app.cli.output import note, table_text
from layerloom.app.cli.terminal import printable
from layerloom.core.errors import LayerloomError
from layerloom.core.project import Project
from layerloom.core.runs.differences import ABSENT
from layerloom.core.sweeps.ranges import field_of
from layerloom.core.sweeps.record import SweepRecord, Trial
from layerloom.core.sweeps.store import Sweep, runs_of
from layerloom.core.sweeps.sweeper import Sweeper
from layerloom.core.sweeps.wording import score_text, tally, values_text, verdict


class SweepDisplay(BarDisplay):
    """On standard error: a line for each trial or fold that ends, and a bar if that is a terminal."""

    def __init__(self, sweeper: Sweeper) -> None:
        super().__init__()
        self._sweeper, self._record = sweeper, sweeper.record
        self._told = set(_lines(sweeper.record))
        self._task = self.bar.add_task("Starting", total=1)
        self._was_waiting = False

    def show(self) -> None:
        sweeper = self._sweeper
        if sweeper.record is not self._record:
            self._record = sweeper.record
            for line in _lines(self._record):
                if line not in self._told:
                    self._told.add(line)
                    self._say(line)
        while sweeper.news:
            self._say(sweeper.news.popleft())
        if sweeper.is_waiting and not self._was_waiting:
            self._say("Waiting for a worker.")
        self._was_waiting = sweeper.is_waiting
        if not self.bar.disable:
            self.bar.update(self._task, completed=sweeper.share_done, description=tally(self._record))

    def _say(self, line: str) -> None:
        if self.bar.disable:
            note(line)
        else:
            self.bar.console.print(printable(line), markup=False, highlight=False, emoji=False)


def sweep_text(sweep: Sweep, record: SweepRecord) -> str:
    title = record.figure.title if record.figure else "Score"
    if record.ranges:
        front, names = record.trade_offs("parameters"), [chosen.name for chosen in record.ranges]
        header = ["Trial", *names, "State", title, "Parameters", "Operations", ""]
        ranked = record.ranked()
        rows = [
            [
                str(trial.number),
                *(trial.values[name] for name in names),
                trial.state,
                score_text(record, trial),
                *(f"{cost:,}" if cost else ABSENT for cost in (trial.parameters, trial.operations)),
                "*" * (trial in front and len(front) > 1),
            ]
            for trial in (*ranked, *(trial for trial in record.trials if trial.state != "finished"))
        ]
        lines = [
            table_text(header, rows, len(names) + 2),
            *["* No other trial is both better and smaller."] * (len(front) > 1),
        ]
        lines += [f"Trial {each.number} failed. {each.reason}" for each in record.trials if each.state == "failed"]
    else:
        figure = record.figure
        rows = [
            [str(each.fold), f"{each.samples:,}", f"{each.scores['loss']:.4f}", figure.format(each.score)]
            for trial in record.trials
            for each in trial.results
            if figure
        ]
        lines = [table_text(["Fold", "Samples", "Loss", title], rows, 1)]
    rest = "" if record.finished else f"Sweep {sweep.number} has done {tally(record)}. To go on, add --resume."
    return "\n".join(filter(None, [*lines, verdict(record), rest]))


def sweep_result(sweep: Sweep, record: SweepRecord, folders: Sequence[Path]) -> dict[str, Any]:
    project, runs, best = sweep.start()[0], runs_of(record, folders), record.best

    def described(trial: Trial) -> dict[str, Any]:
        folds = [
            {"fold": each.fold or None, "samples": each.samples, "epochs": each.epochs, **each.scores}
            | {"run": str(run.folder) if (run := runs.get((trial.number, each.fold))) else None}
            for each in trial.results
        ]
        return {
            "trial": trial.number,
            "settings": _settings(project, record, trial),
            "state": trial.state,
            "reason": trial.reason or None,
            "score": trial.score,
            "spread": trial.spread,
            "scores": {key: {"mean": mean, "spread": spread} for key, (mean, spread) in trial.means().items()},
            "parameters": trial.parameters,
            "operations": trial.operations,
            "runs": folds,
        }

    trials = [described(trial) for trial in record.trials]
    return {
        "sweep": sweep.number,
        "finished": record.finished,
        "method": record.method if record.ranges else None,
        "figure": record.figure.key if record.figure else None,
        "best": best.number if best else None,
        "mean": best.score if best else None,
        "spread": best.spread if best else None,
        "folds": trials[best.number - 1]["runs"] if best and record.folds else [],
        "trials": trials,
        "trade_offs": {
            "parameters": [trial.number for trial in record.trade_offs("parameters")],
            "operations": [trial.number for trial in record.trade_offs("operations")],
        },
        "notes": record.notes,
    }


def _settings(project: Project, record: SweepRecord, trial: Trial) -> dict[str, Any]:
    """As numbers where they are numbers."""
    settings: dict[str, Any] = dict(trial.values)
    for chosen in record.ranges:
        with suppress(LayerloomError):  # the layer's package may be missing here
            settings[chosen.name] = field_of(project, chosen).parse(trial.values[chosen.name])
    return settings


def _lines(record: SweepRecord) -> list[str]:
    if not record.ranges:
        figure, results = record.figure, [each for trial in record.trials for each in trial.results]
        return [
            f"Fold {each.fold} of {record.folds}: {figure.title} {figure.format(each.score)}"
            for each in results
            if figure
        ]
    return [
        f"Trial {trial.number} ({values_text(trial)}): "
        + (score_text(record, trial) if trial.state == "finished" else f"{trial.state}. {trial.reason}")
        for trial in record.trials
        if trial.state != "unfinished"
    ]
