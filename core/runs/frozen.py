"""The weights that a run doesn't change, kept once. Its checkpoints and moments hold only their names."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.formats.atomic import write_bytes
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.numpy_files import NumpyFile, encode_npz
from layerloom.core.formats.project.project_file import SUFFIX, read_project
from layerloom.core.formats.tensors import flatten_weights

FROZEN = "frozen.npz"
LEAST_BYTES = 1_000_000  # fewer are not worth a file that all the others depend on
_MOST_NEIGHBOURS = 3


class FrozenWeights:
    """Those of one run, which may have none. They are read when they are first needed."""

    def __init__(self, run_folder: Path) -> None:
        self._path = run_folder / FROZEN
        self._spares: dict[str, Array] = {}

    def left_out(self, arrays: Mapping[str, Array]) -> dict[str, Array]:
        """Each array that is the same as a frozen one, bit for bit, gives way to that one's name."""
        return {key: self._stand_in(array) for key, array in arrays.items()}

    def read(self, path: Path) -> dict[str, Array]:
        """The arrays of a file of the run, with the frozen ones put back."""
        arrays = _read_all(path)
        names = {key: str(array) for key, array in arrays.items() if array.dtype.kind == "U" and not array.shape}
        frozen = self._holding({*names.values()}, path) if names else {}
        return arrays | {key: frozen[name] for key, name in names.items()}

    def _holding(self, names: set[str], wanted_by: Path) -> Mapping[str, Array]:
        """If the run's own file fails, the same arrays from wherever else they are."""
        if names <= self._spares.keys():
            return self._spares
        try:
            if names <= self._arrays.keys():
                return self._arrays
            damage = FileError(f"{wanted_by}: it is damaged, or {FROZEN} beside it is of another run.")
        except FileError as error:
            damage = error
        for spares in _copies_near(self._path.parent):
            self._spares = self._spares | _read_only({name: spares[name] for name in names & spares.keys()})
            if names <= self._spares.keys():
                return self._spares
        raise damage

    @cached_property
    def _arrays(self) -> dict[str, Array]:
        return _read_only(_read_all(self._path))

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
    content = encode_npz(_named_by_content(arrays))
    for other in _neighbours(run_folder):
        with suppress(OSError):
            if other.stat().st_size == len(content) and other.read_bytes() == content:
                os.link(other, run_folder / FROZEN)
                return
    write_bytes(run_folder / FROZEN, content)


def _named_by_content(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """So that a copy from elsewhere is known to be the very same."""
    return {f"{key}@{hashlib.sha256(array.tobytes()).hexdigest()[:16]}": array for key, array in arrays.items()}


def _neighbours(run_folder: Path) -> list[Path]:
    others = (path for path in run_folder.parent.glob(f"[0-9]*/{FROZEN}") if path.parent != run_folder)
    return sorted(others, reverse=True)[:_MOST_NEIGHBOURS]


def _copies_near(run_folder: Path) -> Iterator[dict[str, Array]]:
    """The weights and starting weights of the project beside the runs, and then the newest runs' frozen ones."""
    with suppress(FileError):
        _, *held = read_project(run_folder.parent.parent / f"{run_folder.parent.stem}{SUFFIX}")
        yield from (_named_by_content(flatten_weights(weights)) for weights in held)
    for other in _neighbours(run_folder):
        with suppress(FileError):
            # A name with no digest, as the first such runs have, may stand for other numbers there.
            yield {name: array for name, array in _read_all(other).items() if "@" in name}


def _read_only(arrays: dict[str, Array]) -> dict[str, Array]:
    for array in arrays.values():
        array.flags.writeable = False
    return arrays


def _read_all(path: Path) -> dict[str, Array]:
    with NumpyFile(path) as file:
        return {name: file.read(name) for name in file.names}


def _glimpse(array: Array) -> object:
    return array.dtype, array.shape, array.flat[:16].tobytes()
