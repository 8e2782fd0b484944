"""Runs the kernels of the vector functions, on arrays that `engine/vector_maths.py` has checked."""

from contextlib import closing

import numpy as np
from numpy.typing import DTypeLike

from layerloom.core.arrays import Array
from layerloom.core.engine.cuda.kernel import Kernel
from layerloom.core.engine.cuda.kernels import vector_maths as kernels
from layerloom.core.engine.cuda.memory import Memory, Store
from layerloom.core.engine.cuda.opening import open_device
from layerloom.core.engine.cuda.routine import Routine
from layerloom.core.engine.cuda.tape import Tape


def map_numbers(function: str, x: Array, factor: float) -> Array:
    return _run(kernels.map_numbers, x, None, function=kernels.MAPS.index(function), factor=factor).reshape(x.shape)


def absolute_sum(x: Array) -> float:
    return float(_run(kernels.absolute_sum, x, np.float64).sum())


def hamming_distance(x: Array, y: Array) -> int:
    return int(_run(kernels.hamming_distance, x, np.int64, y=y, bits=8 * x.itemsize).sum())


def _run(kernel: Kernel, x: Array, sums: DTypeLike | None, **others: Array | float) -> Array:
    """Gives each thread's sum, if told their type, and else a number for each of x's."""
    with closing(open_device()) as device:
        memory, tape = Memory(device, x.dtype), Tape(device.geometry)
        out = Store(tape.blocks_for(x.size) * device.geometry.threads, sums) if sums else Store(x.size, x.dtype)
        tape.by_threads(kernel, x.size, x=x, out=out, count=x.size, **others)
        Routine(tape.calls, memory).run()
        return memory.read(out, out.size)
