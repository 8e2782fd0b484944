"""A claim on a folder, which the system takes back when its process ends, however it ends."""

import errno
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from layerloom.core.errors import LayerloomError

LOCK_FILE = "lock"
_PATIENCE = 0.3  # seconds; whoever only looks holds the lock for an instant


class BusyError(LayerloomError):
    """Another window or command has the folder."""


class FolderLock:
    """Raises `BusyError`, or `OSError` if the folder can't be written."""

    def __init__(self, folder: Path) -> None:
        self._file = (folder / LOCK_FILE).open("ab")
        deadline = time.monotonic() + _PATIENCE
        while not _take(self._file):
            if time.monotonic() > deadline:
                self._file.close()
                raise BusyError(f"{folder}: another window or command is using this run. Stop it there first.")
            time.sleep(0.02)

    def close(self) -> None:
        self._file.close()


def is_locked(folder: Path) -> bool:
    with suppress(OSError), (folder / LOCK_FILE).open("r+b") as file:
        return not _take(file)
    return False


def _take(file: BinaryIO) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        # Some network disks have no locks, which is no reason not to train.
        return error.errno not in (errno.EAGAIN, errno.EACCES, errno.EDEADLK)
    return True
