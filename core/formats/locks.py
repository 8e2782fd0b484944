"""Claims on files, which the system takes back when their process ends, however it ends."""

import errno
import os
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from layerloom.core.formats.atomic import write_error

_PATIENCE = 30.0  # seconds, for another process to finish saving


def take_lock(file: BinaryIO, patience: float = 0) -> bool:
    """It lasts until the file is closed."""
    deadline = time.monotonic() + patience
    while not _try_lock(file):
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.02)
    return True


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Makes any other process that asks for the same file wait. It leaves nothing behind."""
    target = Path(os.path.realpath(path))
    # The name may be too long to add to, and the disk may not tell capitals apart.
    marker = target.parent / f".{target.name[:40]}.{zlib.crc32(os.fsencode(target.name.casefold())):08x}.lock"
    while True:
        try:
            file = marker.open("ab")
        except OSError:
            break  # nor can the file itself be written there, and that will say why
        if not take_lock(file, _PATIENCE):
            file.close()
            raise write_error(path, "another window or command is still saving it")
        if _is_at(file, marker):  # whoever had it before may have removed it
            try:
                yield
            finally:
                _give_up(file, marker)
            return
        file.close()
    yield


def _is_at(file: BinaryIO, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False


def _give_up(file: BinaryIO, marker: Path) -> None:
    if sys.platform == "win32":
        file.close()  # Windows removes no open file, so it spares one that somebody else is waiting for
    with suppress(OSError):
        marker.unlink()
    file.close()


def _try_lock(file: BinaryIO) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        # Some network disks have no locks, which is no reason not to work.
        return error.errno not in (errno.EAGAIN, errno.EACCES, errno.EDEADLK)
    return True
