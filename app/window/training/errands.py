"""Work on a run's files, off the window's thread. Unlike a `BackgroundJob`'s, it is done in order and never dropped."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from layerloom.app.window.training.wording import explain

Result = TypeVar("Result")


class Errands(QObject):
    """`failed` says why, when work raises."""

    failed = Signal(str)

    def __init__(self, name: str, parent: QObject) -> None:
        super().__init__(parent)
        self._thread = ThreadPoolExecutor(1, name)
        self._open: deque[tuple[Future[Any], Callable[[Any], object] | None]] = deque()
        self._is_closed = False
        self._timer = QTimer(self, interval=15)
        self._timer.timeout.connect(self._look_in)

    @property
    def is_busy(self) -> bool:
        return bool(self._open)

    def run(self, work: Callable[[], Result], then: Callable[[Result], object] | None = None) -> None:
        """`then` is called on the window's thread."""
        if not self._is_closed:
            self._open.append((self._thread.submit(work), then))
            self._timer.start()

    def shutdown(self) -> None:
        """Waits for the work in hand, and tells nobody of it."""
        self._is_closed = True
        self._timer.stop()
        self._open.clear()
        self._thread.shutdown()

    def _look_in(self) -> None:
        while self._open and self._open[0][0].done():
            future, then = self._open.popleft()
            if isinstance(error := future.exception(), Exception):
                self.failed.emit(explain(error))
            elif then:
                then(future.result())
        if not self._open:
            self._timer.stop()
