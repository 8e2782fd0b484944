"""The runs of projects that have no file yet. They are in the user's data folder until the user deletes them."""

import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from layerloom.core.runs.folders import user_runs_folder
from layerloom.core.runs.lock import BusyError, FolderLock, is_locked
from layerloom.core.runs.reading import list_runs

OLD_DAYS = 30  # after a project was closed, the window offers to clear its runs
_CLOSED = "closed"


class UntitledFolder:
    """A window holds its lock from the first run on. If that goes with no mark left behind, the window crashed."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or user_runs_folder() / f"untitled-{secrets.token_hex(6)}"
        self._lock: FolderLock | None = None

    def claim(self) -> None:
        if self._lock is None:
            with suppress(OSError, BusyError):  # the run itself says if it can't be kept
                self.path.mkdir(parents=True, exist_ok=True)
                self._lock = FolderLock(self.path)
                (self.path / _CLOSED).unlink(missing_ok=True)

    def release(self) -> None:
        if self._lock:
            mark_closed(self.path)
            self._lock.close()
            self._lock = None
            if not list_runs(self.path):
                shutil.rmtree(self.path, ignore_errors=True)


def mark_closed(folder: Path) -> None:
    with suppress(OSError):
        (folder / _CLOSED).touch()


def abandoned_folders() -> Iterator[tuple[Path, float | None]]:
    """Those that no window has, each with the days since it was closed, or None if a crash left it."""
    for folder in sorted(user_runs_folder().glob("untitled-*")):
        if is_locked(folder):
            continue
        try:
            days = (time.time() - (folder / _CLOSED).stat().st_mtime) / 86_400
        except OSError:
            yield folder, None
            continue
        if list_runs(folder):
            yield folder, days
        else:
            shutil.rmtree(folder, ignore_errors=True)
