"""What decoding a picture and decoding a sound have in common."""

import hashlib
import os
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeAlias, TypeVar

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.media.formats import PictureFormat, SoundFormat
from layerloom.core.wording import size_in_words

LARGEST_FILE = 2_500_000_000

Format = TypeVar("Format", PictureFormat, SoundFormat)

# What a file is like, whatever it is brought to: a value for each field of its codec's `facts`.
Facts: TypeAlias = tuple[float, ...]


class Unusable(Exception):  # noqa: N818 (it is a verdict on one file, and never reaches the user as an error)
    """Why one file can't be used, in words that can follow “because”."""


class EmptyFile(Unusable):
    """It holds nothing, which for some kinds of file is no fault."""


class Unreadable(Unusable):
    """The fault may pass though the file stays the same: a network drive was away, say."""


@dataclass(frozen=True, eq=False)
class Decoded:
    """`sample` is None if the file is sound but doesn't suit the format, and then `misfit` says why."""

    facts: Facts
    digest: int
    sample: Array | None
    misfit: str = ""


@dataclass(frozen=True, eq=False)
class Remark:
    """Something that was done to the files that `concerns` marks, and that their owner should know."""

    concerns: Array
    message: str


class Codec(Protocol, Generic[Format]):
    """One kind of medium. An array of facts has a record for each file that could be decoded."""

    @property
    def noun(self) -> str: ...

    @property
    def facts(self) -> np.dtype[np.void]: ...

    def read(self, path: str) -> bytes: ...

    def survey(self, data: bytes) -> Facts:
        """The facts, or a cheap guess at them."""

    def decode(self, data: bytes, format: Format) -> Decoded: ...

    def choose(self, facts: Array) -> Format: ...

    def remarks(self, facts: Array, format: Format) -> Iterator[Remark]: ...

    def kinds(self, facts: Array) -> list[tuple[str, int]]:
        """How many files there are of each description, the commonest first."""

    def bytes_to_decode(self, facts: Array) -> int:
        """About how much memory the largest file takes while it is being decoded."""


def read_bytes(path: str, most: int = -1) -> bytes:
    """All of it, or with `most` the start of a file of any size."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path for each of many files is slow)
        if not stat.S_ISREG(status.st_mode):
            raise Unusable("it is a folder" if stat.S_ISDIR(status.st_mode) else "it is not an ordinary file")
        if most < 0 and status.st_size > LARGEST_FILE:
            raise Unusable(f"it takes {size_in_words(status.st_size)}, and the limit is {size_in_words(LARGEST_FILE)}")
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            data = file.read(most)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise Unusable("there is no such file") from None
    except OSError as error:
        raise Unreadable(f"it can't be read ({error.strerror or error})") from None
    except MemoryError:
        raise Unreadable("it is too large for this computer's memory") from None
    if not data:
        raise EmptyFile("the file is empty")
    return data


def digest_of(array: Array, *details: object) -> int:
    """Never 0, which stands for no content."""
    digest = hashlib.sha1(repr((array.shape, array.dtype.char, details)).encode(), usedforsecurity=False)
    digest.update(np.ascontiguousarray(array).data)
    return int.from_bytes(digest.digest()[:8], "little") or 1


def commonest(columns: Sequence[Array]) -> list[tuple[tuple[int, ...], int]]:
    """The distinct rows of some columns of whole numbers, each with its count, the commonest first."""
    if not len(columns[0]):
        return []
    rows = np.stack(columns, 1).astype(np.int64)[np.lexsort(columns)]
    starts = np.flatnonzero(np.r_[True, (rows[1:] != rows[:-1]).any(1)])
    counts = np.diff(starts, append=len(rows))
    order = np.argsort(-counts, kind="stable")
    return list(zip(map(tuple, rows[starts[order]].tolist()), counts[order].tolist(), strict=True))
