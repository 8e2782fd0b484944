"""The threads that run a schedule."""

import ctypes
import itertools
import weakref
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.cpu.kernels.runner import SLEEPING, run_steps
from layerloom.core.engine.cpu.native.checking import raise_faults
from layerloom.core.engine.cpu.target import CHECKING

_allocate_lock = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_allocate_lock", ctypes.pythonapi))
_free_lock = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyThread_free_lock", ctypes.pythonapi))
_try_lock = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int)(("PyThread_acquire_lock", ctypes.pythonapi))
_ACQUIRE = ctypes.cast(ctypes.pythonapi.PyThread_acquire_lock_timed, ctypes.c_void_p).value or 0
_RELEASE = ctypes.cast(ctypes.pythonapi.PyThread_release_lock, ctypes.c_void_p).value or 0


class Schedule:
    """One step, as phases of tasks. A phase's tasks may run side by side, once the phase before is done."""

    def __init__(self, phases: Sequence[Sequence[Array]]) -> None:
        tasks = [task for phase in phases for task in phase]
        ends = list(itertools.accumulate(map(len, tasks), initial=0))
        before = itertools.accumulate(map(len, phases), initial=0)
        waits = [count for count, phase in zip(before, phases, strict=False) for _ in phase]
        self.instructions = np.concatenate(tasks)
        self.tasks = np.column_stack([ends[:-1], ends[1:], waits]).astype(np.int32)
        self.width = max(map(len, phases))


class Team:
    """The calling thread and its helpers. Between calls the helpers sleep."""

    def __init__(self, threads: int) -> None:
        self._helpers = [ThreadPoolExecutor(1, "layerloom-engine") for _ in range(threads - 1)]
        self._locks = np.array([_allocate_lock() for _ in range(threads)], np.int64)
        for lock in self._locks.tolist():
            _try_lock(lock, 0)
        weakref.finalize(self, _free_locks, self._locks.tolist()).atexit = False

    def run(self, schedule: Schedule, steps: int) -> None:
        threads = min(len(self._helpers) + 1, schedule.width)
        # Nobody waits for a helper that is late: it finds its own call's counters spent, and leaves.
        shared = np.zeros(SLEEPING + threads, np.int64)
        for me in range(1, threads):
            self._helpers[me - 1].submit(self._work, schedule, steps, shared, me, threads)
        self._work(schedule, steps, shared, 0, threads)
        if CHECKING:
            raise_faults(schedule.instructions)

    def close(self) -> None:
        for helper in self._helpers:
            helper.shutdown()
        self._helpers = []

    def _work(self, schedule: Schedule, steps: int, shared: Array, me: int, threads: int) -> None:
        work = schedule.instructions, schedule.tasks, len(schedule.tasks), steps
        run_steps.run(np.dtype(np.float32), *work, shared, me, threads, self._locks, _ACQUIRE, _RELEASE)


def _free_locks(locks: list[int]) -> None:
    for lock in locks:
        _free_lock(lock)
