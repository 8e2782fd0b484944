"""Fills the kernel cache from child processes, because Numba's compiler holds the GIL and would freeze a window."""

import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from layerloom.core.engine.cores import usable_cores
from layerloom.core.engine.cpu.cache import cache_root, completion_mark
from layerloom.core.errors import LayerloomError

_MOST_PROCESSES = 4
_COMPILER = "layerloom.core.engine.cpu.compiler"

_under_way: dict[str, "KernelBuild"] = {}


def kernels_ready(precision: str = "float32") -> bool:
    return completion_mark(precision).exists()


def await_kernels(names: Iterable[str], precision: str) -> None:
    """If a build is under way, has it compile these next, and waits for them."""
    if build := _under_way.get(precision):
        build.hurry(list(names))


class KernelBuild:
    """`done` of `total` kernels are compiled so far; `total` is 0 until that is known."""

    def __init__(self, precision: str = "float32") -> None:
        self.done = self.total = 0
        self._precision = precision
        self._changed = threading.Condition()
        self._cancelled = False
        self._queue: list[str] = []
        self._unfinished: set[str] = set()
        self._processes: list[subprocess.Popen[str]] = []

    def wait(self, on_usable: Callable[[], object] = lambda: None) -> None:
        """Compiles whatever is missing and loads all the kernels, unless cancelled. Call it on a background thread.

        Once it has called `on_usable`, other background threads may use the engine: what they need jumps the queue.
        """
        from layerloom.core.engine.cpu.compiler import all_kernels, load_kernels

        if kernels_ready(self._precision):
            on_usable()
        else:
            self._compile([kernel.name for kernel in all_kernels()], on_usable)
        for _ in () if self._cancelled else load_kernels(self._precision):
            if self._cancelled:
                break

    def hurry(self, names: list[str]) -> None:
        with self._changed:
            self._queue.sort(key=lambda name: name not in names)
            self._changed.wait_for(lambda: self._cancelled or self._unfinished.isdisjoint(names))
            if self._cancelled:
                raise LayerloomError("Compiling the engine was cancelled.")

    def cancel(self) -> None:
        with self._changed:
            self._cancelled = True
            self._changed.notify_all()
            for process in self._processes:
                process.kill()

    def _compile(self, names: list[str], on_usable: Callable[[], object]) -> None:
        self._queue, self._unfinished, self.total = names, set(names), len(names)
        _under_way[self._precision] = self
        try:
            with ThreadPoolExecutor(_MOST_PROCESSES) as pool:
                children = [pool.submit(self._run_child) for _ in range(min(usable_cores(), _MOST_PROCESSES))]
                on_usable()
            failures = [failure for child in children if (failure := child.result())]
        finally:
            _under_way.pop(self._precision, None)
            with self._changed:
                self._unfinished.clear()
                self._changed.notify_all()
        if self._cancelled:
            return
        if failures:
            raise LayerloomError(f"The engine could not be compiled: {failures[0]}")
        with contextlib.suppress(OSError):
            completion_mark(self._precision).touch()

    def _run_child(self) -> str:
        """Returns what went wrong, if anything."""
        with self._changed:
            if self._cancelled:
                return ""
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", _COMPILER, self._precision],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env={**os.environ, "LAYERLOOM_CACHE": str(cache_root())},
                text=True,
                errors="replace",
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
            self._processes.append(process)
        last_words = ""
        with contextlib.suppress(OSError), process:
            # The child asks for each kernel, so one that is hurried while it starts up is the first that it gets.
            name = None
            for line in process.stdout or ():
                if line.strip() != "?":
                    last_words = line.strip() or last_words
                elif name := self._next_after(name):
                    print(name, file=process.stdin, flush=True)
                else:
                    break
        return (last_words or f"the compiler ended with status {process.returncode}") if process.returncode else ""

    def _next_after(self, finished: str | None) -> str | None:
        with self._changed:
            if finished:
                self._unfinished.discard(finished)
                self.done += 1
                self._changed.notify_all()
            return self._queue.pop(0) if self._queue else None
