"""The weights that a run doesn't change, kept once. Its checkpoints and moments hold only their names."""

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.formats.atomic import write_bytes
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.numpy_files import NumpyFile, encode_npz

FROZEN = "frozen.npz"
LEAST_BYTES = 1_000_000  # fewer are not worth a file that all the others depend on


class FrozenWeights:
    """Those of one run, which may have none. They are read when they are first needed."""

    def __init__(self, run_folder: Path) -> None:
        self._path = run_folder / FROZEN

    def left_out(self, arrays: Mapping[str, Array]) -> dict[str, Array]:
        """Each array that is the same as a frozen one, bit for bit, gives way to that one's name."""
        return {key: self._stand_in(array) for key, array in arrays.items()}

    def read(self, path: Path) -> dict[str, Array]:
        """The arrays of a file of the run, with the frozen ones put back."""
        arrays = _read_all(path)
        for key, array in arrays.items():
            if array.dtype.kind == "U" and not array.shape:
                if str(array) not in self._arrays:
                    raise FileError(f"{path}: it is damaged, or {FROZEN} beside it is of another run.")
                arrays[key] = self._arrays[str(array)]
        return arrays

    @cached_property
    def _arrays(self) -> dict[str, Array]:
        arrays = _read_all(self._path)
        for array in arrays.values():
            array.flags.writeable = False
        return arrays

    @cached_property
    def _names(self) -> dict[object, list[str]]:
        names: dict[object, list[str]] = {}
        with suppress(FileError):  # with none, or damaged ones, every file holds all that it needs
            for name, array in self._arrays.items():
                names.setdefault(_glimpse(array), []).append(name)
        return names

    def _stand_in(self, array: Array) -> Array:
        for name in self._names.get(_glimpse(array), ()) if self._names else ():
            if self._arrays[name].tobytes() == array.tobytes():
                return np.array(name)
        return array


def keep_frozen(run_folder: Path, arrays: Mapping[str, Array]) -> None:
    """Where the disk allows it, runs that have the same ones, as a sweep's do, share one file."""
    if sum(array.nbytes for array in arrays.values()) < LEAST_BYTES:
        return
    content = encode_npz(arrays)
    for other in sorted(run_folder.parent.glob(f"[0-9]*/{FROZEN}"), reverse=True)[:3]:
        with suppress(OSError):
            if other.stat().st_size == len(content) and other.read_bytes() == content:
                os.link(other, run_folder / FROZEN)
                return
    write_bytes(run_folder / FROZEN, content)


def _read_all(path: Path) -> dict[str, Array]:
    with NumpyFile(path) as file:
        return {name: file.read(name) for name in file.names}


def _glimpse(array: Array) -> object:
    return array.dtype, array.shape, array.flat[:16].tobytes()
