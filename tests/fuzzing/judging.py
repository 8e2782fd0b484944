"""Giving a reader some files, and judging all that it does with them."""

import os
import shutil
import signal
import site
import sys
import threading
import traceback
import warnings
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from layerloom import core
from layerloom.core import LayerloomError
from layerloom.core.data.tables.files import load_named_files
from support.media_files import noise, save_picture

MEMORY_CAP = 2 << 30
_PATH_EVENTS = ("open", "os.listdir", "os.scandir", "os.mkdir", "os.rename", "os.remove", "os.link", "os.symlink")
_FORBIDDEN_EVENTS = ("socket.connect", "socket.getaddrinfo", "pickle.find_class", "subprocess.Popen", "os.system")


class Finding(BaseException):
    """No `except Exception` in a reader can swallow it."""


def cap_memory():
    """For the rest of the process's life, where the system has such a cap."""
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, resource.getrlimit(resource.RLIMIT_AS)[1]))


class Judge:
    """It hooks the interpreter for good, so make one only in a process of its own.

    `patience` is in seconds of the processor's time, which a busy machine doesn't stretch.
    """

    def __init__(self, scratch, patience=20):
        scratch, self._patience = Path(scratch).resolve(), patience
        self.folder, decoy = scratch / "case", scratch / "outside" / "p0.png"
        save_picture(decoy, noise(8, 8))
        relative = "../outside/p0.png"
        self.paths = [relative, relative.replace("/", "\\"), f"images/../{relative}", "%2e%2e/outside/p0.png"]
        self.paths += [str(decoy), str(decoy.parent), decoy.as_uri(), f"\\\\?\\{decoy}", "C:p0.png", "../outside"]
        os.environ["LAYERLOOM_DATA_CACHE"] = str(scratch / "cache")
        own = [self.folder, scratch / "cache", Path(core.__file__).resolve().parents[1], "/proc", "/sys"]
        own += [
            sys.prefix,
            sys.base_prefix,
            site.getusersitepackages(),
            platformdirs.user_cache_dir("layerloom", False),
        ]
        self._allowed = tuple(os.path.realpath(each) + os.sep for each in (*own, *filter(None, sys.path)))
        self._trespasses = None
        sys.addaudithook(self._audit)

    def verdict(self, target, files):
        """The refusal, or None if the files load. Anything else is a `Finding`."""
        shutil.rmtree(self.folder, ignore_errors=True)
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content)
        try:
            with self._watching():
                target.read(self.folder)
        except LayerloomError as error:
            if isinstance(error.__context__, MemoryError):
                raise Finding(f"It ran out of memory at {_place_of(error.__context__)}") from error
            if target.names_its_file and str(self.folder) not in str(error):
                raise Finding(f"The refusal names no file at {_place_of(error)}") from error
            return str(error)
        except Exception as error:
            raise Finding(f"{type(error).__name__} at {_place_of(error)}") from error
        return None

    @contextmanager
    def _watching(self):
        self._trespasses = found = []
        _set_alarm(self._patience)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                yield
        finally:
            self._trespasses = None
            _set_alarm(0)
            if found:
                raise Finding(f"It left its folder: {found[0]}")

    def _audit(self, event, arguments):
        if self._trespasses is None:
            return
        if event in _FORBIDDEN_EVENTS and not _is_loading_code():
            raise Finding(f"It tried {event}")
        if event in _PATH_EVENTS and isinstance(arguments[0], str | bytes | os.PathLike):
            with suppress(ValueError):
                path = os.path.realpath(os.fsdecode(arguments[0]))
                if not ((path + os.sep).startswith(self._allowed) or _is_loading_code() or _is_named_by_a_table(path)):
                    self._trespasses.append(f"{event} {path}")


def _is_loading_code():
    """Modules are imported, and kernels compiled and cached, whatever the file says."""
    names = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    return any(name.startswith(("importlib.", "numba.", "layerloom.core.engine.")) for name in names)


def _is_named_by_a_table(path):
    """A table's cell may give the path of a picture anywhere. Its reader waits while another thread decodes that."""
    frames = traceback.walk_stack(sys._current_frames()[threading.main_thread().ident])
    return path.endswith(".png") and any(frame.f_code is load_named_files.__code__ for frame, _ in frames)


def _set_alarm(seconds):
    def give_up(number, frame):
        if not _is_loading_code():
            raise Finding(f"It hangs at {Path(frame.f_code.co_filename).name}, {frame.f_code.co_name}")

    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGPROF, give_up)
        signal.setitimer(signal.ITIMER_PROF, seconds, seconds)


def _place_of(error):
    """The innermost line of Layerloom's own."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if "core" in Path(frame.filename).parts] or frames
    return f"{Path(own[-1].filename).name}, {own[-1].name}"
