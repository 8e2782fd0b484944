"""Garbage collection on the window's thread alone."""

import gc

from PySide6.QtCore import QObject, QTimer


class GarbageCollector(QObject):
    """Python collects on whichever thread happens to allocate, and a Qt object that dies on a worker crashes."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        gc.disable()
        self._ticks = 0
        self._timer = QTimer(self, interval=500)
        self._timer.timeout.connect(self._collect)
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()
        gc.enable()

    def _collect(self) -> None:
        self._ticks += 1
        gc.collect(2 if self._ticks % 60 == 0 else 1 if self._ticks % 6 == 0 else 0)
