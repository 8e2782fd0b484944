"""What the table of runs says of each."""

from datetime import datetime

from layerloom.app.window.training.wording import scores
from layerloom.core.runs.differences import ABSENT
from layerloom.core.runs.listing import RunEntry
from layerloom.core.sweeps.store import SweepEntry
from layerloom.core.sweeps.wording import values_text
from layerloom.core.training.early_stopping import best_of
from layerloom.widgets.runs.table import STRAYS, RunRow


def best_scores(entry: RunEntry) -> str:
    return scores(best_of(entry.record.epochs)) if entry.record and entry.record.epochs else ABSENT


def last_scores(entry: RunEntry) -> str:
    return scores(entry.record.epochs[-1]) if entry.record and entry.record.epochs else ABSENT


def run_row(entry: RunEntry, colour: int | None = None, sweep: SweepEntry | None = None) -> RunRow:
    """`sweep` is the one that it belongs to."""
    group = STRAYS if entry.stray else sweep.name if sweep else ""
    if (record := entry.record) is None:
        cells = entry.name, ABSENT, ABSENT, ABSENT, entry.state, ABSENT
        return RunRow(entry.key, cells, entry.problem, None, group)
    try:
        moment = datetime.fromisoformat(record.started).astimezone()
        is_today = moment.date() == datetime.now().astimezone().date()
        started, when = f"{moment:%d %b %Y %H:%M}", moment.strftime("%H:%M" if is_today else "%d %b")
    except ValueError:
        started = when = ABSENT
    last, best = last_scores(entry), best_scores(entry)
    epochs = f"{record.step / record.steps_per_epoch:,.1f}".removesuffix(".0")
    origin = f" from {record.origin}" if record.origin else ""
    trials = sweep.record.trials if sweep and sweep.record else ()
    tried = next((values_text(each) for each in trials if entry.trial and each.number == entry.trial.trial), "")
    origin += f" with {tried}" * bool(tried)
    tip = (
        f"{entry.name}: started {started}{origin}. At step {record.step:,}.\nLast epoch: {last}.\n"
        f"Epoch with the lowest loss: {best}.\n\n{entry.run.folder}"
    )
    last, best = (each.removeprefix("validation ").removeprefix("accuracy ") for each in (last, best))
    return RunRow(entry.key, (entry.name, last, best, epochs, entry.state, when), tip, colour, group)
