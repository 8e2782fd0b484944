"""Runs programs. Importing this is cheap: Numba is loaded only when an engine is opened."""

from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import DTypeLike

from layerloom.core.arrays import Weights
from layerloom.core.engine.cores import usable_cores
from layerloom.core.engine.cpu.build import KernelBuild
from layerloom.core.engine.cpu.cache import kernels_ready
from layerloom.core.engine.devices import DeviceName
from layerloom.core.engine.interface import Engine as AnyEngine
from layerloom.core.program.program import Program

if TYPE_CHECKING:
    from layerloom.core.engine.cpu.engine import Engine

__all__ = ["KernelBuild", "kernels_ready", "open_engine", "open_engine_on", "thread_count"]


def thread_count(threads: int | Literal["all"]) -> int:
    return usable_cores() if threads == "all" else threads


def open_engine(
    program: Program, weights: Weights, threads: int | Literal["all"] = "all", dtype: DTypeLike = np.float32
) -> "Engine":
    from layerloom.core.engine.cpu.engine import Engine

    return Engine(program, weights, thread_count(threads), dtype)


def open_engine_on(
    device: DeviceName,
    program: Program,
    weights: Weights,
    threads: int | Literal["all"] = "all",
    dtype: DTypeLike = np.float32,
) -> AnyEngine:
    if device == "cpu":
        return open_engine(program, weights, threads, dtype)
    from layerloom.core.engine.cuda.engine import CudaEngine

    return CudaEngine(program, weights, dtype)
