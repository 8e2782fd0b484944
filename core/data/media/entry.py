"""A file of decoded samples: their array, then a record for each, then a description, then a footer."""

import json
import math
import os
import struct
import zlib
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.media.formats import MediaFormat, PictureFormat, SoundFormat

# The sizes of the records, the paths and the description, and the checksum of those three.
_FOOTER = struct.Struct("<QQQI")


def record_type(facts: np.dtype[np.void]) -> np.dtype[np.void]:
    """`state` tells whether the file has changed. `checksum` is of its bytes, and `digest` of what they decode to.

    A `digest` of 0 means that it couldn't be decoded, and so has no `facts`. `retry` says that it may be next time.
    """
    return np.dtype([("state", "<i8", 3), ("digest", "<u8"), ("checksum", "<u4"), ("retry", "?"), ("facts", facts)])


def sample_type(format: MediaFormat) -> np.dtype[np.generic]:
    return np.dtype(format.depth if isinstance(format, PictureFormat) else np.float32)


def sample_bytes(format: MediaFormat) -> int:
    return math.prod(format.shape) * sample_type(format).itemsize


def joined_paths(paths: list[str]) -> bytes:
    text = "\0".join(paths)
    # A sheet's cell can hold a NUL, though no file's name can.
    if text.count("\0") >= len(paths):
        text = "\0".join(path.replace("\0", "\1") for path in paths)
    return text.encode("utf-8", "surrogatepass")


@dataclass(frozen=True, eq=False)
class Entry:
    """`faults` says, by row, why a sample is not usable. Its row of `array` is then zeros."""

    format: MediaFormat
    array: Array
    records: Array
    faults: dict[int, str]
    packed_paths: bytes

    @cached_property
    def rows(self) -> dict[str, int]:
        paths = self.packed_paths.decode("utf-8", "surrogatepass").split("\0")
        return {path: row for row, path in enumerate(paths)}

    @property
    def facts(self) -> Array:
        """Of the files that could be decoded."""
        return np.asarray(self.records["facts"][self.records["digest"] != 0])


def write_ending(file: IO[bytes], format: MediaFormat, records: Array, faults: dict[int, str], paths: bytes) -> None:
    """To follow the samples."""
    description = {"picture": isinstance(format, PictureFormat), "format": asdict(format), "faults": faults}
    parts = records.tobytes(), paths, json.dumps(description).encode()
    ending = b"".join(parts)
    file.write(ending + _FOOTER.pack(*map(len, parts), zlib.crc32(ending)))
    file.flush()


def open_entry(path: Path, facts: np.dtype[np.void]) -> Entry | None:
    """None if it has gone or is damaged."""
    try:
        with path.open("rb") as file:
            return mapped_entry(file, facts)
    except (OSError, ValueError, TypeError, KeyError, struct.error):
        return None


def mapped_entry(file: IO[bytes], facts: np.dtype[np.void]) -> Entry:
    """The mapping outlives the file's closing, and its removal."""
    end = file.seek(-_FOOTER.size, os.SEEK_END)
    records_size, paths_size, description_size, checksum = _FOOTER.unpack(file.read())
    start = end - records_size - paths_size - description_size
    if start < 0:
        raise ValueError("the footer is damaged")
    file.seek(start)
    ending = file.read(end - start)
    if zlib.crc32(ending) != checksum:
        raise ValueError("the ending is damaged")
    description = json.loads(ending[records_size + paths_size :])
    format: MediaFormat = (PictureFormat if description["picture"] else SoundFormat)(**description["format"])
    records = np.frombuffer(ending[:records_size], record_type(facts))
    if start != len(records) * sample_bytes(format):
        raise ValueError("samples are missing")
    array = np.memmap(file, sample_type(format), "r", shape=(len(records), *format.shape))
    faults = {int(row): fault for row, fault in description["faults"].items()}
    return Entry(format, array, records, faults, ending[records_size : records_size + paths_size])
