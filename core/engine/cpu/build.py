"""Compiles the kernels in child processes, because Numba's compiler holds the GIL and would freeze a window.

The children hand back the machine code, so this works even where nothing can be written.
"""

import contextlib
import re
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from layerloom.core.engine.cores import usable_cores
from layerloom.core.engine.cpu.cache import kernel_key, kernel_shelf, list_kernels
from layerloom.core.errors import LayerloomError
from layerloom.core.processes import NO_CONSOLE

_MOST_PROCESSES = 4
_COMPILER = "layerloom.core.engine.cpu.compiler"
_ANSWER = re.compile(r"\?([0-9a-f]*)\?")

_under_way: dict[str, "KernelBuild"] = {}


def await_kernels(names: Iterable[str], precision: str) -> None:
    """If a build is under way, has it compile these next, and waits for them."""
    if build := _under_way.get(precision):
        build.hurry(list(names))


class KernelBuild:
    """`done` of the `total` kernels that were missing are compiled so far; `total` is 0 until that is known."""

    def __init__(self, precision: str = "float32") -> None:
        self.done = self.total = 0
        self._precision = precision
        self._changed = threading.Condition()
        self._cancelled = False
        self._files: dict[str, str] = {}
        self._queue: list[str] = []
        self._unfinished: set[str] = set()
        self._processes: list[subprocess.Popen[str]] = []

    def wait(self, on_usable: Callable[[], object] = lambda: None) -> None:
        """Compiles whatever is missing and loads all the kernels, unless cancelled. Call it on a background thread.

        Once it has called `on_usable`, other background threads may use the engine: what they need jumps the queue.
        """
        from layerloom.core.engine.cpu.compiler import all_kernels

        dtype, kernels = np.dtype(self._precision), all_kernels()
        self._files = {kernel.name: kernel.file_name(dtype) for kernel in kernels}
        list_kernels(self._precision, self._files.values())
        if missing := [name for name in self._files if not self._is_kept(name)]:
            self._compile(missing, on_usable)
        else:
            on_usable()
        for kernel in kernels:
            if not self._cancelled:
                kernel.address(dtype)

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

    def _is_kept(self, name: str) -> bool:
        return kernel_shelf().read(self._files[name]) is not None

    def _compile(self, names: list[str], on_usable: Callable[[], object]) -> None:
        self._queue, self._unfinished, self.total = names, set(names), len(names)
        count = min(usable_cores(), _MOST_PROCESSES, len(names))
        _under_way[self._precision] = self
        try:
            with ThreadPoolExecutor(count) as pool:
                children = [pool.submit(self._run_child) for _ in range(count)]
                on_usable()
            failures = [failure for child in children if (failure := child.result())]
        finally:
            _under_way.pop(self._precision, None)
            with self._changed:
                self._unfinished.clear()
                self._changed.notify_all()
        if failures and not self._cancelled:
            raise LayerloomError(f"The engine could not be compiled: {failures[0]}")

    def _run_child(self) -> str:
        """Returns what went wrong, if anything."""
        with self._changed:
            if self._cancelled:
                return ""
            try:
                self._processes.append(process := _start_compiler(self._precision))
            except OSError as error:
                return f"{sys.executable} can't be started: {error.strerror or error}"
        name, last_words = None, ""
        with contextlib.suppress(OSError), process:
            # The child asks for each kernel, so one that is hurried while it starts up is the first that it gets.
            for line in process.stdout or ():
                if not (answer := _ANSWER.fullmatch(line.strip())):
                    last_words = last_words if line.startswith("?") else line.strip() or last_words
                    continue
                if name:
                    kernel_shelf().keep(self._files[name], bytes.fromhex(answer[1]))
                    self._finish(name)
                if not (name := self._next()):
                    break
                print(name, file=process.stdin, flush=True)
        return (last_words or f"the compiler ended with status {process.returncode}") if process.returncode else ""

    def _next(self) -> str | None:
        """Passes over those that another process has compiled meanwhile."""
        with self._changed:
            while self._queue and self._is_kept(self._queue[0]):
                self._finish(self._queue.pop(0))
            return self._queue.pop(0) if self._queue else None

    def _finish(self, name: str) -> None:
        with self._changed:
            self._unfinished.discard(name)
            self.done += 1
            self._changed.notify_all()


def _start_compiler(precision: str) -> subprocess.Popen[str]:
    """It has pipes for all three streams, since a program that was started without a console has none to pass on."""
    return subprocess.Popen(
        [sys.executable, "-P", "-X", "utf8", "-m", _COMPILER, precision, kernel_key()],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        creationflags=NO_CONSOLE,
    )
