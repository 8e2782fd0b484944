"""Holds a request to train until the engine that it needs is ready."""

import sys
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from layerloom.app.window.training.engine_start import EngineStart
from layerloom.app.window.training.progress import RunProgress

HEAD_START_MS = 100  # for the window to appear in, before importing Numba competes with it


class Launcher(QObject):
    changed = Signal()
    refused = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.engine = EngineStart(self, early=True)
        self.float64_engine = EngineStart(self, "float64")
        self._awaited = self.engine
        self._waiting: Callable[[], None] | None = None
        self.engine.changed.connect(self._engine_changed)
        self.float64_engine.changed.connect(self._float64_changed)
        self._soon = QTimer(self, singleShot=True, interval=HEAD_START_MS)
        self._soon.timeout.connect(self.engine.start)

    def warm_up(self) -> None:
        (self.engine.start if "numba" in sys.modules else self._soon.start)()

    @property
    def is_waiting(self) -> bool:
        return self._waiting is not None

    def is_ready_for(self, precision: str, again: Callable[[], None]) -> bool:
        """If it is not, `again` is called once more of it is."""
        # The views run in float32 whatever the training does.
        needed = (self.engine, self.float64_engine) if precision == "float64" else (self.engine,)
        if missing := next((engine for engine in needed if not engine.is_ready), None):
            self._waiting, self._awaited = again, missing
            missing.start()
            self._engine_changed()
        return missing is None

    def withdraw(self) -> None:
        waited, self._waiting = self._waiting, None
        if waited and self._awaited is self.float64_engine:
            self.float64_engine.release()
        self.changed.emit()

    def show_in(self, progress: RunProgress) -> None:
        engine = self._awaited if self._waiting else self.engine
        if engine.is_compiling:
            progress.show_compiling(engine.share_done, engine.precision, run_waits=self.is_waiting)
        else:
            progress.show_text(engine.failure or ("Starting the engine…" if self._waiting else ""))

    def shutdown(self) -> None:
        self._soon.stop()
        self.engine.shutdown()
        self.float64_engine.shutdown()

    def _float64_changed(self) -> None:
        if self._waiting:  # otherwise it works for a gradient check, which shows its own progress
            self._engine_changed()

    def _engine_changed(self) -> None:
        again, engine = self._waiting, self._awaited
        if again and (engine.failure or engine.is_ready):
            self._waiting = None
        self.changed.emit()
        if again and engine.failure:
            self.refused.emit(engine.failure)
        elif again and engine.is_ready:
            again()
