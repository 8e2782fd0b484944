"""A real card as a device: one stream for work, one for snapshots, and one on which graphs are captured."""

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
from layerloom.core.engine.devices import DeviceError

# Each call to the driver gives up the GIL and waits to get it back, so one graph holds several steps.
_REPEATS = (64, 16, 4, 1)
_MOST_NODES = 4096
_CLOSED = "The graphics card's engine is closed."
_NON_BLOCKING = int(driver.CUstream_flags.CU_STREAM_NON_BLOCKING)
_UNTIMED = int(driver.CUevent_flags.CU_EVENT_DISABLE_TIMING)
_OUTBOX_BYTES, _OUTBOX_ALIGNMENT = 1 << 22, 256

_functions: dict[Variant, Any] = {}
_thread = threading.local()


class Card:
    geometry = CARD

    def __init__(self) -> None:
        _enter()
        self._stream, self._side, self._drafts = (call(driver.cuStreamCreate, _NON_BLOCKING) for _ in range(3))
        self._copied = call(driver.cuEventCreate, _UNTIMED)
        self._outbox, self._outbox_used = _pinned(_OUTBOX_BYTES), 0
        self._blocks: set[int] = set()
        self._replays: set[_Replay] = set()
        self._inbox: Array | None = None
        self._fetcher = ThreadPoolExecutor(1, "snapshots")
        self._fetching: Future[object] | None = None
        self._is_open = True

    def free_bytes(self) -> int:
        self._enter()
        return int(call(driver.cuMemGetInfo)[0])

    def allocate(self, size: int) -> Span:
        self._enter()
        span = Span(int(call(driver.cuMemAlloc, max(size, 1))), 0, size)
        self._blocks.add(span.block)
        return span

    def free(self, span: Span) -> None:
        self._wait()
        self._blocks.remove(span.block)
        call(driver.cuMemFree, span.block)

    def upload(self, span: Span, array: Array) -> None:
        """The driver may read its source at any time until the next wait, and the caller's array won't last so long."""
        self._enter()
        target, source = _address(span, array), array.reshape(-1).view(np.uint8)
        if not source.size:
            return
        room = self._outbox[self._outbox_used :][: source.size]
        if fits := room.size == source.size:
            room[:] = source
            self._outbox_used += -(-source.size // _OUTBOX_ALIGNMENT) * _OUTBOX_ALIGNMENT
        call(driver.cuMemcpyHtoDAsync, target, (room if fits else source).ctypes.data, source.size, self._stream)
        if not fits:
            self._wait()

    def download(self, span: Span, array: Array) -> None:
        self._enter()
        if array.nbytes:
            call(driver.cuMemcpyDtoHAsync, array.ctypes.data, _address(span, array), array.nbytes, self._stream)
        self._wait()

    def fetch(self, span: Span, spare: Span, read: Callable[[Array], object]) -> "Future[object]":
        self._enter()
        if self._fetching:
            self._fetching.result()
        if self._inbox is None:
            self._inbox = _pinned(span.size)
        inbox, aside = self._inbox, _address(spare, self._inbox)
        call(driver.cuMemcpyDtoDAsync, aside, span.block + span.start, span.size, self._stream)
        call(driver.cuEventRecord, self._copied, self._stream)
        call(driver.cuStreamWaitEvent, self._side, self._copied, 0)
        call(driver.cuMemcpyDtoHAsync, inbox.ctypes.data, aside, inbox.size, self._side)

        def finish() -> object:
            _enter()
            call(driver.cuStreamSynchronize, self._side)
            return read(inbox)

        self._fetching = self._fetcher.submit(finish)
        return self._fetching

    def prepare(self, launches: Sequence[Launch]) -> "_Replay":
        self._enter()
        missing = list({launch.variant for launch in launches}.difference(_functions))
        for variant, (entry, binary) in binaries_for(missing, find_card().capability).items():
            module = call(driver.cuModuleLoadData, binary)
            _functions[variant] = call(driver.cuModuleGetFunction, module, entry.encode())
        return _Replay(launches, self._stream, self._drafts, self._replays)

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
        for box in (self._outbox, self._inbox):
            if box is not None:
                driver.cuMemFreeHost(box.ctypes.data)
        driver.cuEventDestroy(self._copied)
        for stream in (self._stream, self._side, self._drafts):
            driver.cuStreamDestroy(stream)

    def _enter(self) -> None:
        """The driver would crash on a stream that is gone."""
        if not self._is_open:
            raise DeviceError(_CLOSED)
        _enter()

    def _wait(self) -> None:
        self._enter()
        call(driver.cuStreamSynchronize, self._stream)
        self._outbox_used = 0


class _Replay:
    """The launches as CUDA graphs, each captured when it is first needed."""

    def __init__(self, launches: Sequence[Launch], stream: Any, drafts: Any, register: "set[_Replay]") -> None:
        self._calls = [(_functions[each.variant], each.blocks, _parameters(each)) for each in launches]
        self._stream, self._drafts, self._register = stream, drafts, register
        self._graphs: dict[int, Any] = {}
        register.add(self)

    def __call__(self, times: int) -> None:
        if self not in self._register:
            raise DeviceError(_CLOSED)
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
        call(driver.cuStreamBeginCapture, self._drafts, mode)
        try:
            for function, blocks, (_, addresses) in self._calls * repeats:
                shape = blocks, 1, 1, CARD.threads, 1, 1
                call(driver.cuLaunchKernel, function, *shape, 0, self._drafts, addresses.ctypes.data, 0)
        finally:
            graph = call(driver.cuStreamEndCapture, self._drafts)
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


def _pinned(size: int) -> Array:
    """Bytes of the host's memory that the card copies by itself."""
    return np.ctypeslib.as_array((ctypes.c_uint8 * size).from_address(int(call(driver.cuMemHostAlloc, size, 0))))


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
