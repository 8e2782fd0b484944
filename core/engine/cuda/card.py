"""A real card as a device: one stream for work, and one for snapshots."""

import ctypes
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
from cuda.bindings import driver

from layerloom.core.arrays import Array
from layerloom.core.engine.cuda.binaries import binaries_for
from layerloom.core.engine.cuda.device import Launch, Span
from layerloom.core.engine.cuda.driver import call, find_card
from layerloom.core.engine.cuda.geometry import CARD
from layerloom.core.engine.cuda.kernel import Variant

# Each call to the driver gives up the GIL and waits to get it back, so one graph holds several steps.
_REPEATS = (64, 16, 4, 1)
_MOST_NODES = 4096
_NON_BLOCKING = int(driver.CUstream_flags.CU_STREAM_NON_BLOCKING)
_SLEEPING_EVENT = int(driver.CUevent_flags.CU_EVENT_DISABLE_TIMING | driver.CUevent_flags.CU_EVENT_BLOCKING_SYNC)

_functions: dict[Variant, Any] = {}
_thread = threading.local()


class Card:
    geometry = CARD

    def __init__(self) -> None:
        _enter()
        self._stream, self._side = (call(driver.cuStreamCreate, _NON_BLOCKING) for _ in range(2))
        self._copied = call(driver.cuEventCreate, _SLEEPING_EVENT)
        self._blocks: set[int] = set()
        self._replays: set[_Replay] = set()
        self._pinned: Span | None = None
        self._fetcher = ThreadPoolExecutor(1, "snapshots")
        self._fetching: Future[object] | None = None
        self._is_open = True

    def free_bytes(self) -> int:
        _enter()
        return int(call(driver.cuMemGetInfo)[0])

    def allocate(self, size: int) -> Span:
        _enter()
        span = Span(int(call(driver.cuMemAlloc, max(size, 1))), 0, size)
        self._blocks.add(span.block)
        return span

    def free(self, span: Span) -> None:
        self._wait()
        self._blocks.remove(span.block)
        call(driver.cuMemFree, span.block)

    def upload(self, span: Span, array: Array) -> None:
        """The driver has copied ordinary memory by the time that it returns, so the array may then change."""
        _enter()
        if array.nbytes:
            call(driver.cuMemcpyHtoDAsync, _address(span, array), array.ctypes.data, array.nbytes, self._stream)

    def download(self, span: Span, array: Array) -> None:
        _enter()
        if array.nbytes:
            call(driver.cuMemcpyDtoHAsync, array.ctypes.data, _address(span, array), array.nbytes, self._stream)
        self._wait()

    def fetch(self, span: Span, spare: Span, read: Callable[[Array], object]) -> "Future[object]":
        _enter()
        if self._fetching:
            self._fetching.result()
        if self._pinned is None:
            self._pinned = Span(int(call(driver.cuMemHostAlloc, span.size, 0)), 0, span.size)
        host, aside = self._pinned.part(0, span.size).block, spare.block + spare.start
        call(driver.cuMemcpyDtoDAsync, aside, span.block + span.start, span.size, self._stream)
        call(driver.cuEventRecord, self._copied, self._stream)

        def finish() -> object:
            _enter()
            call(driver.cuEventSynchronize, self._copied)
            call(driver.cuMemcpyDtoHAsync, host, aside, span.size, self._side)
            call(driver.cuStreamSynchronize, self._side)
            return read(np.ctypeslib.as_array((ctypes.c_uint8 * span.size).from_address(host)))

        self._fetching = self._fetcher.submit(finish)
        return self._fetching

    def prepare(self, launches: Sequence[Launch]) -> "_Replay":
        _enter()
        missing = list({launch.variant for launch in launches}.difference(_functions))
        for variant, (entry, binary) in binaries_for(missing, find_card().capability).items():
            module = call(driver.cuModuleLoadData, binary)
            _functions[variant] = call(driver.cuModuleGetFunction, module, entry.encode())
        return _Replay(launches, self._stream, self._replays)

    def close(self) -> None:
        """Statuses are ignored: after a failure every call fails, and closing must not hide the first error."""
        if not self._is_open:
            return
        self._is_open = False
        self._fetcher.shutdown()
        _enter()
        driver.cuStreamSynchronize(self._stream)
        for replay in list(self._replays):
            replay.close()
        for block in self._blocks:
            driver.cuMemFree(block)
        if self._pinned:
            driver.cuMemFreeHost(self._pinned.block)
        driver.cuEventDestroy(self._copied)
        driver.cuStreamDestroy(self._stream)
        driver.cuStreamDestroy(self._side)

    def _wait(self) -> None:
        _enter()
        call(driver.cuStreamSynchronize, self._stream)


class _Replay:
    """The launches as CUDA graphs, each captured when it is first needed."""

    def __init__(self, launches: Sequence[Launch], stream: Any, register: "set[_Replay]") -> None:
        self._calls = [(_functions[each.variant], each.blocks, _parameters(each)) for each in launches]
        self._stream, self._register = stream, register
        self._graphs: dict[int, Any] = {}
        register.add(self)

    def __call__(self, times: int) -> None:
        _enter()
        for repeats in _REPEATS:
            while times >= repeats and (repeats == 1 or repeats * len(self._calls) <= _MOST_NODES):
                if repeats not in self._graphs:
                    self._graphs[repeats] = self._capture(repeats)
                call(driver.cuGraphLaunch, self._graphs[repeats], self._stream)
                times -= repeats

    def close(self) -> None:
        _enter()
        self._register.discard(self)
        while self._graphs:
            driver.cuGraphExecDestroy(self._graphs.popitem()[1])

    def _capture(self, repeats: int) -> Any:
        mode = driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
        call(driver.cuStreamBeginCapture, self._stream, mode)
        try:
            for function, blocks, (_, addresses) in self._calls * repeats:
                shape = blocks, 1, 1, CARD.threads, 1, 1
                call(driver.cuLaunchKernel, function, *shape, 0, self._stream, addresses.ctypes.data, 0)
        finally:
            graph = call(driver.cuStreamEndCapture, self._stream)
        try:
            return call(driver.cuGraphInstantiate, graph, 0)
        finally:
            driver.cuGraphDestroy(graph)


def _parameters(launch: Launch) -> tuple[Array, Array]:
    """A word for each argument, and the words' addresses, which is how the driver takes them."""
    words = np.zeros(len(launch.arguments), np.int64)
    for place, (argument, (_, dtype)) in enumerate(zip(launch.arguments, launch.variant.arguments, strict=True)):
        if isinstance(argument, Span):
            words[place] = argument.block + argument.start
        else:
            words[place : place + 1].view(dtype)[0] = argument
    return words, words.ctypes.data + words.itemsize * np.arange(len(words), dtype=np.int64)


def _address(span: Span, array: Array) -> int:
    if not array.flags.c_contiguous:
        raise ValueError("Only contiguous arrays can be copied")
    return span.block + span.part(0, array.nbytes).start


@cache
def _context() -> Any:
    return call(driver.cuDevicePrimaryCtxRetain, find_card().handle)


def _enter() -> None:
    """A context is current for one thread."""
    if not hasattr(_thread, "entered"):
        call(driver.cuCtxSetCurrent, _context())
        _thread.entered = True
