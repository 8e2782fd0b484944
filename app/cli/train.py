"""`layerloom train`."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from layerloom.app.cli.data_options import DataOptions, data_options
from layerloom.app.cli.interruption import stop_requests
from layerloom.app.cli.options import (
    json_option,
    project_argument,
    setting_option,
    setting_options,
)
from layerloom.app.cli.output import INTERRUPTED, note, note_if_compiling, note_problems, present, report
from layerloom.app.cli.projects import naming, project_data
from layerloom.app.cli.storing import despite_file_errors, store_result, with_loss
from layerloom.app.cli.training_display import TrainingDisplay
from layerloom.core.data.conform import conform
from layerloom.core.data.dataset import Dataset
from layerloom.core.data.errors import DataError
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.atomic import check_writable
from layerloom.core.graph.analysis import analyse
from layerloom.core.layers.ends import Output
from layerloom.core.model import Model, load, plan_run
from layerloom.core.project import Project
from layerloom.core.training.early_stopping import best_of
from layerloom.core.training.figures import EpochFigures
from layerloom.core.training.runs import Run, RunRecorder, list_runs, runs_folder, start_run
from layerloom.core.training.settings import TrainingSettings
from layerloom.core.training.trainer import Trainer


@click.command()
@project_argument
@data_options
@setting_option(Output, "loss")
@setting_options(TrainingSettings)
@click.option("--device", type=click.Choice(["cpu"]), expose_value=False, help="What to train on.")
@click.option("--continue", "carry_on", is_flag=True, help="Start from the current weights, not from fresh ones.")
@click.option("--resume", is_flag=True, help="Finish the last run, with that run's settings.")
@json_option
def train(
    path: Path,
    chosen: DataOptions,
    loss: str | None,
    carry_on: bool,
    resume: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Train as a new run, and store the weights in the project.

    What is not given comes from the project. After Ctrl-C, --resume goes on where the run stopped.
    """
    settings = present(options)
    if resume and (carry_on or settings or loss or chosen != DataOptions(chosen.source)):
        raise click.UsageError("--resume uses the run's own settings. It takes only --data, for data that has moved.")
    model = load(path)
    check_writable(path)
    with naming(path):
        if resume:
            _resume(path, chosen.source, as_json)
        else:
            if loss:
                model = replace(model, project=replace(model.project, graph=with_loss(model.project.graph, loss)))
            _start(path, model, project_data(path, model.project, chosen), settings, carry_on, as_json)


def _start(path: Path, model: Model, data: Dataset, settings: Mapping[str, Any], carry_on: bool, as_json: bool) -> None:
    project, data, weights = plan_run(model, data, settings, carry_on)
    analyse(project.graph, data.schema).program()
    note_problems(data.problems)
    for name in settings:
        if not project.training.applies(name):
            note(f"--{name.replace('_', '-')} has no effect with this run's optimiser and schedule.")
    note_if_compiling(project.training.precision)
    with Trainer(project, data, weights) as trainer:
        _run_to_end(path, project, trainer, None, as_json)


def _resume(path: Path, source: str | None, as_json: bool) -> None:
    runs = list_runs(runs_folder(path))
    if not runs:
        raise LayerloomError(f"{path}: there is no run to resume in {runs_folder(path)}.")
    run = runs[-1]
    project, checkpoint = run.project(), run.checkpoint()
    if run.finished:
        report(as_json, _result(run, project.training, checkpoint.epochs, 0, 0), "The last run has finished already.")
        return
    data = project_data(path, project, DataOptions(source))
    if data.recipe and project.data and data.recipe.fingerprint != project.data.fingerprint:
        raise DataError(f"{data.recipe.source}: this is not the data that the run began with, so it can't be resumed.")
    data = conform(data, project.schema) if project.schema else data
    project = replace(project, data=data.recipe)
    note_if_compiling(project.training.precision)
    with Trainer.resume(project, data, checkpoint) as trainer:
        _run_to_end(path, project, trainer, run, as_json)


def _run_to_end(path: Path, project: Project, trainer: Trainer, run: Run | None, as_json: bool) -> None:
    samples, busy, began = 0, 0.0, time.perf_counter()
    with stop_requests() as stop:
        run = run or start_run(runs_folder(path), project, trainer.checkpoint())
        recorder = RunRecorder(run, trainer.checkpoint)
        with TrainingDisplay(trainer, lines=not as_json) as display:
            while not (trainer.finished or stop.is_set()):
                progress = trainer.advance()
                with despite_file_errors():
                    recorder.record(progress)
                display.show(progress)
                samples, busy = samples + progress.samples, busy + progress.seconds
        seconds = time.perf_counter() - began
        if not trainer.finished:
            recorder.save()
            note(f"Stopped at step {trainer.step:,} of {trainer.total_steps:,}. To go on, add --resume.")
            raise click.exceptions.Exit(INTERRUPTED)
        with despite_file_errors():
            recorder.save()
        store_result(path, run, project, trainer.snapshot().weights)
    speed = samples / busy if busy else 0
    result = _result(run, project.training, trainer.epochs, speed, seconds)
    lines = [f"Trained in {seconds:.1f} s, at {speed:,.0f} samples a second. The weights are in {path}."]
    if project.training.early_stopping != "off":
        stopped = f"Stopped early, after epoch {len(trainer.epochs)} of {project.training.epochs}. "
        kept = f"Kept the weights of epoch {trainer.kept_epoch}, the best."
        lines.insert(0, stopped + kept if result["stopped_early"] else kept)
    report(as_json, result, "\n".join(lines))


def _result(
    run: Run, settings: TrainingSettings, epochs: Sequence[EpochFigures], speed: float, seconds: float
) -> dict[str, Any]:
    return {
        "epochs": [present(asdict(epoch)) for epoch in epochs],
        "stopped_early": len(epochs) < settings.epochs,
        "kept_epoch": best_of(epochs).epoch if epochs and settings.early_stopping != "off" else len(epochs),
        "samples_per_second": speed,
        "seconds": seconds,
        "run": str(run.folder),
    }
