"""How far a loading is, and a way to cancel it, for whoever watches from another thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from layerloom.core.errors import LayerloomError


class CancelledError(LayerloomError):
    pass


@dataclass
class Watch:
    """`total` is 0 where it isn't known."""

    doing: str = ""
    done: int = 0
    total: int = 0
    cancelled: bool = False


_watch: ContextVar[Watch | None] = ContextVar("watch", default=None)


@contextmanager
def watched_by(watch: Watch) -> Iterator[None]:
    token = _watch.set(watch)
    try:
        yield
    finally:
        _watch.reset(token)


def report_progress(doing: str, done: int = 0, total: int = 0) -> None:
    """Call it often, on the thread that began the loading. It raises `CancelledError` if the watcher wants that."""
    if watch := _watch.get():
        watch.doing, watch.done, watch.total = doing, done, total
        if watch.cancelled:
            raise CancelledError("Loading was cancelled.")
