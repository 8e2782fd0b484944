"""Writes one run's files. A save costs the same however long the run has been."""

import csv
import io
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple, fields
from pathlib import Path
from typing import BinaryIO

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.formats.atomic import link_or_copy, put_in_place, temporary_beside, write_bytes, writing
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.project.project_file import write_project
from layerloom.core.formats.tensors import flatten_weights
from layerloom.core.project import Project
from layerloom.core.runs.checkpoint_file import write_checkpoint
from layerloom.core.runs.folders import add_folder
from layerloom.core.runs.frozen import FrozenWeights, keep_frozen
from layerloom.core.runs.lock import FolderLock
from layerloom.core.runs.reading import (
    CHECKPOINT,
    CHECKPOINT_BEFORE,
    EPOCHS,
    PROJECT,
    RATES,
    RECORD,
    STEPS,
    Run,
    RunRecord,
)
from layerloom.core.training.figures import Checkpoint, EpochFigures, Progress

_HEADER = [field.name for field in fields(EpochFigures)]


def start_run(folder: Path, project: Project, record: RunRecord, checkpoint: Checkpoint, number: int) -> Run:
    """Adds a run, which can be resumed from the moment that it appears."""

    def fill(draft: Path) -> None:
        write_project(draft / PROJECT, project, {}, {})
        (draft / STEPS).touch()
        (draft / EPOCHS).write_bytes(_lines([_HEADER]))
        frozen = {node.id for node in project.graph.nodes if node.layer.frozen}
        keep_frozen(draft, flatten_weights({key: held for key, held in checkpoint.weights.items() if key in frozen}))
        write_checkpoint(draft / CHECKPOINT, checkpoint)
        _write_record(draft, record)

    return Run(add_folder(folder, fill, least=number))


class RunWriter:
    """It has the run to itself until it is closed. Any failure is a `FileError`, and the call may be made again."""

    def __init__(self, run: Run) -> None:
        self.run = run
        with writing(run.folder):
            self._lock = FolderLock(run.folder)
            self._epochs_end = (run.folder / EPOCHS).stat().st_size if (run.folder / EPOCHS).exists() else 0
        for litter in (*run.folder.glob(".*.tmp"), *run.folder.glob("*/.*.tmp")):  # from a process that was killed
            with suppress(OSError):
                litter.unlink()

    def close(self) -> None:
        self._lock.close()

    def add_figures(self, figures: Sequence[Progress]) -> None:
        """They go before their checkpoint. If they get ahead of it, resuming cuts them back."""
        if not figures:
            return
        first = figures[0].first_step
        losses = np.concatenate([each.losses for each in figures])
        accuracies = np.concatenate([_known(each.accuracies, each) for each in figures])
        self._put(STEPS, first, np.column_stack([losses, accuracies]))
        self._put(RATES, first, np.concatenate([_known(each.rates, each) for each in figures])[:, None])
        if lines := _lines(astuple(each.epoch) for each in figures if each.epoch):
            with self._changing(EPOCHS) as file:
                file.seek(self._epochs_end)
                file.write(lines)
            self._epochs_end += len(lines)

    def cut_back(self, checkpoint: Checkpoint, unwritten: Sequence[Progress]) -> None:
        """Forgets the figures of later steps. `unwritten` are those that will be added next."""
        self._put(STEPS, checkpoint.step, np.empty((0, 2)))
        self._put(RATES, checkpoint.step, np.empty((0, 1)))
        epochs = {each.epoch: each for each in checkpoint.epochs}
        with suppress(FileError):  # damaged curves are no reason not to go on
            epochs |= {each.epoch: each for each in self.run.epochs() if each.epoch <= checkpoint.epochs_done}
        numbers = sorted(epochs.keys() - {each.epoch.epoch for each in unwritten if each.epoch})
        content = _lines([_HEADER, *(astuple(epochs[number]) for number in numbers)])
        write_bytes(self.run.folder / EPOCHS, content)
        self._epochs_end = len(content)

    def keep_record(self, record: RunRecord) -> None:
        _write_record(self.run.folder, record)

    def keep_checkpoint(self, checkpoint: Checkpoint, frozen: FrozenWeights, sound_step: int | None) -> None:
        """`sound_step` is that of the one on disk, if it is known to be sound. It then stays, to fall back on."""
        path = self.run.folder / CHECKPOINT
        if sound_step is not None and checkpoint.step < sound_step:
            self.drop_checkpoint_before()  # it may be of the steps that are now void
        with temporary_beside(path) as outgoing:
            keeps_it = False
            if sound_step is not None and checkpoint.step > sound_step:
                with suppress(OSError):  # the new one matters more
                    link_or_copy(path, outgoing)
                    keeps_it = True
            write_checkpoint(path, checkpoint, frozen)
            if keeps_it:
                with suppress(OSError):
                    put_in_place(outgoing, self.run.folder / CHECKPOINT_BEFORE)

    def drop_checkpoint_before(self) -> None:
        with suppress(OSError):
            (self.run.folder / CHECKPOINT_BEFORE).unlink()

    def _put(self, name: str, first: int, rows: Array) -> None:
        width = 4 * rows.shape[1]
        with self._changing(name) as file, np.errstate(over="ignore"):
            held = min(first, file.seek(0, os.SEEK_END) // width)
            file.seek(held * width)
            file.write(np.full((first - held, rows.shape[1]), np.nan, "<f4").tobytes())
            file.write(rows.astype("<f4").tobytes())

    @contextmanager
    def _changing(self, name: str) -> Iterator[BinaryIO]:
        """The file ends where the writing does."""
        path = self.run.folder / name
        with writing(path), path.open("r+b") if path.exists() else path.open("w+b") as file:
            yield file
            file.truncate()
            file.flush()
            os.fsync(file.fileno())


def _known(numbers: Array | None, progress: Progress) -> Array:
    return np.full(len(progress.losses), np.nan) if numbers is None else numbers


def _lines(rows: Iterable[Sequence[object]]) -> bytes:
    table = io.StringIO()
    csv.writer(table).writerows(rows)
    return table.getvalue().encode()


def _write_record(folder: Path, record: RunRecord) -> None:
    write_bytes(
        folder / RECORD, json.dumps(record.model_dump(exclude=None if record.trial else {"trial"}), indent=1).encode()
    )
