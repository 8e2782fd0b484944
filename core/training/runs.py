"""Runs on disk: a numbered folder for each, in NAME.runs beside the project."""

import csv
import io
import json
import os
import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass, fields
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.formats.atomic import write_bytes, write_error
from layerloom.core.formats.checkpoint_file import read_checkpoint, write_checkpoint
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.project_file import SUFFIX, read_project, write_project
from layerloom.core.formats.records import Record, parse_record
from layerloom.core.project import Project
from layerloom.core.training.figures import Checkpoint, EpochFigures, Progress

# Well under the promised 30 s, to leave time for the writing itself.
CHECKPOINT_SECONDS = 20.0

_FORMAT = 1
_STEP = np.dtype([("loss", "<f4"), ("accuracy", "<f4")])


class _RunRecord(Record):
    format: int
    started: str
    finished: bool


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def finished(self) -> bool:
        """Whether it trained to the end and its result was stored."""
        return self._record().finished

    def project(self) -> Project:
        """The graph, data and settings that it trains with."""
        return read_project(self.folder / f"project{SUFFIX}")[0]

    def checkpoint(self) -> Checkpoint:
        return read_checkpoint(self.folder / "checkpoint.npz")

    def steps(self) -> Array:
        """Each step's "loss" and "accuracy", which is NaN where there are no classes."""
        content = self._read("steps.f32")
        return np.frombuffer(content, _STEP, len(content) // _STEP.itemsize)

    def keep(self, checkpoint: Checkpoint, latest_steps: Array) -> None:
        """Stores the checkpoint, and the figures of the steps since the one before."""
        # The curves go first. If they get ahead of the checkpoint, resuming writes the same numbers over them.
        path = self.folder / "steps.f32"
        with _writing(path), path.open("r+b" if path.exists() else "wb") as file:
            file.seek((checkpoint.step - len(latest_steps)) * _STEP.itemsize)
            file.write(latest_steps.tobytes())
            file.flush()
            os.fsync(file.fileno())
        write_checkpoint(self.folder / "checkpoint.npz", checkpoint)
        table = io.StringIO()
        csv.writer(table).writerows([[field.name for field in fields(EpochFigures)], *map(astuple, checkpoint.epochs)])
        write_bytes(self.folder / "epochs.csv", table.getvalue().encode())

    def finish(self) -> None:
        _write_record(self.folder, self._record().started, finished=True)

    def _record(self) -> _RunRecord:
        return parse_record(_RunRecord, self._read("run.json"), str(self.folder / "run.json"), _FORMAT)

    def _read(self, name: str) -> bytes:
        try:
            return (self.folder / name).read_bytes()
        except OSError as error:
            raise FileError(f"{self.folder / name}: it can't be read: {error.strerror}.") from None


class RunRecorder:
    """Keeps a run up to date while it trains. Call it between a trainer's advances."""

    def __init__(
        self, run: Run, take_checkpoint: Callable[[], Checkpoint], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._run, self._take_checkpoint, self._clock = run, take_checkpoint, clock
        self._unsaved = [np.empty(0, _STEP)]
        self._saved_at = clock()

    def record(self, progress: Progress) -> None:
        steps = np.empty(len(progress.losses), _STEP)
        steps["loss"] = progress.losses
        steps["accuracy"] = np.nan if progress.accuracies is None else progress.accuracies
        self._unsaved.append(steps)
        if self._clock() - self._saved_at >= CHECKPOINT_SECONDS:
            self.save()

    def save(self) -> None:
        """If this fails, nothing is forgotten, and `record` tries again after the usual time."""
        self._saved_at = self._clock()
        self._run.keep(self._take_checkpoint(), np.concatenate(self._unsaved))
        del self._unsaved[1:]


def runs_folder(project_path: Path) -> Path:
    return project_path.with_name(f"{project_path.name.removesuffix(SUFFIX)}.runs")


def list_runs(folder: Path) -> list[Run]:
    """Oldest first."""
    numbered = [entry for entry in folder.glob("*") if entry.name.isdecimal()]
    return [Run(entry) for entry in sorted(numbered, key=lambda entry: int(entry.name))]


def start_run(folder: Path, project: Project, checkpoint: Checkpoint) -> Run:
    """Adds a run, which can be resumed from the moment that it appears."""
    draft = Run(folder / f".new-{secrets.token_hex(4)}")
    try:
        with _writing(folder):
            draft.folder.mkdir(parents=True)
            write_project(draft.folder / f"project{SUFFIX}", project, {}, {})
            draft.keep(checkpoint, np.empty(0, _STEP))
            _write_record(draft.folder, datetime.now(UTC).isoformat(timespec="seconds"), finished=False)
            return _number(draft)
    finally:
        shutil.rmtree(draft.folder, ignore_errors=True)


def _number(draft: Run) -> Run:
    while True:
        number = max((int(run.folder.name) for run in list_runs(draft.folder.parent)), default=0) + 1
        numbered = draft.folder.with_name(f"{number:04}")
        try:
            return Run(draft.folder.rename(numbered))
        except OSError:
            # Go on only if another process has just taken the number.
            if not numbered.exists():
                raise


def _write_record(folder: Path, started: str, *, finished: bool) -> None:
    record = {"format": _FORMAT, "started": started, "finished": finished}
    write_bytes(folder / "run.json", json.dumps(record, indent=1).encode())


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise write_error(path, error.strerror or str(error)) from None
