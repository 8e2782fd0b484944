"""What this processor is, and the most arithmetic that one of its cores can do."""

import platform
import time
from pathlib import Path

import numpy as np

from layerloom.core.engine.cpu.native.kernel import Kernel
from layerloom.core.engine.cpu.native.pointers import Reals
from layerloom.core.engine.cpu.native.vectors import fma, load, store
from layerloom.core.engine.cpu.target import VECTOR_BYTES, lanes_of

_CHAINS = 12


@Kernel
def _multiply_add(x: Reals, rounds: int) -> None:
    one = load(x, 0)
    a, b, c, d, e, f = load(x, 1), load(x, 2), load(x, 3), load(x, 4), load(x, 5), load(x, 6)
    g, h, i, j, k, m = load(x, 7), load(x, 8), load(x, 9), load(x, 10), load(x, 11), load(x, 12)
    for _ in range(rounds):
        a, b, c, d = fma(a, one, one), fma(b, one, one), fma(c, one, one), fma(d, one, one)
        e, f, g, h = fma(e, one, one), fma(f, one, one), fma(g, one, one), fma(h, one, one)
        i, j, k, m = fma(i, one, one), fma(j, one, one), fma(k, one, one), fma(m, one, one)
    store(x, 32, a + b + c + d + e + f + g + h + i + j + k + m)


def peak_flops(rounds=2_000_000):
    """The best of many runs of independent multiply-adds that never leave the registers."""
    numbers, seconds = np.ones(64, np.float32), []
    for _ in range(40):
        started = time.perf_counter()
        _multiply_add.run(numbers.dtype, numbers, rounds)
        seconds.append(time.perf_counter() - started)
    return 2 * _CHAINS * lanes_of(np.float32) * rounds / min(seconds)


def describe_processor():
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    name = next((line.split(":")[1].strip() for line in lines if line.startswith("model name")), platform.processor())
    return f"{name}, {8 * VECTOR_BYTES}-bit vectors"
