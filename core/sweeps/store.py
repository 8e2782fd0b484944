"""A sweep on disk: a folder beside the runs, with its record and the project that it varies. Its runs name it."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from layerloom.core.arrays import Weights
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.atomic import write_bytes
from layerloom.core.formats.bounded import read_whole
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.project.project_file import read_project, write_project
from layerloom.core.formats.records import FORMAT, parse_record
from layerloom.core.project import Project
from layerloom.core.runs.folders import add_folder, delete_folder, delete_run, next_number
from layerloom.core.runs.lock import is_locked
from layerloom.core.runs.reading import PROJECT, Run, list_runs, numbered_folders
from layerloom.core.sweeps.record import SweepRecord

_PREFIX, _RECORD = "sweep-", "sweep.json"


@dataclass(frozen=True)
class Sweep:
    folder: Path

    @property
    def number(self) -> int:
        return int(self.folder.name.removeprefix(_PREFIX))

    def record(self) -> SweepRecord:
        path = self.folder / _RECORD
        return parse_record(SweepRecord, read_whole(path), str(path), FORMAT)

    def start(self) -> tuple[Project, Weights]:
        """The project that its trials vary, and the weights that they all start from."""
        project, _, weights = read_project(self.folder / PROJECT)
        return project, weights

    def keep(self, record: SweepRecord) -> None:
        _write_record(self.folder, record)


@dataclass(frozen=True)
class SweepEntry:
    """One with no `record` is damaged, and `problem` says how."""

    sweep: Sweep
    record: SweepRecord | None
    problem: str = ""
    is_busy: bool = False

    @property
    def key(self) -> str:
        return self.record.id if self.record else str(self.sweep.folder)

    @property
    def name(self) -> str:
        return f"{'Cross-validation' if self.record and not self.record.ranges else 'Sweep'} {self.sweep.number}"

    @property
    def can_resume(self) -> bool:
        return self.record is not None and not (self.record.finished or self.is_busy)


def add_sweep(folders: Sequence[Path], project: Project, weights: Weights, record: SweepRecord) -> Sweep:
    """In the first of the folders that can take it."""

    def fill(draft: Path) -> None:
        write_project(draft / PROJECT, project, {}, weights)
        _write_record(draft, record)

    return Sweep(_in_first(folders, fill))


def list_sweeps(folders: Sequence[Path]) -> list[SweepEntry]:
    """Newest first. Of two copies of one, it has the one that got further."""
    found: dict[str, SweepEntry] = {}
    for path in (path for folder in folders for path in numbered_folders(folder, _PREFIX).values()):
        try:
            entry = SweepEntry(Sweep(path), Sweep(path).record(), is_busy=is_locked(path))
        except LayerloomError as error:
            entry = SweepEntry(Sweep(path), None, str(error))
        if entry.key not in found or _reach(entry) >= _reach(found[entry.key]):
            found[entry.key] = entry
    return list(found.values())[::-1]


def runs_of(record: SweepRecord, folders: Sequence[Path]) -> dict[tuple[int, int], Run]:
    """By trial and fold. Of two copies of one, it has the one that got further."""
    found = []
    for run in (run for folder in folders for run in list_runs(folder)):
        with suppress(LayerloomError):
            if (own := run.record()).trial and own.trial.sweep == record.id:
                found.append(((own.finished, own.step), (own.trial.trial, own.trial.fold), run))
    return {key: run for _, key, run in sorted(found, key=lambda each: each[0])}


def delete_sweep(entry: SweepEntry, folders: Sequence[Path]) -> None:
    """With its runs. Raises `BusyError` if it is under way."""
    delete_folder(entry.sweep.folder)
    for run in runs_of(entry.record, folders).values() if entry.record else ():
        delete_run(run)


def move_sweeps(old: Sequence[Path], new: Sequence[Path], *, keep_originals: bool) -> None:
    """Each is copied before it is deleted. Their runs are moved with all the others."""
    there = {entry.key: _reach(entry) for entry in list_sweeps(new)}
    for entry in reversed(list_sweeps(old)):
        try:
            if entry.record and there.get(entry.key, (-1, 0)) < _reach(entry):
                add_sweep(new, *entry.sweep.start(), entry.record)
            if entry.record and not keep_originals:
                delete_folder(entry.sweep.folder)
        except LayerloomError as error:
            raise LayerloomError(f"Some sweeps are still in {entry.sweep.folder.parent}. {error}") from None


def _in_first(folders: Sequence[Path], fill: Callable[[Path], None]) -> Path:
    least = next_number(folders, _PREFIX)
    for folder in folders[:-1]:
        with suppress(FileError):
            return add_folder(folder, fill, _PREFIX, least)
    return add_folder(folders[-1], fill, _PREFIX, least)


def _reach(entry: SweepEntry) -> tuple[int, int]:
    record = entry.record
    return (record.done, sum(len(trial.results) for trial in record.trials)) if record else (0, 0)


def _write_record(folder: Path, record: SweepRecord) -> None:
    write_bytes(folder / _RECORD, json.dumps(record.model_dump(), indent=1).encode())
