"""Getting the engine ready without holding up the window."""

import gc
import threading
from functools import cache

# Numba and pyqtgraph both import it, by different paths. On two threads at once, that can fail.
import colorama  # noqa: F401
from PySide6.QtCore import QObject, QTimer, Signal

from layerloom.app.window.training.wording import explain
from layerloom.core.engine import KernelBuild, kernels_ready

POLL_MS = 50


@cache
def _spare_the_collector() -> None:
    """Once only. Numba's many objects last for good, and would stall the window at each full collection."""
    gc.freeze()


class EngineStart(QObject):
    """Compiles the kernels if they are not cached, and loads them. Nothing may run on the engine until `is_ready`.

    With `early`, that comes while it is still compiling, and each worker waits for just the kernels that it needs.
    """

    changed = Signal()

    def __init__(self, parent: QObject, precision: str = "float32", *, early: bool = False) -> None:
        super().__init__(parent)
        self.precision = precision
        self._early, self._usable = early, threading.Event()
        self._askers = 0
        self.is_ready = False
        self.is_compiling = False
        self.failure: str | None = None
        self._build: KernelBuild | None = None
        self._thread: threading.Thread | None = None
        self._error: Exception | None = None
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._look_in)

    @property
    def share_done(self) -> float:
        return self._build.done / max(1, self._build.total) if self._build else 0.0

    def start(self) -> None:
        """Does nothing if it is ready or at work. After a failure it tries again."""
        self._askers += 1
        if self.is_ready or self._thread:
            return
        self.failure = self._error = None
        self._askers = 1
        self._usable.clear()
        try:
            self.is_compiling = not kernels_ready(self.precision)
            self._build = KernelBuild(self.precision)
        except Exception as error:  # the window must open all the same, so that the project can be saved
            self.is_compiling, self.failure = False, explain(error)
        else:
            self._thread = threading.Thread(target=self._wait, args=(self._build,), name="Engine start", daemon=True)
            self._thread.start()
            self._timer.start()
        self.changed.emit()

    def release(self) -> None:
        """Takes back one `start`. With none left, compiling ends; the next `start` goes on from there."""
        self._askers -= 1
        if self._askers <= 0 and self.is_compiling:
            self.shutdown()
            self.is_compiling = False
            self.changed.emit()

    def shutdown(self) -> None:
        self._timer.stop()
        if self._thread and self._build:
            self._build.cancel()
            self._thread.join()
            self._thread = None

    def _wait(self, build: KernelBuild) -> None:
        try:
            build.wait(self._usable.set)
            _spare_the_collector()
        except Exception as error:
            self._error = error

    def _look_in(self) -> None:
        if self._thread and not self._thread.is_alive():
            self._timer.stop()
            self._thread, self.is_compiling = None, False
            self.is_ready = self._error is None
            self.failure = None if self._error is None else explain(self._error)
            self.changed.emit()
        elif self._early and self._usable.is_set() and not self.is_ready:
            self.is_ready = True
            self.changed.emit()
        elif self.is_compiling:
            self.changed.emit()
