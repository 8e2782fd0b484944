"""Decoding many files on several threads, in order, with little of the result in memory at a time."""

import os
import zlib
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np
import psutil

from layerloom.core.arrays import Array
from layerloom.core.data.media.decoding import Codec, Facts, Format, Unreadable, Unusable, read_bytes
from layerloom.core.data.media.entry import Entry, joined_paths, record_type, sample_bytes, sample_type
from layerloom.core.data.media.formats import MediaFormat, PictureFormat
from layerloom.core.data.progress import report_progress

Result = TypeVar("Result")

_FILES_BETWEEN_REPORTS = 4096
_MOST_FILES_IN_A_TASK, _MOST_BYTES_IN_A_TASK = 256, 1 << 21
_MOST_THREADS = 16
# Below this, a file's time goes to Python, not to the decoder, and threads only wait for each other.
_BYTES_WORTH_THREADS = 100_000
_MOST_SURVEYED, _FEWEST_SURVEYED, _BYTES_SURVEYED = 200, 12, 50_000_000
_SECONDS_BETWEEN_REPORTS = 0.1


@dataclass(frozen=True, eq=False)
class Files(Generic[Format]):
    """`states` holds each file's size and two times of change, as they were before it was read."""

    paths: list[str]
    states: Array
    codec: Codec[Format]

    @cached_property
    def packed_paths(self) -> bytes:
        return joined_paths(self.paths)


def states_of(paths: Sequence[str]) -> Array:
    """The second time gives away a file that was replaced by one of the same size and date."""
    states: list[int] = []
    for number, path in enumerate(paths):
        if not number % _FILES_BETWEEN_REPORTS:
            report_progress("Looking for changed files", number, len(paths))
        try:
            status = os.stat(path)  # noqa: PTH116 (a Path for each of many files is slow)
            states += status.st_size, status.st_mtime_ns, status.st_ctime_ns
        except (OSError, ValueError):
            states += 0, 0, 0
    return np.array(states, np.int64).reshape(-1, 3)


def survey(files: Files[Format]) -> Array:
    """The facts of a few files from all over the list. It is empty only if no file can be decoded."""
    found: list[Facts] = []
    spent = 0
    for row in np.random.default_rng(0).permutation(len(files.paths)).tolist():
        report_progress(f"Looking at the {files.codec.noun}s")
        with suppress(Unusable):
            found.append(files.codec.survey(files.codec.read(files.paths[row])))
            spent += files.codec.bytes_to_decode(np.array(found[-1:], files.codec.facts)) // 4
        if len(found) >= (_FEWEST_SURVEYED if spent > _BYTES_SURVEYED else _MOST_SURVEYED):
            break
    return np.array(found, files.codec.facts)


def reusable_rows(files: Files[Format], format: MediaFormat, earlier: Entry) -> Array:
    """For each file, the row of an earlier entry that already holds its sample, or −1."""
    if layout_of(earlier.format) != layout_of(format):
        return np.full(len(files.paths), -1)
    if earlier.packed_paths == files.packed_paths:
        rows = np.arange(len(files.paths))
    else:
        rows = np.array([earlier.rows.get(path, -1) for path in files.paths])
    records = earlier.records[rows]
    same = (rows >= 0) & (records["state"] == files.states).all(1)
    if earlier.format != format:
        # Only white differs, which matters only to the pictures that have another depth.
        same &= (records["digest"] == 0) | (records["facts"]["depth"] == sample_type(format).itemsize // 2)
    for row in np.flatnonzero(same & records["retry"]).tolist():
        with suppress(Unusable):
            read_bytes(files.paths[row])
            same[row] = False
    return np.where(same, rows, -1)


def layout_of(format: MediaFormat) -> MediaFormat:
    return replace(format, white=None) if isinstance(format, PictureFormat) else format


def fill(
    files: Files[Format],
    format: Format,
    write: Callable[[Array], object],
    expected: Array,
    earlier: tuple[Entry, Array] | None = None,
) -> tuple[Array, dict[int, str]]:
    """Hands the samples to `write`, some at a time, and returns the records and faults.

    `expected` holds the facts of typical files. `earlier` is an entry and its `reusable_rows`.
    """
    codec, count = files.codec, len(files.paths)
    records = np.zeros(count, record_type(codec.facts))
    faults: dict[int, str] = {}
    sources = earlier[1].tolist() if earlier else [-1] * count

    def decode(row: int) -> Array | None:
        try:
            data = codec.read(files.paths[row])
            decoded = codec.decode(data, format)
        except Unusable as cause:
            faults[row], records["retry"][row] = str(cause), isinstance(cause, Unreadable)
            return None
        records[row] = 0, decoded.digest, zlib.crc32(data), False, decoded.facts
        if decoded.misfit:
            faults[row] = decoded.misfit
        return decoded.sample

    def samples_of(rows: range) -> Array:
        samples = np.zeros((len(rows), *format.shape), sample_type(format))
        for place, row in enumerate(rows):
            if earlier and (source := sources[row]) >= 0:
                samples[place], records[row] = earlier[0].array[source], earlier[0].records[source]
                if source in earlier[0].faults:
                    faults[row] = earlier[0].faults[source]
            elif (sample := decode(row)) is not None:
                samples[place] = sample
        return samples

    each = max(codec.bytes_to_decode(expected), sample_bytes(format), int(files.states[:, 0].mean()))
    step = max(1, min(_MOST_FILES_IN_A_TASK, _MOST_BYTES_IN_A_TASK // each))
    tasks = [range(start, min(start + step, count)) for start in range(0, count, step)]
    _in_order(samples_of, tasks, _threads_for(each), write, f"Reading {codec.noun}s")
    records["state"] = files.states
    return records, dict(sorted(faults.items()))


def _threads_for(bytes_each: int) -> int:
    if bytes_each < _BYTES_WORTH_THREADS:
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, _MOST_THREADS, psutil.virtual_memory().available // (4 * bytes_each)))


def _in_order(
    work: Callable[[range], Result], tasks: list[range], threads: int, take: Callable[[Result], object], doing: str
) -> None:
    pool = ThreadPoolExecutor(threads, "layerloom-decoding")
    running: deque[tuple[range, Future[Result]]] = deque()

    def oldest() -> Result:
        rows, future = running.popleft()
        report_progress(doing, rows.start, tasks[-1].stop)
        while not wait([future], _SECONDS_BETWEEN_REPORTS).done:
            report_progress(doing, rows.start, tasks[-1].stop)
        return future.result()

    try:
        for rows in tasks:
            running.append((rows, pool.submit(work, rows)))
            if len(running) > 2 * threads:
                take(oldest())
        while running:
            take(oldest())
    finally:
        pool.shutdown(cancel_futures=True)
