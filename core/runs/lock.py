"""A claim on a folder, which the system takes back when its process ends, however it ends."""

from contextlib import suppress
from pathlib import Path

from layerloom.core.errors import LayerloomError
from layerloom.core.formats.locks import take_lock

LOCK_FILE = "lock"
_PATIENCE = 0.3  # seconds; whoever only looks holds the lock for an instant


class BusyError(LayerloomError):
    """Another window or command has the folder."""


class FolderLock:
    """Raises `BusyError`, or `OSError` if the folder can't be written."""

    def __init__(self, folder: Path) -> None:
        self._file = (folder / LOCK_FILE).open("ab")
        if not take_lock(self._file, _PATIENCE):
            self._file.close()
            raise BusyError(f"{folder}: another window or command is using this run. Stop it there first.")

    def close(self) -> None:
        self._file.close()


def is_locked(folder: Path) -> bool:
    with suppress(OSError), (folder / LOCK_FILE).open("r+b") as file:
        return not take_lock(file)
    return False
