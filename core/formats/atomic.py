"""The one way that files are written: whole, or not at all."""

import errno
import os
import secrets
import shutil
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from layerloom.core.formats.errors import FileError

LITTER_SECONDS = 600  # a temporary file that nothing has written to for so long was left by a process that was killed
_TEMPORARY = ".layerloom.tmp"
_RETRY_PAUSES = (0.01, 0.03, 0.1, 0.2, 0.4, 0.8)


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Yields a file that takes the place of `path` once it is safely on disk. Any failure leaves `path` as it was."""
    target = _real(path)
    with temporary_beside(target) as temporary, writing(path):
        with _filling(temporary, path) as file:
            yield file
        put_in_place(temporary, target)
    _sync_folder(target.parent)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic_write(path) as file:
        file.write(content)


def write_together(files: Mapping[Path, bytes]) -> None:
    """No file takes its place until every one is on the disk. If one then can't, those before it are put back."""
    with ExitStack() as temporaries, ExitStack() as undoing:
        staged = []
        for path, content in files.items():
            new, old = (temporaries.enter_context(temporary_beside(_real(path))) for _ in range(2))
            with writing(path):
                with _filling(new, path) as file:
                    file.write(content)
                if len(files) > 1 and path.exists():
                    link_or_copy(_real(path), old)
            staged.append((path, new, old))
        for path, new, old in staged:
            with writing(path):
                put_in_place(new, _real(path))
            undoing.callback(_put_back, old, _real(path))
        undoing.pop_all()
    for folder in {_real(path).parent for path in files}:
        _sync_folder(folder)


def check_writable(path: Path) -> None:
    """Refuses what is sure to fail, so that it can be asked before long work."""
    with writing(path):
        if not path.parent.is_dir():
            raise write_error(path, f"there is no folder {path.parent}")
        if path.is_dir():
            raise write_error(path, "it is a folder")
        if path.exists() and not path.is_file():
            raise write_error(path, "it is not an ordinary file")
        if path.exists() and not os.access(path, os.W_OK):
            raise write_error(path, os.strerror(errno.EROFS if _is_on_read_only_disk(path) else errno.EACCES))


def write_error(path: Path, cause: str) -> FileError:
    return FileError(f"{path}: it can't be written: {cause[:1].lower()}{cause[1:]}. Nothing was changed.")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns the system's errors into a refusal that names `path`."""
    try:
        yield
    except OSError as error:
        raise write_error(path, error.strerror or str(error)) from None


@contextmanager
def temporary_beside(target: Path) -> Iterator[Path]:
    """A free name. Whatever has it at the end is removed, or after a kill, by a later write in that folder."""
    _clear_litter(target.parent, int(time.time() // LITTER_SECONDS))
    temporary = target.parent / f".{target.name[:40]}.{secrets.token_hex(4)}{_TEMPORARY}"
    try:
        yield temporary
    finally:
        with suppress(OSError):
            temporary.unlink()


def put_in_place(source: Path, target: Path) -> None:
    """Windows refuses for as long as a virus scanner or a reader has either open, which is seldom long."""
    for pause in _RETRY_PAUSES:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


def link_or_copy(source: Path, target: Path) -> None:
    """A file that is only ever replaced, never changed, can be shared."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def is_litter(path: Path) -> bool:
    """Of something temporary: whether it is too old to be in use. A new link to an old file is not."""
    with suppress(OSError):
        facts = path.lstat()
        return time.time() - max(facts.st_mtime, facts.st_ctime) > LITTER_SECONDS
    return False


def _is_on_read_only_disk(path: Path) -> bool:
    if sys.platform == "win32":
        return False
    return bool(os.statvfs(path).f_flag & os.ST_RDONLY)


def _real(path: Path) -> Path:
    """Write through a link, not over it."""
    return Path(os.path.realpath(path))


@contextmanager
def _filling(temporary: Path, path: Path) -> Iterator[BinaryIO]:
    check_writable(path)
    with temporary.open("xb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
    with suppress(OSError):
        shutil.copymode(path, temporary)


def _put_back(old: Path, target: Path) -> None:
    with suppress(OSError):
        if old.exists():
            put_in_place(old, target)
        else:
            target.unlink()


@lru_cache(maxsize=256)
def _clear_litter(folder: Path, period: int) -> None:
    """Once in each period, so that writing thousands of files doesn't list their folder thousands of times."""
    with suppress(OSError):
        for litter in filter(is_litter, list(folder.glob(f".*{_TEMPORARY}"))):
            with suppress(OSError):
                litter.unlink()


def _sync_folder(folder: Path) -> None:
    """Makes the renaming itself survive a power cut, on the systems that let a folder be opened."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
