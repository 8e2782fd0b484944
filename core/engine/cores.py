"""How many threads are worth having."""

import math
import os
from collections.abc import Collection
from functools import cache
from pathlib import Path

import psutil


@cache
def usable_cores() -> int:
    """The physical cores that this process may use. A core's second thread adds nothing to vector arithmetic."""
    process = psutil.Process()
    allowed = process.cpu_affinity() if hasattr(process, "cpu_affinity") else range(os.cpu_count() or 1)
    return count_cores(allowed, Path("/sys"))


def count_cores(allowed: Collection[int], system: Path) -> int:
    """Linux says, under `system`, which processors share a core and how much time a container may take."""
    try:
        cores = len(
            {(system / f"devices/system/cpu/cpu{cpu}/topology/thread_siblings_list").read_bytes() for cpu in allowed}
        )
    except OSError:
        cores = min(psutil.cpu_count(logical=False) or len(allowed), len(allowed))
    try:
        quota, period = map(int, (system / "fs/cgroup/cpu.max").read_bytes().split())
    except (OSError, ValueError):
        return max(1, cores)
    return max(1, min(cores, math.ceil(quota / period)))
