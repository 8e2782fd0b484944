"""`layerloom train`."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from threading import Event
from typing import Any

import click

from layerloom.app.cli.data_options import DataOptions, data_options
from layerloom.app.cli.interruption import stop_requests
from layerloom.app.cli.options import (
    json_option,
    merge_option,
    project_argument,
    setting_option,
    setting_options,
    site_options,
)
from layerloom.app.cli.output import INTERRUPTED, compile_aloud, note, note_problems, present, report
from layerloom.app.cli.projects import naming, project_data
from layerloom.app.cli.storing import store_result, with_loss
from layerloom.app.cli.training_display import TrainingDisplay
from layerloom.core.arrays import Weights
from layerloom.core.cluster.errors import ClusterError
from layerloom.core.cluster.site import Site
from layerloom.core.data.conform import conform
from layerloom.core.data.dataset import Dataset
from layerloom.core.data.errors import DataError
from layerloom.core.engine.devices import DeviceError
from layerloom.core.errors import DivergedError, LayerloomError
from layerloom.core.formats.atomic import check_writable
from layerloom.core.formats.errors import FileError
from layerloom.core.graph.analysis import analyse
from layerloom.core.layers.ends import Output
from layerloom.core.model import Model, load, plan_run
from layerloom.core.project import Project
from layerloom.core.runs.folders import folders_for, last_run
from layerloom.core.runs.reading import Run, runs_folder
from layerloom.core.runs.recorder import Recorder
from layerloom.core.training.diagnosis import RolledBackError
from layerloom.core.training.early_stopping import best_of
from layerloom.core.training.figures import EpochFigures
from layerloom.core.training.session import Session
from layerloom.core.training.settings import TrainingSettings
from layerloom.core.training.steering import in_force, steered
from layerloom.core.training.trainer import Trainer
from layerloom.core.transfer.kept_scaling import with_kept_scaling


@click.command()
@project_argument
@data_options
@setting_option(Output, "loss")
@setting_options(TrainingSettings)
@site_options
@merge_option
@click.option("--continue", "carry_on", is_flag=True, help="Start from the current weights, not from fresh ones.")
@click.option("--resume", is_flag=True, help="Finish the last run, with that run's settings.")
@json_option
def train(
    path: Path,
    chosen: DataOptions,
    loss: str | None,
    carry_on: bool,
    resume: bool,
    site: Site,
    as_json: bool,
    **options: Any,
) -> None:
    """Train as a new run, and store the weights in the project.

    What is not given comes from the project. After Ctrl-C, --resume goes on where the run stopped, on any device or
    workers.
    """
    settings = present(options)
    if resume and (carry_on or settings or loss or chosen != DataOptions(chosen.source)):
        raise click.UsageError(
            "--resume uses the run's own settings. It takes only --data, for data that has moved, and where to train."
        )
    model = load(path)
    check_writable(path)
    with naming(path):
        if resume:
            _resume(path, model, chosen.source, site, as_json)
        else:
            if loss:
                if not any(isinstance(node.layer, Output) for node in model.project.graph.nodes):
                    raise LayerloomError(f"{path}: --loss sets the loss of an Output layer, and this network has none.")
                model = replace(model, project=replace(model.project, graph=with_loss(model.project.graph, loss)))
            data = project_data(path, model.project, chosen)
            plan = plan_run(model, data, settings, carry_on, keep_loss=bool(loss))
            _start(path, model, plan, settings, carry_on, site, as_json)


def _start(
    path: Path,
    before: Model,
    plan: tuple[Project, Dataset, Weights],
    settings: Mapping[str, Any],
    carry_on: bool,
    site: Site,
    as_json: bool,
) -> None:
    project, data, weights = plan
    analyse(project.graph, data.schema).program()
    note_problems(data.problems)
    for name in settings:
        if not project.training.applies(name):
            note(f"--{name.replace('_', '-')} has no effect with this run's optimiser and schedule.")
    compile_aloud(site, project.training.precision)
    with Trainer(project, data, weights, site=site) as trainer:
        _run_to_end(path, before, project, trainer, None, as_json, "the trained weights" if carry_on else "")


def _resume(path: Path, before: Model, source: str | None, site: Site, as_json: bool) -> None:
    if (run := last_run(path)) is None:
        raise LayerloomError(f"{path}: there is no run to resume in {runs_folder(path)}.")
    project, (checkpoint, setback) = run.project(), run.usable_checkpoint()
    if setback:
        note(setback)
    elif run.finished:
        result = _result(run, project.training, run.epochs() if as_json else checkpoint.epochs, 0, 0)
        report(as_json, result, "The last run has finished already.")
        return
    data = project_data(path, project, DataOptions(source))
    if data.recipe and project.data and data.recipe.fingerprint != project.data.fingerprint:
        raise DataError(f"{data.recipe.source}: this is not the data that the run began with, so it can't be resumed.")
    data = with_kept_scaling(project, data)
    data = conform(data, project.schema) if project.schema else data
    project = replace(project, data=data.recipe)
    compile_aloud(site, project.training.precision)
    with Trainer.resume(project, data, checkpoint, site=site) as trainer:
        _run_to_end(path, before, project, trainer, run, as_json)


def _run_to_end(
    path: Path, before: Model, project: Project, trainer: Trainer, run: Run | None, as_json: bool, origin: str = ""
) -> None:
    session = None
    began, recorder = time.perf_counter(), Recorder(project, folders_for(path), origin)
    epochs = {epoch.epoch: epoch for epoch in trainer.epochs}
    try:
        with stop_requests(trainer.stop) as stop, Session(trainer, recorder, run) as session:
            if run and as_json:
                with suppress(FileError):  # damaged curves are no reason not to go on
                    epochs |= {epoch.epoch: epoch for epoch in run.epochs()[: trainer.epochs_done]}
            speed, hints = _advance(session, stop, epochs if as_json else None)
            seconds = time.perf_counter() - began
            if trainer.finished:
                session.save()
                recorder.wait()
                trained = steered(project, in_force(project, trainer.steering, trainer.step))
                store_result(path, before, recorder.run, trained, trainer.snapshot().weights)
                session.finished = True
    except RolledBackError as error:
        raise DivergedError(_diverged(error)) from None
    except ClusterError as error:
        raise ClusterError(f"{error} {_stopped(trainer.step, trainer, recorder)}") from None
    except DeviceError as error:
        step = session.kept.step if session else 0
        raise DeviceError(f"{error} {_stopped(step, trainer, recorder)}" if step else str(error)) from None
    finally:
        _note_news(recorder)
    if not trainer.finished:
        note(_stopped(trainer.step, trainer, recorder))
        raise click.exceptions.Exit(INTERRUPTED)
    shown = [epochs[number] for number in sorted(epochs)] if as_json else trainer.epochs
    result = _result(recorder.run, project.training, shown, speed, seconds) | {"hints": hints}
    lines = [f"Trained in {seconds:.1f} s, at {speed:,.0f} samples a second. The weights are in {path}."]
    ended = f"after epoch {trainer.epochs_done} of {project.training.epochs}."
    if project.training.early_stopping != "off":
        stopped = f"Stopped early, {ended} "
        kept = f"Kept the weights of epoch {trainer.kept_epoch}, the best."
        lines.insert(0, stopped + kept if result["stopped_early"] else kept)
    elif result["stopped_early"]:
        lines.insert(0, f"Converged, {ended}")
    report(as_json, result, "\n".join(lines))


def _advance(session: Session, stop: Event, epochs: dict[int, EpochFigures] | None) -> tuple[float, list[str]]:
    """Gives the samples a second, and the hints. Each epoch goes into `epochs`, or else is printed."""
    samples, busy, hints = 0, 0.0, []
    with TrainingDisplay(session.trainer, lines=epochs is None) as display:
        while not (session.trainer.finished or stop.is_set()):
            progress = session.advance()
            display.show(progress)
            samples, busy = samples + progress.samples, busy + progress.seconds
            if progress.epoch and epochs is not None:
                epochs[progress.epoch.epoch] = progress.epoch
            for hint in session.take_hints():
                hints.append(hint.text)
                note(f"Hint: {hint.text}")
            _note_news(session.recorder)
    return samples / busy if busy else 0, hints


def _stopped(step: int, trainer: Trainer, recorder: Recorder) -> str:
    then = "Its latest checkpoint could not be written." if recorder.is_behind else "To go on, add --resume."
    return f"Stopped at step {step:,} of {trainer.total_steps:,}. {then}"


def _note_news(recorder: Recorder) -> None:
    while recorder.news:
        note(recorder.news.popleft())


def _diverged(error: RolledBackError) -> str:
    options = " ".join(f"--{name.replace('_', '-')} {value:g}" for name, value in error.diagnosis.remedy.items())
    remedy = f" Train again with {options}." if options else ""
    kept = f", and the run keeps its last good ones, from step {error.good_step:,}" if error.good_step else ""
    return f"{error}{remedy} The project's weights are unharmed{kept}."


def _result(
    run: Run | None, settings: TrainingSettings, epochs: Sequence[EpochFigures], speed: float, seconds: float
) -> dict[str, Any]:
    done = epochs[-1].epoch if epochs else 0
    return {
        "epochs": [present(asdict(epoch)) for epoch in epochs],
        "stopped_early": done < settings.epochs,
        "kept_epoch": best_of(epochs).epoch if epochs and settings.early_stopping != "off" else done,
        "samples_per_second": speed,
        "seconds": seconds,
        "run": str(run.folder) if run else None,
    }
