"""How many threads are worth having."""

import os
from functools import cache

import psutil


@cache
def usable_cores() -> int:
    """The physical cores that this process may use. A core's second thread adds nothing to vector arithmetic."""
    logical = os.cpu_count() or 1
    physical = psutil.cpu_count(logical=False) or logical
    process = psutil.Process()
    allowed = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else logical
    return max(1, min(physical, allowed))
