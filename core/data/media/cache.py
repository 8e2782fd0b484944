"""A folder of things that were slow to work out from data files. Any entry may be deleted at any time."""

import math
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from layerloom.core.data.errors import DataError
from layerloom.core.errors import SettingError
from layerloom.core.formats.atomic import atomic_write
from layerloom.core.formats.errors import FileError
from layerloom.core.user_folders import user_cache_folder
from layerloom.core.wording import size_in_words

FOLDER_VARIABLE, LIMIT_VARIABLE = "LAYERLOOM_DATA_CACHE", "LAYERLOOM_DATA_CACHE_GB"

_DEFAULT_GIGABYTES = 20
# Only files with this suffix are ever deleted, in case the variable names a folder that holds other things.
_SUFFIX = ".layerloom-cache"
_PREFIX = "layerloom-"
# A cache must not be why a project can't be saved.
_BYTES_LEFT_FREE = 200_000_000
_SECONDS_UNTIL_ABANDONED = 15 * 60


class CacheError(DataError):
    """An entry can't be stored. The message is a cause, such as “the disk is full”."""


def cache_folder() -> Path:
    if own := os.environ.get(FOLDER_VARIABLE):
        return Path(own)
    return user_cache_folder() / "data"


def cache_limit() -> int:
    """In bytes."""
    text = os.environ.get(LIMIT_VARIABLE) or str(_DEFAULT_GIGABYTES)
    with suppress(ValueError):
        if 0 <= float(text) * 1e9 < math.inf:
            return round(float(text) * 1e9)
    raise SettingError(f"{LIMIT_VARIABLE} must be a number of gigabytes, not “{text}”.")


def cache_usage() -> int:
    return sum(status.st_size for _, status in _entries())


def clear_cache() -> None:
    for path, _ in _entries():
        remove_entry(path)


def file_state(path: str | os.PathLike[str]) -> str:
    """Differs once the file has been changed or replaced, even by a program that puts its date back."""
    status = Path(path).stat()
    return f"{os.path.realpath(path)} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def find_entry(name: str) -> Path | None:
    """Finding an entry counts as using it."""
    path = _path_of(name)
    touch_entry(path)
    return path if os.path.isfile(path) else None  # noqa: PTH113 (Path.is_file raises in a forbidden folder)


def touch_entry(path: Path) -> None:
    """Marks it as used, which puts off its removal."""
    with suppress(OSError):
        os.utime(path)


def entries_starting(start: str) -> list[Path]:
    """The last used first."""
    return [path for path, _ in reversed(_entries()) if path.name.startswith(_PREFIX + start)]


def remove_entry(path: Path) -> None:
    """Whoever has it mapped goes on reading it. Windows refuses to remove it then, and it waits for another day."""
    with suppress(OSError):
        path.unlink()


@contextmanager
def new_entry(name: str, size: int) -> Iterator[BinaryIO]:
    """Makes room for about `size` bytes, and yields a file that becomes the entry once it is whole."""
    if size > cache_limit():
        raise CacheError(f"it takes {size_in_words(size)}, and the cache's limit is {size_in_words(cache_limit())}")
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        _make_room(size)
        with atomic_write(_path_of(name)) as file:
            yield file
    except (OSError, FileError) as error:
        cause = getattr(error.__context__ if isinstance(error, FileError) else error, "strerror", None)
        raise CacheError(
            f"{cache_folder()} can't be written ({cause or 'it is not a folder that allows it'})"
        ) from None


def has_room(folder: Path, size: int) -> bool:
    return shutil.disk_usage(folder).free >= size + _BYTES_LEFT_FREE


def _path_of(name: str) -> Path:
    return cache_folder() / f"{_PREFIX}{name}{_SUFFIX}"


def _entries(pattern: str = f"{_PREFIX}*{_SUFFIX}") -> list[tuple[Path, os.stat_result]]:
    """The least recently used first. Another process may remove any of them meanwhile."""
    found = []
    with suppress(OSError):
        for path in cache_folder().glob(pattern):
            with suppress(OSError):
                found.append((path, path.stat()))
    return sorted(found, key=lambda entry: entry[1].st_mtime_ns)


def _make_room(size: int) -> None:
    for path, status in _entries(f".{_PREFIX}*.tmp"):
        if time.time() - status.st_mtime > _SECONDS_UNTIL_ABANDONED:
            remove_entry(path)
    folder, entries = cache_folder(), _entries()
    used = sum(status.st_size for _, status in entries)
    if not has_room(folder, size - used):
        raise CacheError(f"it takes {size_in_words(size)}, and the disk of {folder} is too full")
    for path, status in entries:
        if used + size <= cache_limit() and has_room(folder, size):
            break
        remove_entry(path)
        used -= status.st_size
