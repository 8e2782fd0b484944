"""Keeps a recovery copy for as long as the document has unsaved work."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from layerloom.app.window.document import Document
from layerloom.app.window.safety.copies import RecoveryCopy, Work
from layerloom.core.errors import LayerloomError

DELAY_MS = 1000
_SHARE, _LONGEST_REST = 0.05, 30.0  # of the time, so that a huge network is written less often; and seconds
_RETRY_SECONDS = 10.0


class Autosave(QObject):
    """`describe` gives the work as it is now. All writing and deleting is done in order, on a thread of its own."""

    message = Signal(str)

    def __init__(self, document: Document, describe: Callable[[], Work], parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._describe = document, describe
        self._copy: RecoveryCopy | None = None
        self._thread = ThreadPoolExecutor(1, "Autosave")
        self._writing: Future[str] | None = None
        self._is_due = self._has_complained = self._is_closed = False
        self._rests_until = 0.0
        self._timer = QTimer(self, interval=DELAY_MS)
        self._timer.timeout.connect(self._tick)
        document.replaced.connect(self.discard)
        document.file_changed.connect(self._follow)

    def go_on_in(self, copy: RecoveryCopy) -> None:
        """The document has just been restored from that copy."""
        self.discard()
        self._copy = copy

    def write_soon(self) -> None:
        if self._document.modified and not self._is_closed:
            self._copy = self._copy or RecoveryCopy()
            self._writing, self._is_due = self._thread.submit(partial(self._write, self._copy, self._describe())), False
            self._timer.start()

    def flush(self) -> None:
        """Returns once the copy is up to date, or can't be."""
        self.write_soon()
        if self._writing:
            wait([self._writing])

    def discard(self) -> None:
        """The work is saved, or has been given up."""
        copy, self._copy, self._is_due = self._copy, None, False
        if copy and not self._is_closed:
            self._thread.submit(copy.discard)

    def shutdown(self) -> None:
        """A copy that was not discarded stays, for the next start."""
        self._is_closed = True
        self._timer.stop()
        self._thread.shutdown()
        if self._copy:
            self._copy.release()

    def _follow(self) -> None:
        if not self._document.modified:
            self.discard()
        elif not self._is_closed:
            self._is_due = True
            if not self._timer.isActive():  # changes that keep coming must not put it off
                self._timer.start()

    def _tick(self) -> None:
        if self._writing:
            if not self._writing.done():
                return
            self._note(self._writing.result())
            self._writing = None
        if not self._is_due:
            self._timer.stop()
        elif time.monotonic() >= self._rests_until:
            self.write_soon()

    def _note(self, failure: str) -> None:
        if failure and not self._has_complained:
            self.message.emit(f"Autosave isn't working, so save often. {failure}")
        self._has_complained = bool(failure)
        self._is_due |= bool(failure) and self._copy is not None

    def _write(self, copy: RecoveryCopy, work: Work) -> str:
        """Gives the reason if it fails."""
        began = time.monotonic()
        try:
            copy.write(work)
        except Exception as error:
            if not isinstance(error, LayerloomError | MemoryError):
                logging.getLogger(__name__).error("Unexpected error", exc_info=error)
            self._rests_until = began + _RETRY_SECONDS
            return str(error) or "There is not enough memory."
        self._rests_until = began + min((time.monotonic() - began) / _SHARE, _LONGEST_REST)
        return ""
