"""Slow work that must not hold up the window."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer

Result = TypeVar("Result")


class BackgroundJob(QObject):
    """Runs one job at a time; starting another abandons the first. The worker never touches Qt."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._awaited: tuple[Future[Any], Callable[[Future[Any]], None]] | None = None
        self._timer = QTimer(self, interval=20)
        self._timer.timeout.connect(self._poll)

    def start(self, work: Callable[[], Result], then: Callable[[Future[Result]], None]) -> None:
        """`then` is called on the window's thread."""
        future: Future[Result] = Future()
        self._awaited = (future, then)
        # A daemon, so that closing the window never waits for a large file.
        threading.Thread(target=_run, args=(work, future), name="layerloom-background", daemon=True).start()
        self._timer.start()

    def abandon(self) -> None:
        self._awaited = None
        self._timer.stop()

    def _poll(self) -> None:
        if self._awaited and self._awaited[0].done():
            future, then = self._awaited
            self.abandon()
            then(future)


def _run(work: Callable[[], Result], future: Future[Result]) -> None:
    try:
        future.set_result(work())
    except Exception as error:
        future.set_exception(error)
