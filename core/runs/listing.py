"""All of a project's runs together: listing them, and taking them along when the project is saved elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from layerloom.core.errors import LayerloomError
from layerloom.core.runs.folders import copy_run, delete_run
from layerloom.core.runs.lock import is_locked
from layerloom.core.runs.reading import Run, RunRecord, TrialMark, list_runs
from layerloom.core.runs.recorder import Recorder
from layerloom.core.runs.untitled import OLD_DAYS, abandoned_folders


@dataclass(frozen=True)
class RunEntry:
    """A run with no `record` is damaged, and `problem` says how. A `stray` is of an unsaved project that is gone."""

    run: Run
    name: str
    record: RunRecord | None
    problem: str = ""
    is_busy: bool = False
    stray: bool = False
    crashed: bool = False
    is_old: bool = False  # a stray whose project was closed long ago

    @property
    def key(self) -> str:
        """It stays the same when the run moves."""
        return self.record.id if self.record else str(self.run.folder)

    @property
    def trial(self) -> TrialMark | None:
        return self.record.trial if self.record else None

    @property
    def state(self) -> str:
        if self.record is None:
            return "damaged"
        return (
            "finished" if self.record.finished else "running" if self.is_busy else self.record.ending or "interrupted"
        )

    @property
    def can_resume(self) -> bool:
        """A sweep's runs go on only with their sweep."""
        return self.trial is None and self.state in ("stopped", "diverged", "interrupted")


def list_entries(folders: Sequence[Path]) -> list[RunEntry]:
    """Newest first, and then the strays. Of two copies of a run, it has the one that got further."""
    own = _entries(folders)
    strays = [
        _entry(run, stray=True, crashed=days is None, is_old=days is not None and days > OLD_DAYS)
        for folder, days in abandoned_folders()
        if folder not in folders
        for run in list_runs(folder)
    ]
    keys = {entry.key for entry in own}
    return [*_newest_first(own), *_newest_first([entry for entry in strays if entry.key not in keys])]


def move_runs(old: Sequence[Path], new: Sequence[Path], recorder: Recorder | None, *, keep_originals: bool) -> None:
    """Each is copied before it is deleted. Any that can't be copied stay where they are, and the error says so."""
    active = recorder.aim_at(new) if recorder else None
    there = {entry.key: _reach(entry) for entry in _entries(new)}
    failure = None
    for entry in _entries(old):
        try:
            if recorder and entry.run == active:
                recorder.move()
            elif entry.key not in there or there[entry.key] < _reach(entry):
                copy_run(entry.run, *new)
            if not keep_originals:
                delete_run(entry.run)
        except LayerloomError as error:
            failure = LayerloomError(f"Some runs are still in {entry.run.folder.parent}. {error}")
    if failure:
        raise failure


def _entries(folders: Sequence[Path]) -> list[RunEntry]:
    found: dict[str, RunEntry] = {}
    for entry in (_entry(run) for folder in folders for run in list_runs(folder)):
        if entry.key not in found or _reach(entry) >= _reach(found[entry.key]):
            found[entry.key] = entry
    return list(found.values())


def _entry(run: Run, *, stray: bool = False, crashed: bool = False, is_old: bool = False) -> RunEntry:
    try:
        record = run.record()
    except LayerloomError as error:
        return RunEntry(run, run.name, None, problem=str(error), stray=stray, is_old=is_old)
    return RunEntry(run, run.name, record, is_busy=is_locked(run.folder), stray=stray, crashed=crashed, is_old=is_old)


def _reach(entry: RunEntry) -> tuple[bool, int]:
    return (entry.record.finished, entry.record.step) if entry.record else (False, 0)


def _newest_first(entries: Sequence[RunEntry]) -> list[RunEntry]:
    return sorted(entries, key=lambda entry: entry.record.started if entry.record else "")[::-1]
