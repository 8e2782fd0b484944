"""Numba's simulator as a device. It runs kernels as Python, so it checks every index, and is very slow."""

import itertools
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import cache
from typing import Any

import numpy as np
from numba import cuda
from numba.cuda.simulator import kernel as simulated_launches

from layerloom.core.arrays import Array
from layerloom.core.engine.cuda.device import Launch, Span
from layerloom.core.engine.cuda.geometry import SIMULATED
from layerloom.core.engine.cuda.kernel import Variant
from layerloom.core.engine.devices import DeviceFullError

MEMORY_BYTES = 1 << 31
_running = threading.Lock()  # it can run only one kernel at a time


class Simulator:
    geometry = SIMULATED

    def __init__(self) -> None:
        self._blocks: dict[int, Array] = {}
        self._numbers = itertools.count()

    def free_bytes(self) -> int:
        return MEMORY_BYTES - sum(block.size for block in self._blocks.values())

    def allocate(self, size: int) -> Span:
        if size > self.free_bytes():
            raise DeviceFullError("The graphics card's memory is full.")
        span = Span(next(self._numbers), 0, size)
        self._blocks[span.block] = np.full(size, 255, np.uint8)  # NaN, so that reading before writing shows
        return span

    def free(self, span: Span) -> None:
        del self._blocks[span.block]

    def upload(self, span: Span, array: Array) -> None:
        self._bytes(span.part(0, array.nbytes))[:] = array.reshape(-1).view(np.uint8)

    def download(self, span: Span, array: Array) -> None:
        array.reshape(-1).view(np.uint8)[:] = self._bytes(span.part(0, array.nbytes))

    def fetch(self, span: Span, spare: Span, read: Callable[[Array], object]) -> "Future[object]":
        done: Future[object] = Future()
        done.set_result(read(self._bytes(span)))
        return done

    def prepare(self, launches: Sequence[Launch]) -> "_Replay":
        return _Replay([(launch, self._arguments(launch)) for launch in launches])

    def close(self) -> None:
        self._blocks.clear()

    def _bytes(self, span: Span) -> Array:
        return self._blocks[span.block][span.start : span.start + span.size]

    def _arguments(self, launch: Launch) -> list[object]:
        made: list[object] = []
        for argument, (_, dtype) in zip(launch.arguments, launch.variant.arguments, strict=True):
            if isinstance(argument, Span):
                whole = self._bytes(argument)[: argument.size - argument.size % dtype.itemsize].view(dtype)
                made.append(_Checked(whole if dtype.kind == "f" else whole.data))
            else:
                made.append(dtype.type(argument) if dtype.kind == "f" else int(argument))
        return made


class _Replay:
    def __init__(self, calls: list[tuple[Launch, list[object]]]) -> None:
        self._calls = calls

    def __call__(self, times: int) -> None:
        with _running:
            usual, simulated_launches.BlockManager = simulated_launches.BlockManager, _Block
            try:
                for launch, arguments in self._calls * times:
                    _simulated(launch.variant)[launch.blocks, SIMULATED.threads](*arguments)
            finally:
                simulated_launches.BlockManager = usual

    def close(self) -> None:
        self._calls = []


class _Block:
    """Runs one block's simulated threads, in turns from barrier to barrier.

    Numba's own manager polls them, which costs more than their work, and lets two that ask for a shared array at once
    get one each.
    """

    def __init__(self, function: Callable[..., None], grid: object, shape: tuple[int, ...], debug: bool) -> None:
        self._function, self._block_dim = function, shape  # the threads read it by this name

    def run(self, block: tuple[int, ...], *arguments: object) -> None:
        ended: list[object] = []
        errors: list[Exception] = []
        turn = threading.Lock()

        def check() -> None:
            if 0 < len(ended) < barrier.parties:
                raise RuntimeError("A thread has ended while others wait at a barrier")

        def wait() -> None:
            turn.release()
            try:
                barrier.wait()
            finally:
                turn.acquire()

        def work() -> None:
            try:
                with turn:
                    self._function(*arguments)
                ended.append(threading.current_thread())
                barrier.wait()
            except threading.BrokenBarrierError:
                pass
            except Exception as error:
                errors.append(error)
                barrier.abort()

        threads = [simulated_launches.BlockThread(work, self, block, at, False) for at in np.ndindex(self._block_dim)]
        barrier = threading.Barrier(len(threads), check)
        for thread in threads:
            thread.syncthreads = wait
            thread.start()
        for thread in threads:
            thread.join()
        if errors:
            raise errors[0]


class _Checked:
    """A pointer. An array would take a negative index from its end, where a card reads another buffer."""

    def __init__(self, numbers: Any) -> None:
        self._numbers = numbers

    def __getitem__(self, at: int) -> Any:
        if at < 0:
            raise IndexError(at)
        return self._numbers[at]

    def __setitem__(self, at: int, value: float) -> None:
        if at < 0:
            raise IndexError(at)
        self._numbers[at] = value


@cache
def _simulated(variant: Variant) -> Any:
    names = {"cuda": cuda, "ALIGNMENT": None, "address_of": _Checked}
    function = variant.build(SIMULATED, names, lambda each: each)
    kernel = cuda.jit(function)
    # The simulator looks for `cuda` among the wrapper's globals, so the wrapper must share the kernel's.
    kernel.fn = _Quiet(function)
    return kernel


class _Quiet:
    """A card overflows in silence."""

    def __init__(self, function: Any) -> None:
        self._function, self.__globals__ = function, function.__globals__

    def __call__(self, *arguments: object) -> None:
        with np.errstate(all="ignore"):
            self._function(*arguments)
