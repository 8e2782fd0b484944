"""What a frozen prefix has made of each sample so far."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import DTypeLike

from layerloom.core.arrays import Array
from layerloom.core.engine.feed import Feed, Numbers
from layerloom.core.transfer.prefix import Cut

MOST_SHARED_BYTES = 256 << 20
_ENTRY_BYTES = 200  # what Python spends on an entry, beside its numbers


@dataclass
class _Shared:
    """Results by their sample's content, so that they serve the next run or fold, and data that was read again."""

    prefix: bytes = b""
    results: dict[bytes, bytes] = field(default_factory=dict)


_latest = _Shared()


def shared_results(prefix: bytes) -> dict[bytes, bytes]:
    """Only the latest prefix's outlive their run."""
    global _latest
    if (shared := _latest).prefix != prefix:
        _latest = shared = _Shared(prefix)
    return shared.results


def latest_results() -> tuple[bytes, dict[bytes, bytes]]:
    """The latest prefix's digest, and its results."""
    shared = _latest
    return shared.prefix, shared.results


class Features:
    """A row for each of the source's samples. Those that were never asked for take no memory."""

    def __init__(self, cut: Cut, source: Feed, dtype: DTypeLike, shared: dict[bytes, bytes]) -> None:
        self._sources = [source.inputs[key] for key in cut.prefix.inputs]
        samples = len(self._sources[0].array)
        self._arrays = [np.zeros((samples, *value.shape), dtype) for value in cut.results.values()]
        self._inputs = {
            key: Numbers(array, is_fixed=False) for key, array in zip(cut.results, self._arrays, strict=True)
        }
        self._scaling = hashlib.sha256(np.dtype(dtype).name.encode())
        for numbers in self._sources:
            self._scaling.update(numbers.array.dtype.str.encode())
            for part in (numbers.scale, numbers.offset):
                self._scaling.update(np.broadcast_to(part, numbers.array.shape[1:]).astype(np.float64).tobytes())
        self.forget(shared)

    def forget(self, shared: dict[bytes, bytes]) -> None:
        """For when the prefix's weights have changed."""
        self._shared, self.known = shared, np.zeros(len(self._arrays[0]), bool)

    def feed_like(self, feed: Feed) -> Feed:
        """What the head takes in place of it."""
        return replace(feed, inputs={**feed.inputs, **self._inputs})

    def are_of(self, feed: Feed, cut: Cut) -> bool:
        """Splits that share their arrays share their features."""
        theirs = [feed.inputs[key] for key in cut.prefix.inputs]
        return all(
            a is b
            or (
                a.array.__array_interface__ == b.array.__array_interface__
                and np.array_equal(a.scale, b.scale)
                and np.array_equal(a.offset, b.offset)
            )
            for a, b in zip(self._sources, theirs, strict=True)
        )

    def fill(self, rows: Array, compute: Callable[[Array], Sequence[Array]]) -> None:
        lacking = np.unique(rows[~self.known[rows]])
        keys = {row: self._key(row) for row in lacking.tolist()}
        if new := [row for row, key in keys.items() if not self._recall(row, key)]:
            for array, results in zip(self._arrays, compute(np.array(new)), strict=True):
                array[new] = results
            room = MOST_SHARED_BYTES // (sum(array[0].nbytes for array in self._arrays) + _ENTRY_BYTES)
            for row in new[: max(0, room - len(self._shared))]:
                self._shared[keys[row]] = b"".join(array[row].tobytes() for array in self._arrays)
        self.known[lacking] = True

    def recall(self, rows: Array) -> bool:
        """Whether all of them could be filled from what is shared."""
        return all(self._recall(row, self._key(row)) for row in rows.tolist())

    def _key(self, row: int) -> bytes:
        hasher = self._scaling.copy()
        for numbers in self._sources:
            hasher.update(numbers.array[row].tobytes())
        return hasher.digest()

    def _recall(self, row: int, key: bytes) -> bool:
        if (content := self._shared.get(key)) is None:
            return False
        numbers = np.frombuffer(content, self._arrays[0].dtype)
        for array in self._arrays:
            array[row].flat, numbers = np.split(numbers, [array[row].size])
        return True
