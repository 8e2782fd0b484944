"""What a run shows while it trains."""

import sys
from typing import Self

import click
from rich import progress as bars
from rich.console import Console

from layerloom.core.training.figures import EpochFigures, Progress
from layerloom.core.training.trainer import Trainer


class TrainingDisplay:
    """A bar on standard error if that is a terminal, and a line on standard output for each epoch if `lines`."""

    def __init__(self, trainer: Trainer, *, lines: bool) -> None:
        self._trainer, self._lines = trainer, lines
        self._epochs = trainer.total_steps // trainer.steps_per_epoch
        self._bar = bars.Progress(
            bars.TextColumn("{task.description}"),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeRemainingColumn(),
            console=Console(stderr=True, soft_wrap=True),
            disable=not sys.stderr.isatty(),
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
            refresh_per_second=4,
        )
        self._task = self._bar.add_task("Training", total=trainer.total_steps, completed=trainer.step)

    def __enter__(self) -> Self:
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def show(self, progress: Progress) -> None:
        if len(progress.losses):
            epoch = progress.first_step // self._trainer.steps_per_epoch + 1
            description = f"Epoch {epoch} of {self._epochs}, loss {progress.losses.mean():.4f}"
            self._bar.update(self._task, completed=self._trainer.step, description=description)
        if progress.epoch and self._lines:
            click.echo(self._epoch_line(progress.epoch), sys.stdout)

    def _epoch_line(self, figures: EpochFigures) -> str:
        forms = {
            "loss {:.4f}": figures.loss,
            "accuracy {:.2%}": figures.accuracy,
            "validation loss {:.4f}": figures.validation_loss,
            "validation accuracy {:.2%}": figures.validation_accuracy,
            "validation mAP@0.5 {:.2%}": figures.validation_map50,
            "validation recall@0.5 {:.2%}": figures.validation_recall50,
        }
        shown = ", ".join(form.format(value) for form, value in forms.items() if value is not None)
        return f"Epoch {figures.epoch} of {self._epochs}: {shown}"
