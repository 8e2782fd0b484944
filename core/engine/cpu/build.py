"""Fills the kernel cache from child processes, because Numba's compiler holds the GIL and would freeze a window."""

import contextlib
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from layerloom.core.engine.cores import usable_cores
from layerloom.core.engine.cpu.cache import cache_root, completion_mark
from layerloom.core.errors import LayerloomError

_MOST_PROCESSES = 4
_COMPILER = "layerloom.core.engine.cpu.compiler"


def kernels_ready(precision: str = "float32") -> bool:
    return completion_mark(precision).exists()


class KernelBuild:
    """`done` of `total` kernels are compiled so far; `total` is 0 until that is known."""

    def __init__(self, precision: str = "float32") -> None:
        self._precision = precision
        self.done = self.total = 0
        self._lock = threading.Lock()
        self._cancelled = False
        self._processes: list[subprocess.Popen[str]] = []

    def wait(self) -> None:
        """Compiles whatever is missing and loads all the kernels, unless cancelled. Call it on a background thread."""
        if not kernels_ready(self._precision):
            self._compile()
        if not self._cancelled:
            from layerloom.core.engine.cpu.compiler import load_kernels

            for _ in load_kernels(self._precision):
                if self._cancelled:
                    break

    def cancel(self) -> None:
        with self._lock:
            self._cancelled = True
            for process in self._processes:
                process.kill()

    def _compile(self) -> None:
        count = min(usable_cores(), _MOST_PROCESSES)
        with ThreadPoolExecutor(count) as pool:
            failures = [failure for failure in pool.map(self._run_child, range(count), [count] * count) if failure]
        if self._cancelled:
            return
        if failures:
            raise LayerloomError(f"The engine could not be compiled: {failures[0]}")
        with contextlib.suppress(OSError):
            completion_mark(self._precision).touch()

    def _run_child(self, share: int, shares: int) -> str:
        """Returns what went wrong, if anything."""
        with self._lock:
            if self._cancelled:
                return ""
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", _COMPILER, self._precision, str(share), str(shares)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env={**os.environ, "LAYERLOOM_CACHE": str(cache_root())},
                text=True,
                errors="replace",
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
            self._processes.append(process)
        last_words = ""
        with process:
            for line in process.stdout or ():
                if line.strip().isdigit():
                    with self._lock:
                        self.done, self.total = self.done + 1, int(line)
                elif line.strip():
                    last_words = line.strip()
        return (last_words or f"the compiler ended with status {process.returncode}") if process.returncode else ""
