"""`layerloom sweep`."""

from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import click

from layerloom.app.cli.data_options import DataOptions, data_options
from layerloom.app.cli.interruption import stop_requests
from layerloom.app.cli.options import json_option, project_argument, setting_options, site_options
from layerloom.app.cli.output import INTERRUPTED, compile_aloud, note, note_problems, present, report
from layerloom.app.cli.projects import naming, project_data
from layerloom.app.cli.sweep_display import SweepDisplay, sweep_result, sweep_text
from layerloom.core.cluster.errors import ClusterError
from layerloom.core.cluster.site import HERE, Site
from layerloom.core.data.dataset import Dataset
from layerloom.core.errors import LayerloomError, SettingError
from layerloom.core.formats.atomic import check_writable
from layerloom.core.model import Model, load
from layerloom.core.runs.folders import folders_for
from layerloom.core.sweeps.adopting import adoption, choose_trial
from layerloom.core.sweeps.planning import Wish, plan_sweep
from layerloom.core.sweeps.ranges import Range, named_range
from layerloom.core.sweeps.record import MOST_FOLDS, Method, SweepRecord
from layerloom.core.sweeps.search import USUAL_TRIALS
from layerloom.core.sweeps.store import Sweep, list_sweeps
from layerloom.core.sweeps.sweeper import Sweeper
from layerloom.core.sweeps.values import MOST_TRIALS
from layerloom.core.sweeps.wording import tally, values_text, verdict
from layerloom.core.training.settings import TrainingSettings


def _trial(context: click.Context, option: click.Parameter, text: str | None) -> str | None:
    if text is not None and text != "best" and not (text.isdecimal() and len(text) < 9):
        raise click.BadParameter(f"It must be a trial's number, or best, not “{text}”.")
    return text


@click.command("sweep")
@project_argument
@click.argument("texts", metavar="[SETTING=VALUES]...", nargs=-1)
@click.option("--folds", type=click.IntRange(2, MOST_FOLDS), metavar="K", help="Cross-validate with K folds.")
@click.option("--method", type=click.Choice(get_args(Method)), help="Without it: adaptive if there is a span, or grid.")
@click.option(
    "--trials",
    type=click.IntRange(1, MOST_TRIALS),
    metavar="N",
    help=f"How many to try. Without it: {USUAL_TRIALS}, or the whole grid.",
)
@click.option("--resume", is_flag=True, help="Finish the last sweep, with that sweep's settings.")
@click.option("--adopt", metavar="N|best", callback=_trial, help="Put a trial's settings and weights in the project.")
@click.option("--settings-only", is_flag=True, help="With --adopt, leave the project's weights as they are.")
@click.option(
    "--sweep", "number", type=click.IntRange(1), metavar="N", help="Show, resume or adopt from an earlier one."
)
@site_options
@data_options
@setting_options(TrainingSettings)
@json_option
def sweep(
    path: Path,
    texts: tuple[str, ...],
    folds: int | None,
    method: Method | None,
    trials: int | None,
    resume: bool,
    adopt: str | None,
    settings_only: bool,
    number: int | None,
    site: Site,
    chosen: DataOptions,
    as_json: bool,
    **options: Any,
) -> None:
    """Search over settings, cross-validate, or both.

    \b
      layerloom sweep PROJECT learning-rate=0.0001..0.1 dense1.units=32,64,128
      layerloom sweep PROJECT --folds 5
      layerloom sweep PROJECT --adopt best

    VALUES is a list, or a span LOW..HIGH that may be followed by :log, :linear or :POINTS for a grid. With no
    SETTING and no --folds, it shows the last sweep. The project is changed only by --adopt.
    """
    settings, is_new = present(options), bool(texts or folds)
    if is_new and (resume or number):
        raise click.UsageError(
            "--resume and --sweep are for a sweep that is there already. They take no ranges or folds."
        )
    if not is_new and (settings or method or trials or chosen != DataOptions(chosen.source if resume else None)):
        raise click.UsageError(
            "--resume uses the sweep's own settings. It takes only --data, for data that has moved, and where to run."
            if resume
            else "Say what to try, as in learning-rate=0.0001..0.1, or give --folds K."
        )
    if (method or trials or (adopt and is_new)) and not texts:
        raise click.UsageError(
            "--method, --trials and --adopt need a setting to vary, as in learning-rate=0.0001..0.1."
        )
    if settings_only and not adopt:
        raise click.UsageError("--settings-only goes with --adopt.")
    model = load(path)
    if adopt:
        check_writable(path)
    with naming(path):
        if is_new:
            found, data = _plan(path, model, Wish(_ranges(model, texts), folds or 0, method, trials, settings), chosen)
            _run(path, found, data, site)
        else:
            found = _find(path, number)
            if resume and not found.record().finished:
                _run(path, found, project_data(path, found.start()[0], chosen), site)
            elif resume or site != HERE:
                note("The sweep has finished already." if resume else "Nothing is run without --resume.")
    record = found.record()
    result, text = sweep_result(found, record, folders_for(path)), sweep_text(found, record)
    if adopt:
        result["adopted"], text = _adopt(path, record, adopt, settings_only, text + "\n" if is_new or resume else "")
    report(as_json, result, text)
    if (is_new or resume) and record.best is None:
        raise LayerloomError(f"{path}: {verdict(record)}")


def _ranges(model: Model, texts: tuple[str, ...]) -> list[Range]:
    if bare := next((text for text in texts if "=" not in text), None):
        raise click.UsageError(f"“{bare}” must be a setting, then = and its values, as in batch-size=32,64.")
    return [named_range(model.project, *text.rpartition("=")[::2]) for text in texts]


def _plan(path: Path, model: Model, wish: Wish, chosen: DataOptions) -> tuple[Sweep, Dataset]:
    try:
        wish.settle(model.project)  # before the data, which may take a while
    except SettingError as error:
        raise LayerloomError(f"{path}: {error}") from None
    data = project_data(path, model.project, chosen)
    found = plan_sweep(model, data, wish, folders_for(path))
    note_problems(data.problems)
    for words in found.record().notes:
        note(words)
    return found, data


def _find(path: Path, number: int | None) -> Sweep:
    sweeps = [entry.sweep for entry in list_sweeps(folders_for(path))]
    if not sweeps:
        raise LayerloomError(f"{path}: it has no sweep. Start one with learning-rate=0.0001..0.1, say, or --folds 5.")
    if found := next((each for each in sweeps if number in (None, each.number)), None):
        return found
    numbers = ", ".join(str(each.number) for each in reversed(sweeps))
    raise LayerloomError(f"{path}: it has no sweep {number}, only {numbers}.")


def _run(path: Path, found: Sweep, data: Dataset, site: Site) -> None:
    compile_aloud(site, "float32")
    with stop_requests() as stop:
        sweeper = Sweeper(found, data, folders_for(path), site, stop)
        try:
            with SweepDisplay(sweeper) as display:
                sweeper.run(display.show)
        except ClusterError as error:
            raise ClusterError(f"{error} To go on, here or there, use --resume.") from None
    if not sweeper.record.finished:
        note(f"Stopped after {tally(sweeper.record)}. To go on, run: layerloom sweep {path} --resume")
        raise click.exceptions.Exit(INTERRUPTED)


def _adopt(path: Path, record: SweepRecord, which: str, settings_only: bool, text: str) -> tuple[dict[str, Any], str]:
    """The project is read again, since someone may have saved it while the sweep ran."""
    model = load(path)
    try:
        trial = choose_trial(record, None if which == "best" else int(which))
        found = adoption(model.project, record, trial, folders_for(path))
    except LayerloomError as error:
        raise LayerloomError(f"{path}: {error}") from None
    if settings_only:
        found = replace(found, weights=None, lack="")
    adopted = found.given_to(model)
    adopted.save(path)
    if adopted.project.data != model.project.data:
        note("The project now has the data and the split that those weights were trained on.")
    rest = "and its weights." if found.weights else f"but not its weights. {found.lack} Train the project to get some."
    text += f"{path} now has the settings of trial {trial.number} ({values_text(trial)}), {' '.join(rest.split())}"
    return {"trial": trial.number, "weights": found.weights is not None}, text
