"""Apache Horn's `ParameterMessage`, byte for byte: big-endian, with no padding, header or total length."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.errors import LayerloomError

_HEAD = struct.Struct(">f?")
_FLAG = struct.Struct(">?")
_COUNT = struct.Struct(">i")
_SIDES = struct.Struct(">ii")
_NUMBER = np.dtype(">f4")
_MOST_MATRICES = 100_000  # an empty one takes eight bytes of a message, and hundreds of memory


class MessageError(LayerloomError):
    """Bytes that are not a whole message, or not one about this network."""


@dataclass(frozen=True, eq=False)
class ParameterMessage:
    """A list of matrices that is absent is not the same as an empty one."""

    training_error: float = 0.0
    converged: bool = False
    current: Sequence[Array] | None = None
    previous: Sequence[Array] | None = None


def write_message(message: ParameterMessage) -> bytes:
    with np.errstate(over="ignore"):  # a diverged run's error travels as infinity
        parts: list[Any] = [_HEAD.pack(np.float32(message.training_error), message.converged)]
    for matrices in (message.current, message.previous):
        parts.append(_FLAG.pack(matrices is not None))
        if matrices is not None:
            parts.append(_COUNT.pack(len(matrices)))
            for matrix in matrices:
                parts += _SIDES.pack(*matrix.shape), np.ascontiguousarray(matrix, _NUMBER).ravel()
    return b"".join(parts)


def read_message(content: bytes) -> ParameterMessage:
    """The matrices are views of `content`, so no count in it can make this allocate more than it holds."""
    reader = _Reader(content)
    error, converged = reader.fields(_HEAD, "the training error")
    message = ParameterMessage(error, converged, reader.matrices("current"), reader.matrices("previous"))
    if reader.left:
        raise MessageError(f"The message ends at byte {reader.place:,}, but {reader.left:,} more follow.")
    return message


class _Reader:
    def __init__(self, content: bytes) -> None:
        self._content, self.place = content, 0

    @property
    def left(self) -> int:
        return len(self._content) - self.place

    def fields(self, layout: struct.Struct, what: str) -> tuple[Any, ...]:
        return layout.unpack_from(self._content, self._take(layout.size, what))

    def matrices(self, which: str) -> list[Array] | None:
        if not self.fields(_FLAG, f"the flag of the {which} matrices")[0]:
            return None
        (count,) = self.fields(_COUNT, f"the count of {which} matrices")
        if not 0 <= count <= self.left // _SIDES.size:
            raise MessageError(
                f"The message claims {count:,} {which} matrices, in the {self.left:,} bytes it has left."
            )
        if count > _MOST_MATRICES:
            raise MessageError(f"The message has {count:,} {which} matrices, and the limit is {_MOST_MATRICES:,}.")
        return [self._matrix(f"{which} matrix {number}") for number in range(1, count + 1)]

    def _matrix(self, what: str) -> Array:
        rows, columns = self.fields(_SIDES, what)
        if rows < 0 or columns < 0:
            raise MessageError(f"The message claims {rows:,} rows and {columns:,} columns for {what}.")
        start = self._take(rows * columns * _NUMBER.itemsize, what)
        return np.frombuffer(self._content, _NUMBER, rows * columns, start).reshape(rows, columns)

    def _take(self, size: int, what: str) -> int:
        if size > self.left:
            raise MessageError(
                f"The message is cut short at byte {self.place:,}: {what} needs {size:,} bytes, and has {self.left:,}."
            )
        self.place += size
        return self.place - size
