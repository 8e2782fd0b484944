"""Python values on their way to a worker, in pieces, so that a data set is never copied whole."""

import io
import pickle  # noqa: TID251  # Dask itself sends every task like this; nothing here comes from a file
import tempfile
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from distributed.protocol.pickle import cloudpickle  # type: ignore[attr-defined]

from layerloom.core.arrays import Array

PIECE_BYTES = 8 << 20
MOST_IN_MEMORY = 1 << 29  # a larger array is mapped from a file on the worker's own disk

unpacked = pickle.loads


def packed(value: object) -> bytes:
    return bytes(cloudpickle.dumps(value, 5))


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> Any:
        # NumPy hands over the memory of a plain array, but copies that of a mapped one.
        return np.asarray(value).__reduce_ex__(5) if isinstance(value, np.memmap) else super().reducer_override(value)


class Parcel:
    """A description, and then the memory of each array as it lies."""

    def __init__(self, value: object) -> None:
        buffers: list[pickle.PickleBuffer] = []
        _Packer(description := io.BytesIO(), 5, buffers.append).dump(value)
        self._parts = [description.getbuffer(), *(buffer.raw() for buffer in buffers)]
        self.sizes = [len(part) for part in self._parts]

    def pieces(self) -> Iterator[tuple[int, int, bytes]]:
        """Each with the number of its part, and its place there."""
        for number, part in enumerate(self._parts):
            for place in range(0, len(part), PIECE_BYTES):
                yield number, place, bytes(part[place : place + PIECE_BYTES])


class Delivery:
    def __init__(self, sizes: Sequence[int], folder: str) -> None:
        self._parts = [_room(size, folder) for size in sizes]

    def add(self, part: int, place: int, piece: bytes) -> None:
        self._parts[part][place : place + len(piece)] = np.frombuffer(piece, np.uint8)

    def value(self) -> Any:
        return pickle.loads(self._parts[0].data, buffers=[part.data for part in self._parts[1:]])


def _room(size: int, folder: str) -> Array:
    if size <= MOST_IN_MEMORY:
        return np.empty(size, np.uint8)
    with tempfile.TemporaryFile(dir=folder) as file:
        # Written, so that a full disk is an error now and not a crash later.
        for place in range(0, size, PIECE_BYTES):
            file.write(bytes(min(PIECE_BYTES, size - place)))
        file.flush()
        return np.memmap(file, np.uint8, "r+", shape=size)
