"""Where compiled kernels are kept. They are machine code, so only the user's own, whole files are ever given out."""

import hashlib
import os
import re
import secrets
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from layerloom.core.formats.atomic import write_bytes
from layerloom.core.formats.errors import FileError
from layerloom.core.user_folders import user_cache_folder

_KERNELS = "kernels"
_SEAL_BYTES = hashlib.sha256().digest_size
_MOST_BYTES = 1 << 26  # far more than any kernel
# Several versions, and several machines that share a home, each have a shelf.
_MOST_SHELVES, _MOST_IDLE_SECONDS = 16, 30 * 24 * 3600


@cache
def cache_root() -> Path:
    """`LAYERLOOM_CACHE` or the user's cache folder. If that is read-only or open to others, a temporary one."""
    usual = user_cache_folder()
    return next((root.absolute() for root in _roots(usual) if _takes_kernels(root)), usual.absolute())


def digest(facts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(facts).encode(errors="backslashreplace")).hexdigest()[:16]


class Shelf:
    """A folder for one `key`, which stands for all that shapes the machine code.

    Each file starts with a checksum of the key, its name and its content, so a stray one counts as damaged too.
    """

    def __init__(self, key: str) -> None:
        self.folder = cache_root() / _KERNELS / key
        self._held: dict[str, bytes] = {}
        self._is_usable = self._open()

    def read(self, name: str) -> bytes | None:
        """Nothing if it is absent, damaged or somebody else's."""
        if name not in self._held and self._is_usable:
            with suppress(OSError), (self.folder / name).open("rb") as file:
                status = os.fstat(file.fileno())
                stored = file.read() if _is_own(status) and status.st_size <= _MOST_BYTES else b""
                seal, content = stored[:_SEAL_BYTES], stored[_SEAL_BYTES:]
                if seal == self._seal(name, content):
                    self._held[name] = content
        return self._held.get(name)

    def keep(self, name: str, content: bytes) -> None:
        """What the disk doesn't take is still held for this process."""
        self._held[name] = content
        if self._open():  # again, since the cache may be emptied at any time
            with suppress(FileError, OSError):
                if not os.access(self.folder / name, os.W_OK):
                    (self.folder / name).unlink(missing_ok=True)
                write_bytes(self.folder / name, self._seal(name, content) + content)

    def _seal(self, name: str, content: bytes) -> bytes:
        return hashlib.sha256(f"{self.folder.name}/{name}\0".encode() + content).digest()

    def _open(self) -> bool:
        try:
            if not _make_private(self.folder.parent):
                return False
            if not _is_private(self.folder):
                _remove(self.folder)
                _prune(self.folder.parent)
            is_usable = _make_private(self.folder)
        except OSError:
            return False
        with suppress(OSError):
            os.utime(self.folder)  # which pruning goes by
        return is_usable


def _roots(usual: Path) -> Iterator[Path]:
    yield usual
    with suppress(OSError):
        spare = Path(tempfile.gettempdir(), "layerloom" if sys.platform == "win32" else f"layerloom-{os.getuid()}")
        if _make_private(spare):
            yield spare


def _takes_kernels(root: Path) -> bool:
    # Not `tempfile`, which on Windows tries names without end in a folder that it may not write to.
    trial = root / _KERNELS / f".{secrets.token_hex(4)}"
    try:
        if not _make_private(trial.parent):
            return False
        trial.touch()
        trial.unlink()
    except OSError:
        return False
    return True


def _make_private(folder: Path) -> bool:
    """Makes it if it is absent, and says whether only the user can write to it."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    return _is_private(folder)


def _is_private(folder: Path) -> bool:
    try:
        status = folder.lstat()
    except FileNotFoundError:
        return False
    is_shared = sys.platform != "win32" and status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    return stat.S_ISDIR(status.st_mode) and _is_own(status) and not is_shared


def _is_own(status: os.stat_result) -> bool:
    """Windows doesn't say. There, the user's cache and temporary folders are closed to others from the start."""
    return sys.platform == "win32" or status.st_uid == os.getuid()


def _remove(folder: Path) -> None:
    """Unless another process has just made it anew."""
    if os.path.lexists(folder) and not _is_private(folder):
        shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):
            folder.unlink()


def _prune(kernels: Path) -> None:
    """Makes room for one more shelf. A process that loses its own compiles again."""
    with suppress(OSError):
        shelves = sorted(((each.stat().st_mtime, each) for each in kernels.iterdir() if _is_shelf(each)), reverse=True)
        for place, (used, shelf) in enumerate(shelves, 1):
            if place >= _MOST_SHELVES or used < time.time() - _MOST_IDLE_SECONDS:
                shutil.rmtree(shelf, ignore_errors=True)


def _is_shelf(path: Path) -> bool:
    """`LAYERLOOM_CACHE` may name a folder that holds other things."""
    return re.fullmatch(r"[0-9a-f]{16}", path.name) is not None
