"""Reading and writing .npy and .npz files, never with pickle."""

import io
import json
import math
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Self

import numpy as np
import psutil
from numpy.lib import format as npy

from layerloom.core.arrays import Array, Shape
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.atomic import atomic_write
from layerloom.core.formats.errors import FileError

# zipfile raises RuntimeError for a password or an unknown compression.
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)

_LONGEST_COMMENT = 65_535
_ABOUT = "about.json"  # for what is too long to be a comment


class NumpyFile:
    """The arrays of a file, each read when it is asked for. The one array of a .npy file is named ""."""

    def __init__(self, path: Path, error: type[LayerloomError] = FileError) -> None:
        self.path, self._error = path, error
        self._archive: zipfile.ZipFile | None = None
        self.names = [""]
        with self._faults(str(path)):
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
            self._check_header(file, place)
            file.seek(0)
            array: Array = npy.read_array(file, allow_pickle=False)
            return array

    def shape(self, name: str) -> Shape:
        with self._faults(str(self.path)), self._open(name) as file:
            return self._check_header(file, str(self.path))

    def about(self) -> dict[str, str]:
        """What `encode_npz` was told. Another program's comment is not ours to judge."""
        if self._archive is None:
            return {}
        with self._faults(str(self.path)):
            text = self._archive.read(_ABOUT) if _ABOUT in self._archive.namelist() else self._archive.comment
        with suppress(ValueError, RecursionError):
            if isinstance(found := json.loads(text), dict):
                return {key: value for key, value in found.items() if isinstance(value, str)}
        return {}

    def _open(self, name: str) -> IO[bytes]:
        return self._archive.open(f"{name}.npy") if self._archive else self.path.open("rb")

    def _check_header(self, file: IO[bytes], place: str) -> Shape:
        read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = read_header(file)
        if dtype.hasobject:
            raise self._error(
                f"{place}: it holds Python objects, which are never loaded because they can run code. "
                "Save it as numbers or text, with array.astype(float) or array.astype(str)."
            )
        size = math.prod(shape) * dtype.itemsize
        if size > psutil.virtual_memory().total:
            raise self._error(f"{place}: it would take {size // 10**9:,} GB, more than this computer's memory.")
        return tuple(shape)

    @contextmanager
    def _faults(self, place: str) -> Iterator[None]:
        try:
            yield
        except (*ZIP_FAULTS, SyntaxError, TypeError, OverflowError, tokenize.TokenError):
            raise self._error(f"{place}: the file is damaged or cut short.") from None
        except OSError as error:
            raise self._error(f"{place}: it can't be read: {error.strerror or error}.") from None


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
