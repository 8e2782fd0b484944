"""The log of unexpected errors and hard crashes, which the window and the commands share."""

import faulthandler
import logging
import os
import platform
import shutil
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO, TypeAlias

import platformdirs

LARGEST_BYTES = 500_000
_NAMES = ("layerloom.log", "layerloom.1.log", "layerloom.2.log")  # newest first
_PACKAGES = ("layerloom", "numpy", "numba", "PySide6-Essentials")

_Hook: TypeAlias = Callable[..., Any]


@dataclass(frozen=True)
class Fault:
    """Only text, so that it keeps nothing alive and may cross threads."""

    summary: str
    details: str

    @classmethod
    def of(cls, error: BaseException) -> "Fault":
        trace = "".join(traceback.format_exception(error))
        summary = " ".join(traceback.format_exception_only(error)[-1].split())[:300]
        heading = f"{time.strftime('%Y-%m-%d %H:%M:%S')}, on the thread {threading.current_thread().name}"
        return cls(summary, f"{heading}\n{_versions()}\n\n{trace}")


def usual_log() -> Path:
    return platformdirs.user_log_path("layerloom", appauthor=False) / _NAMES[0]


class FaultLog(logging.Handler):
    """Until it is closed, it takes what threads leave uncaught, what Layerloom logs as an error, and hard crashes.

    `tell` hears of each fault once, on the thread that met it. If the home can't be written, `path` is in a temporary
    folder, and if nothing can be, it is None.
    """

    def __init__(self, tell: Callable[[Fault], object]) -> None:
        super().__init__(logging.ERROR)
        self.tell = tell
        self.path: Path | None = None
        self._file: TextIO | None = None
        self._seen: set[str] = set()
        self._is_temporary = False
        self._guard = threading.RLock()
        self._hooks: tuple[_Hook, _Hook] | None = sys.excepthook, threading.excepthook
        self._takes_crashes = not faulthandler.is_enabled()  # a developer may have sent them elsewhere
        try:
            self._open(usual_log())
        except (OSError, RuntimeError):  # the latter if there is no home at all
            with suppress(OSError):
                self._open(Path(tempfile.mkdtemp(prefix="layerloom-")) / _NAMES[0])
                self._is_temporary = True
        logging.getLogger("layerloom").addHandler(self)
        sys.excepthook = lambda kind, error, trace: self.report(error)
        threading.excepthook = lambda hooked: self.report(hooked.exc_value or hooked.exc_type())

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and record.exc_info[1]:
            self.report(record.exc_info[1])
        else:
            self.write(record.getMessage())

    def report(self, error: BaseException) -> None:
        """A fault that comes with every frame is written once."""
        with self._guard:
            if isinstance(error, SystemExit) or _place_of(error) in self._seen:
                return
            self._seen.add(_place_of(error))
            fault = Fault.of(error)
            self.write(fault.details)
        self.tell(fault)

    @property
    def whereabouts(self) -> str:
        return f"The details are in {self.path}" if self.path else "No log could be written."

    def write(self, text: str) -> None:
        with self._guard, suppress(OSError):
            if self.path:
                self._open(self.path).write(f"{text.rstrip()}\n\n")

    def close(self) -> None:
        logging.getLogger("layerloom").removeHandler(self)
        with self._guard:
            if self._hooks:  # logging closes it again at exit
                sys.excepthook, threading.excepthook = self._hooks
                self._hooks = None
            self._close_file()
            if self.path and self._is_temporary and not self._seen:
                shutil.rmtree(self.path.parent, ignore_errors=True)
            self.path = None
        super().close()

    def _open(self, path: Path) -> TextIO:
        """Anew for each entry, since another process may have rotated it. It stays open for a hard crash."""
        self._close_file()
        path.parent.mkdir(parents=True, exist_ok=True)
        _rotate(path)
        self._file, self.path = path.open("a", 1, "utf-8", "backslashreplace"), path
        if self._takes_crashes:
            faulthandler.enable(self._file)
        return self._file

    def _close_file(self) -> None:
        if self._file:
            if self._takes_crashes:
                faulthandler.disable()
            with suppress(OSError):
                self._file.close()
        self._file = None


@contextmanager
def logging_faults(tell: Callable[[Fault], object]) -> Iterator[FaultLog]:
    """The log that is open already, or else a new one."""
    _give_streams()
    if log := next((each for each in logging.getLogger("layerloom").handlers if isinstance(each, FaultLog)), None):
        before, log.tell = log.tell, tell
        try:
            yield log
        finally:
            log.tell = before
    else:
        with closing(FaultLog(tell)) as log:
            yield log


def _give_streams() -> None:
    """A launcher with no console leaves them None, which many libraries don't expect."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8", errors="replace"))  # noqa: SIM115


def _rotate(path: Path) -> None:
    """Windows refuses while another Layerloom has it open. It then grows until the next time."""
    with suppress(OSError):
        if path.stat().st_size > LARGEST_BYTES:
            newest, older, oldest = (path.with_name(name) for name in _NAMES)
            with suppress(FileNotFoundError):
                older.replace(oldest)
            newest.replace(older)


def _place_of(error: BaseException) -> str:
    frames = [f"{frame.f_code.co_filename}:{line}" for frame, line in traceback.walk_tb(error.__traceback__)]
    return f"{type(error).__name__} at {frames[-1] if frames else error}"


def _versions() -> str:
    from importlib import metadata  # late, since it would slow every start

    found = []
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            found.append(f"{package} {metadata.version(package)}")
    return f"{', '.join(found)}\nPython {platform.python_version()} on {platform.platform()}"
