"""The one way that files are written: whole, or not at all."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from layerloom.core.formats.errors import FileError


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Yields a file that takes the place of `path` once it is safely on disk. Any failure leaves `path` as it was."""
    target = Path(os.path.realpath(path))  # Write through a link, not over it.
    temporary = target.parent / f".{target.name[:40]}.{secrets.token_hex(4)}.tmp"
    try:
        check_writable(path)
        with temporary.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError):
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise write_error(path, error.strerror or str(error)) from None
    finally:
        with suppress(OSError):
            temporary.unlink()
    _sync_folder(target.parent)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic_write(path) as file:
        file.write(content)


def check_writable(path: Path) -> None:
    """Refuses what is sure to fail, so that it can be asked before long work."""
    try:
        if not path.parent.is_dir():
            raise write_error(path, f"there is no folder {path.parent}")
        if path.is_dir():
            raise write_error(path, "it is a folder")
        if path.exists() and not path.is_file():
            raise write_error(path, "it is not an ordinary file")
        if path.exists() and not os.access(path, os.W_OK):
            raise write_error(path, os.strerror(errno.EACCES))
    except OSError as error:
        raise write_error(path, error.strerror or str(error)) from None


def write_error(path: Path, cause: str) -> FileError:
    return FileError(f"{path}: it can't be written: {cause[:1].lower()}{cause[1:]}. Nothing was changed.")


def _sync_folder(folder: Path) -> None:
    """Makes the renaming itself survive a power cut, on the systems that let a folder be opened."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
