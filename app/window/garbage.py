"""Garbage collection on the window's thread alone."""

import gc
import threading

from PySide6.QtCore import QObject, QTimer

from layerloom.app.window.heap import return_free_memory

FULL_SECONDS = 30
_TICKS_A_SECOND = 2


class GarbageCollector(QObject):
    """Python collects on whichever thread happens to allocate, and a Qt object that dies on a worker crashes."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        gc.disable()
        self._ticks = 0
        self._timer = QTimer(self, interval=1000 // _TICKS_A_SECOND)
        self._timer.timeout.connect(self._collect)
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()
        gc.enable()

    def _collect(self) -> None:
        self._ticks += 1
        if self._ticks % (FULL_SECONDS * _TICKS_A_SECOND):
            gc.collect(1 if self._ticks % 6 == 0 else 0)
        else:
            gc.collect()
            threading.Thread(target=return_free_memory, name="Returning memory", daemon=True).start()
