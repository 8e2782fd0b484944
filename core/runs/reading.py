"""Reading the runs on disk: a numbered folder for each, in NAME.runs beside the project."""

import csv
import math
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
from pydantic import ConfigDict, NonNegativeInt

from layerloom.core.arrays import Array, Weights
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.atomic import write_bytes
from layerloom.core.formats.bounded import read_whole
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.project.project_file import SUFFIX, read_project
from layerloom.core.formats.records import FORMAT, Record, parse_record
from layerloom.core.formats.tensors import flatten_weights, nest_weights
from layerloom.core.project import Project
from layerloom.core.runs.checkpoint_file import read_checkpoint
from layerloom.core.runs.timeline import Timeline
from layerloom.core.training.early_stopping import best_of
from layerloom.core.training.figures import Checkpoint, EpochFigures, Steer

PROJECT, RECORD, CHECKPOINT = f"project{SUFFIX}", "run.json", "checkpoint.npz"
CHECKPOINT_BEFORE = "checkpoint-before.npz"
STEPS, RATES, EPOCHS = "steps.f32", "rates.f32", "epochs.csv"
STEP = np.dtype([("loss", "<f4"), ("accuracy", "<f4")])
LONGEST_NAME = 200
_NAME = "name.txt"

Ending: TypeAlias = Literal["", "stopped", "diverged", "pruned"]


@dataclass(frozen=True)
class TrialMark:
    """Says that a run belongs to the sweep with that id. `fold` counts from 1, and is 0 for the project's own split."""

    sweep: str
    trial: int
    fold: int = 0


class RunRecord(Record):
    """Enough to list a run without opening its checkpoint.

    It has `finished` if it trained to the end and its result was stored. `epochs` has the best and the last.
    """

    model_config = ConfigDict(allow_inf_nan=True, frozen=True)

    format: int = FORMAT
    started: str
    finished: bool = False
    id: str = ""
    origin: str = ""
    ending: Ending = ""
    step: NonNegativeInt = 0
    steps_per_epoch: NonNegativeInt = 0
    samples_per_epoch: NonNegativeInt = 0
    epochs: tuple[EpochFigures, ...] = ()
    steering: tuple[Steer, ...] = ()
    trial: TrialMark | None = None

    @property
    def best_step(self) -> int | None:
        return best_of(self.epochs).epoch * self.steps_per_epoch if self.epochs else None


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def finished(self) -> bool:
        return self.record().finished

    @property
    def number(self) -> int:
        return int(self.folder.name)

    @property
    def name(self) -> str:
        given = ""
        with suppress(FileError):
            given = self._read(_NAME).decode(errors="replace")
        return " ".join(given.split())[:LONGEST_NAME] or f"Run {self.number}"

    def rename(self, name: str) -> None:
        """The name has a file of its own, so that it can be changed while another process trains the run."""
        write_bytes(self.folder / _NAME, name.encode(errors="replace"))

    def record(self) -> RunRecord:
        record = parse_record(RunRecord, self._read(RECORD), str(self.folder / RECORD), FORMAT)
        return record if record.steps_per_epoch else self._completed(record)

    def project(self) -> Project:
        """The graph, data and settings that it began with."""
        return read_project(self.folder / PROJECT)[0]

    def checkpoint(self) -> Checkpoint:
        return read_checkpoint(self.folder / CHECKPOINT)

    def usable_checkpoint(self) -> tuple[Checkpoint, str]:
        """The newest, or if that is damaged the one before, with words that say so."""
        try:
            return self.checkpoint(), ""
        except FileError as damage:
            try:
                before = read_checkpoint(self.folder / CHECKPOINT_BEFORE)
            except FileError:
                raise damage from None
            setback = f"{damage} The checkpoint before it, from step {before.step:,}, takes its place."
        # The steering that came later is repeated too, so that the run ends as it would have.
        return replace(before, steering=self.record().steering), setback

    def final_weights(self) -> Weights:
        """Of a run that has finished. If its checkpoint is damaged, its timeline may have the same ones."""
        try:
            return nest_weights(flatten_weights(self.checkpoint().weights))
        except FileError:
            record, timeline = self.record(), self.timeline()
            step = record.step if self.project().training.early_stopping == "off" else record.best_step
            if step is None or step not in timeline.steps:
                raise
            return timeline.weights(step)

    def timeline(self) -> Timeline:
        return Timeline(self.folder)

    def steps(self) -> Array:
        """Each step's "loss" and "accuracy", which is NaN where there are no classes."""
        content = self._read(STEPS)
        return np.frombuffer(content, STEP, len(content) // STEP.itemsize)

    def rates(self, steps: int) -> Array:
        """The learning rates of the first so many steps, with NaN for any that were not recorded."""
        content = self._read(RATES) if (self.folder / RATES).exists() else b""
        known = np.frombuffer(content, "<f4", min(steps, len(content) // 4))
        return np.concatenate([known, np.full(steps - len(known), np.nan, np.float32)])

    def epochs(self) -> list[EpochFigures]:
        """A line that a crash cut short is left out."""
        lines = self._read(EPOCHS).decode(errors="replace").split("\n")[1:-1]
        try:
            return [_epoch(*row) for row in csv.reader(lines) if row]
        except (ValueError, TypeError, csv.Error):
            raise FileError(f"{self.folder / EPOCHS}: it is damaged.") from None

    def _completed(self, record: RunRecord) -> RunRecord:
        """The first runs said little of themselves, but their checkpoints tell the rest."""
        checkpoint = self.checkpoint()
        samples = float(next(iter(np.ravel(checkpoint.state.get("epoch", 0))), math.nan))
        if not 0 <= samples < math.inf:
            raise FileError(f"{self.folder / CHECKPOINT}: it is damaged or not a checkpoint.")
        under_way = math.ceil(samples / self.project().training.batch_size)
        per_epoch = (checkpoint.step - under_way) // checkpoint.epochs_done if checkpoint.epochs else checkpoint.step
        known = {"step": checkpoint.step, "steps_per_epoch": max(1, per_epoch), "epochs": checkpoint.epochs}
        return record.model_copy(update=known | {"id": f"{record.started}/{self.folder.name}"})

    def _read(self, name: str) -> bytes:
        return read_whole(self.folder / name)


def trial_of(run: Run) -> TrialMark | None:
    """None also if the run is damaged."""
    with suppress(LayerloomError):
        return run.record().trial
    return None


def runs_folder(project_path: Path) -> Path:
    return project_path.with_name(f"{project_path.name.removesuffix(SUFFIX)}.runs")


def list_runs(folder: Path) -> list[Run]:
    """Oldest first."""
    return [Run(entry) for entry in numbered_folders(folder).values()]


def numbered_folders(folder: Path, prefix: str = "") -> dict[int, Path]:
    """Those whose names are the prefix and a number, in order."""
    try:
        named = {entry.name[len(prefix) :]: entry for entry in folder.iterdir() if entry.name.startswith(prefix)}
    except OSError:
        return {}
    return dict(sorted((int(number), entry) for number, entry in named.items() if number.isdecimal()))


def _epoch(
    epoch: str, loss: str, accuracy: str, other_loss: str, other_accuracy: str, seconds: str, *boxes: str
) -> EpochFigures:
    cells = accuracy, other_loss, other_accuracy, *boxes
    first, second, third, *rest = (float(cell) if cell else None for cell in cells)
    return EpochFigures(int(epoch), float(loss), first, second, third, float(seconds), *rest)
