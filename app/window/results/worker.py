"""A thread that works out whatever is wanted now, and drops what no longer is."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from layerloom.app.window.training.wording import explain
from layerloom.core.data.progress import Watch, report_progress, watched_by
from layerloom.core.results.network import Runner

Result = TypeVar("Result")
POLL_MS = 10


@dataclass
class _Job:
    future: Future[Any]
    watch: Watch
    then: Callable[[Any], None]
    began: float = field(default_factory=time.monotonic)


class Worker(QObject):
    """`failed` carries a message. `ticked` comes while it works, and then with `ended`. The thread touches no Qt."""

    failed = Signal(str)
    ticked = Signal()
    ended = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.seconds = 0.0  # that the job in hand, or else the last, has taken
        self.has_failed = False
        self._runner = Runner()
        self._thread: ThreadPoolExecutor | None = None
        self._key: object = None
        self._job: _Job | None = None
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._look_in)

    @property
    def watch(self) -> Watch | None:
        """None while it is idle."""
        return self._job.watch if self._job else None

    def want(self, key: object, work: Callable[[Runner], Result], then: Callable[[Result], None]) -> None:
        """Does nothing if `key` equals that of the job before. `then` is called on the window's thread."""
        if key == self._key:
            return
        self.abandon()
        self._thread = self._thread or ThreadPoolExecutor(1, "Results")
        watch = Watch()
        self._key, self._job = key, _Job(self._thread.submit(_watched, work, self._runner, watch), watch, then)
        self.seconds = 0.0
        self._timer.start()

    def abandon(self) -> None:
        if self._job:
            self._job.watch.cancelled = True
        self._key = self._job = None
        self.has_failed = False
        self._timer.stop()

    def rest(self) -> None:
        """Abandons unfinished work, and gives back the engine's memory."""
        if self._job:
            self.abandon()
        if self._thread:
            self._thread.submit(self._runner.close)

    def shutdown(self) -> None:
        self.rest()
        if self._thread:
            self._thread.shutdown()
        self._thread = None

    def _look_in(self) -> None:
        if not (job := self._job):
            return
        self.seconds = time.monotonic() - job.began
        if job.future.done():
            self._job = None
            self._timer.stop()
            if isinstance(error := job.future.exception(), Exception):
                self.has_failed = True
                self.failed.emit(explain(error))
            else:
                job.then(job.future.result())
            self.ended.emit()
        self.ticked.emit()


def _watched(work: Callable[[Runner], Result], runner: Runner, watch: Watch) -> Result:
    with watched_by(watch):
        report_progress("Starting")
        return work(runner)
