"""What a run shows while it trains."""

import sys

import click

from layerloom.app.cli.bar import BarDisplay
from layerloom.core.training.figures import EpochFigures, Progress
from layerloom.core.training.trainer import Trainer


class TrainingDisplay(BarDisplay):
    """A bar on standard error if that is a terminal, and a line on standard output for each epoch if `lines`."""

    def __init__(self, trainer: Trainer, *, lines: bool) -> None:
        super().__init__()
        self._trainer, self._lines = trainer, lines
        self._epochs = trainer.total_steps // trainer.steps_per_epoch
        self._task = self.bar.add_task("Training", total=trainer.total_steps, completed=trainer.step)

    def show(self, progress: Progress) -> None:
        if len(progress.losses):
            epoch = progress.first_step // self._trainer.steps_per_epoch + 1
            description = f"Epoch {epoch} of {self._epochs}, loss {progress.losses.mean():.4f}"
            self.bar.update(self._task, completed=self._trainer.step, description=description)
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
