"""One file in the IDX format of MNIST."""

import gzip
import io
import math
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.errors import DataError
from layerloom.core.formats.bounded import require_room, unpacking
from layerloom.core.settings import LARGEST_INTEGER, MOST_AXES

_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_BYTES_AT_A_TIME = 1 << 20
_MOST_SHRINKING = 1032  # that gzip is capable of


@dataclass(frozen=True, eq=False)
class IdxFile:
    """`array` holds the samples that are there in full; `promised` is the header's count."""

    array: Array
    promised: int
    problems: tuple[DataProblem, ...]


def read_idx(path: Path) -> IdxFile:
    with path.open("rb") as file:
        try:
            return _parse(unpacking(file), path)
        except (gzip.BadGzipFile, zlib.error) as error:
            raise DataError(f"{path}: its gzip compression is damaged ({error}). Get the file again.") from None


def _parse(stream: io.BufferedIOBase, path: Path) -> IdxFile:
    start = _read_up_to(stream, 4)
    if len(start) < 4 or start[0] or start[1] or start[2] not in _TYPES or not 1 <= start[3] <= MOST_AXES + 1:
        cause = f"it starts with the bytes {start.hex(' ')}" if start else "it is empty"
        raise DataError(f"{path}: this is not an IDX file: {cause}.")
    dtype, axes = np.dtype(_TYPES[start[2]]), start[3]
    sizes = _read_up_to(stream, 4 * axes)
    if len(sizes) < 4 * axes:
        raise DataError(f"{path}: the file stops within its header.")
    promised, *shape = struct.unpack(f">{axes}I", sizes)
    numbers = math.prod(shape)
    if not 0 < numbers <= LARGEST_INTEGER:
        raise DataError(f"{path}: its header is damaged: it gives each sample the shape {tuple(shape)}.")
    wanted, stored = promised * numbers * dtype.itemsize, path.stat().st_size
    most = stored * _MOST_SHRINKING if isinstance(stream, gzip.GzipFile) else stored
    require_room(min(wanted, most), str(path), packed=stored, error=DataError)
    body = _read_up_to(stream, wanted)
    present = len(body) // (numbers * dtype.itemsize)
    if present == 0 < promised:
        raise DataError(f"{path}: the file is cut short: none of its {promised} samples is there.")
    message = ""
    if present < promised:
        message = f"The file is cut short: {present} of {promised} samples are there. Those are used."
    elif _read_up_to(stream, 1):
        message = (
            f"There is more in the file than the {promised} samples that its header promises. Only those are used."
        )
    array = np.frombuffer(body, dtype, present * numbers).reshape(present, *shape)
    return IdxFile(array, promised, (DataProblem(str(path), message),) if message else ())


def _read_up_to(stream: io.BufferedIOBase, size: int) -> bytearray:
    """Grows with what is really there, so that a damaged header can't claim all the memory."""
    data = bytearray()
    try:
        while len(data) < size and (piece := stream.read1(min(size - len(data), _BYTES_AT_A_TIME))):
            data += piece
    except EOFError:
        pass  # A gzip file that was cut short; the caller sees how much is missing.
    return data
