"""Turning Ctrl-C into a request, so that training stops between steps, where it can be resumed."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def stop_requests(event: threading.Event | None = None) -> Iterator[threading.Event]:
    """The event is set by Ctrl-C, or by the signal with which a job scheduler ends a job."""
    requested = event or threading.Event()
    on_main_thread = threading.current_thread() is threading.main_thread()
    signals = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
    before = {number: signal.signal(number, lambda *_: requested.set()) for number in signals}
    try:
        yield requested
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
