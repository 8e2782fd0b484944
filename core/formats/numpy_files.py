"""Reading and writing .npy and .npz files, never with pickle."""

import io
import json
import math
import sys
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Self

import numpy as np
from numpy.lib import format as npy

from layerloom.core.arrays import Array, Shape
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.atomic import atomic_write
from layerloom.core.formats.bounded import reading_file, require_room
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.records import LARGEST_JSON, parse_json

# zipfile raises RuntimeError for a password or an unknown compression.
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)

_LONGEST_COMMENT = 65_535
_LONGEST_HEADER = 1 << 14  # NumPy reads a header of any length before it refuses a long one
_ABOUT = "about.json"  # for what is too long to be a comment


class NumpyFile:
    """The arrays of a file, each read when it is asked for. The one array of a .npy file is named ""."""

    def __init__(self, path: Path, error: type[LayerloomError] = FileError) -> None:
        self.path, self._error = path, error
        self._archive: zipfile.ZipFile | None = None
        self._bytes_read = 0
        self.names = [""]
        with self._faults(str(path)):
            self._size = path.stat().st_size
            with path.open("rb") as file:
                start = file.read(len(npy.MAGIC_PREFIX))
            if start.startswith(b"PK"):
                self._archive = zipfile.ZipFile(path)
                members = [name for name in self._archive.namelist() if not name.startswith("__MACOSX/")]
                self.names = [name.removesuffix(".npy") for name in members if name.endswith(".npy")]
        if self._archive is None and start != npy.MAGIC_PREFIX:
            raise error(f"{path}: " + ("this is not a NumPy file." if start else "the file is empty."))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._archive:
            self._archive.close()

    def read(self, name: str) -> Array:
        place = f"{self.path}, {name}" if name else str(self.path)
        with self._faults(place), self._open(name) as file:
            self._bytes_read += self._header(file, name, place)[1]
            require_room(self._bytes_read, place, packed=self._size, error=self._error)
            file.seek(0)
            return _checked_text(npy.read_array(file, allow_pickle=False))

    def mapped(self) -> Array:
        """The array of a .npy file, which may be larger than memory."""
        self.shape("")
        with self._faults(str(self.path)):
            return _checked_text(np.asarray(npy.open_memmap(self.path, "r")))

    def shape(self, name: str) -> Shape:
        with self._faults(str(self.path)), self._open(name) as file:
            return self._header(file, name, str(self.path))[0]

    def about(self) -> dict[str, str]:
        """What `encode_npz` was told. Another program's comment is not ours to judge."""
        if self._archive is None:
            return {}
        with self._faults(str(self.path)):
            text = self._archive.comment
            if _ABOUT in self._archive.namelist():
                with self._member(self._archive, _ABOUT) as file:
                    text = file.read(LARGEST_JSON)
        with suppress(FileError):
            if isinstance(found := parse_json(text, _ABOUT), dict):
                return {key: value for key, value in found.items() if isinstance(value, str)}
        return {}

    def _open(self, name: str) -> IO[bytes]:
        return self._member(self._archive, f"{name}.npy") if self._archive else self.path.open("rb")

    def _member(self, archive: zipfile.ZipFile, name: str) -> IO[bytes]:
        check_packing(archive.getinfo(name), f"{self.path}, {name}", self._error)
        return archive.open(name)

    def _header(self, file: IO[bytes], name: str, place: str) -> tuple[Shape, int]:
        """The array's shape and bytes, once the file is seen to be long enough for them."""
        start = io.BytesIO(file.read(_LONGEST_HEADER))
        read_header = npy.read_array_header_1_0 if npy.read_magic(start) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = read_header(start)
        if dtype.hasobject:
            raise self._error(
                f"{place}: it holds Python objects, which are never loaded because they can run code. "
                "Save it as numbers or text, with array.astype(float) or array.astype(str)."
            )
        size = math.prod(shape) * dtype.itemsize
        there = self._archive.getinfo(f"{name}.npy").file_size if self._archive else self._size
        # Any number of values of no width fits in no bytes.
        if min(shape, default=0) < 0 or start.tell() + size > there or (all(shape) and not size):
            raise self._error(f"{place}: the file is damaged or cut short.")
        return tuple(shape), size

    @contextmanager
    def _faults(self, place: str) -> Iterator[None]:
        try:
            with reading_file(self.path, self._error):
                yield
        except (*ZIP_FAULTS, SyntaxError, TypeError, LookupError, tokenize.TokenError):
            raise self._error(f"{place}: the file is damaged or cut short.") from None


def _checked_text(array: Array) -> Array:
    """NumPy takes any four bytes for a character, and fails much later on those that are none."""
    if array.dtype.kind == "U" and array.size:
        codes = array.ravel("K").view(np.dtype(np.uint32).newbyteorder(array.dtype.byteorder))
        if codes.max() > sys.maxunicode:
            raise ValueError
    return array


def check_packing(member: zipfile.ZipInfo, place: str, error: type[LayerloomError] = FileError) -> None:
    """zipfile unpacks the other methods whole, however little is asked for."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise error(f"{place}: it is packed in an unusual way. Zip it again with the standard method.")


def write_npy(path: Path, array: Array) -> None:
    with atomic_write(path) as file:
        np.save(file, array, allow_pickle=False)


def write_npz(path: Path, arrays: Mapping[str, Array]) -> None:
    with atomic_write(path) as file:
        _fill_archive(file, arrays, None)


def encode_npz(arrays: Mapping[str, Array], about: Mapping[str, str] | None = None) -> bytes:
    """`about` becomes the archive's comment, as JSON, so that whoever lists the file finds arrays of numbers alone."""
    content = io.BytesIO()
    _fill_archive(content, arrays, about)
    return content.getvalue()


def _fill_archive(file: IO[bytes], arrays: Mapping[str, Array], about: Mapping[str, str] | None) -> None:
    # numpy.savez takes the names as keywords, so it can't store an array named “file”.
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                npy.write_array(member, np.asarray(array), allow_pickle=False)
        text = json.dumps(dict(about)).encode() if about else b""
        if len(text) <= _LONGEST_COMMENT:
            archive.comment = text
        else:
            archive.writestr(zipfile.ZipInfo(_ABOUT), text)
