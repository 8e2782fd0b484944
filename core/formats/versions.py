"""Telling whether another process has changed a project's file, and replacing it only if none has."""

import hashlib
import itertools
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from layerloom.core.formats.errors import ChangedError
from layerloom.core.formats.locks import sole_writer

Writer: TypeAlias = Callable[[Path], object]

ABSENT, UNREADABLE = "", "unreadable"
_TAIL = 4096

_read_here: dict[str, str] = {}


def version_of(path: Path) -> str:
    """A zip ends in its members' checksums, so its end stands for all of it. Touching or copying it changes nothing."""
    try:
        if not path.is_file():
            return ABSENT
        with path.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - _TAIL))
            return f"{size}-{hashlib.sha256(file.read(_TAIL)).hexdigest()[:24]}"
    except OSError:
        return UNREADABLE


def note_reading(path: Path) -> None:
    """It comes before the reading, so that a change between the two counts as unseen."""
    _read_here[os.path.realpath(path)] = version_of(path)


def version_read(path: Path) -> str | None:
    """What this process last read there, or has since written. None if it has never read the file."""
    return _read_here.get(os.path.realpath(path))


def write_over(path: Path, write: Writer, expected: str | None) -> str:
    """Gives the new version. Raises `ChangedError` if there is a file that is not the `expected` one; None is any."""
    with sole_writer(path):
        if expected is not None and version_of(path) not in (ABSENT, expected):
            change = "changed since it was read" if expected else "made meanwhile"
            raise ChangedError(f"{path}: it has been {change}, by another window or command, so it is left as it is.")
        write(path)
        if version_read(path) is not None:
            note_reading(path)
        return version_of(path)


def write_beside(path: Path, label: str, write: Writer) -> Path:
    """As “NAME (label)”, with a number if that is taken."""
    numbers = itertools.count(2)
    spare = path.with_name(f"{path.stem} ({label}){path.suffix}")
    while True:
        with suppress(ChangedError):
            if not os.path.lexists(spare):
                write_over(spare, write, ABSENT)
                return spare
        spare = path.with_name(f"{path.stem} ({label} {next(numbers)}){path.suffix}")
