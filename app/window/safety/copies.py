"""Recovery copies of unsaved work, each in a folder of its own in the user's data folder. There is no Qt here."""

import json
import secrets
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, TypeAlias

from pydantic import AwareDatetime, Field

from layerloom.core.arrays import Array
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.atomic import is_litter, write_bytes, writing
from layerloom.core.formats.bounded import read_whole
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.numpy_files import NumpyFile, write_npz
from layerloom.core.formats.project.project_json import decode_project, encode_project
from layerloom.core.formats.records import FORMAT, Record, parse_record
from layerloom.core.formats.tensors import flatten_weights, nest_weights
from layerloom.core.model import Model
from layerloom.core.runs.lock import FolderLock, is_locked
from layerloom.core.user_folders import user_data_folder

_RECORD = "work.json"

_Place: TypeAlias = tuple[Annotated[str, Field(pattern=r"^[0-9a-f]+\.npz$")], str]  # a file, and an array in it


class WorkRecord(Record):
    """`version` is that of the file at `path` from which the work set out. `runs` names an untitled project's runs."""

    format: int
    name: str
    path: str | None
    version: str
    runs: Annotated[str, Field(pattern=r"^(untitled-[0-9a-f]+)?$")]
    written: AwareDatetime
    project: str
    weights: dict[str, _Place]
    given: dict[str, _Place]


@dataclass(frozen=True, eq=False)
class Work:
    """What a window would lose. The fields are as in `WorkRecord`."""

    model: Model
    name: str
    path: Path | None
    version: str
    runs: str


@dataclass(frozen=True)
class LeftCopy:
    """One that no window has. With no `record` it is damaged, and `problem` says how."""

    folder: Path
    record: WorkRecord | None
    problem: str = ""


class RecoveryCopy:
    """Use it from one thread at a time. Its lock tells other windows that its own is alive.

    Arrays are written once, and the record, which is written last, says where each is. So it is whole at every moment.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or recovery_folder() / secrets.token_hex(6)
        self._lock: FolderLock | None = None
        self._stored: dict[str, list[tuple[Array, _Place]]] = {}

    def claim(self) -> None:
        """Raises `BusyError` if another window has it."""
        if self._lock is None or not self.folder.is_dir():
            self.release()
            with writing(self.folder):
                self.folder.mkdir(parents=True, exist_ok=True)
                self._lock = FolderLock(self.folder)

    def release(self) -> None:
        if self._lock:
            self._lock.close()
        self._lock, self._stored = None, {}

    def discard(self) -> None:
        with suppress(OSError):
            (self.folder / _RECORD).unlink()  # first, so that it is never offered half deleted
        self.release()
        shutil.rmtree(self.folder, ignore_errors=True)

    def write(self, work: Work) -> None:
        self.claim()
        project = encode_project(work.model.project, self._root, str(self.folder))
        file, fresh = f"{secrets.token_hex(4)}.npz", dict[str, Array]()
        stored: dict[str, list[tuple[Array, _Place]]] = {}

        def place_of(key: str, array: Array) -> _Place:
            known = (*stored.get(key, ()), *self._stored.get(key, ()))
            place = next((place for other, place in known if _is_same(array, other)), (file, str(len(fresh))))
            if place == (file, str(len(fresh))):
                fresh[place[1]] = array
            stored.setdefault(key, []).append((array, place))
            return place

        weights, given = (
            {key: place_of(key, array) for key, array in flatten_weights(held).items()}
            for held in (work.model.weights, work.model.given)
        )
        record = {"format": FORMAT, "name": work.name, "path": work.path and str(work.path), "version": work.version}
        record |= {"runs": work.runs, "written": datetime.now(UTC).isoformat(timespec="seconds")}
        record |= {"project": project.decode(), "weights": weights, "given": given}
        try:
            if fresh:
                write_npz(self.folder / file, fresh)
            write_bytes(self.folder / _RECORD, json.dumps(record).encode())
        except FileError:
            with suppress(OSError):
                (self.folder / file).unlink()
            raise
        self._stored = stored
        self._drop_unused()

    def read(self) -> Work:
        record, files = _read_record(self.folder), dict[str, Mapping[str, Array]]()
        project = decode_project(record.project.encode(), self._root, str(self.folder / _RECORD))

        def array_at(key: str, place: _Place) -> Array:
            if place[0] not in files:
                with NumpyFile(self.folder / place[0]) as file:
                    files[place[0]] = {name: file.read(name) for name in file.names}
            if (array := files[place[0]].get(place[1])) is None or array.dtype.kind != "f":
                raise FileError(f"{self.folder / place[0]}: it is damaged: it lacks some of the weights.")
            self._stored.setdefault(key, []).append((array, place))
            return array

        weights, given = (
            nest_weights({key: array_at(key, place) for key, place in places.items()})
            for places in (record.weights, record.given)
        )
        path = Path(record.path) if record.path else None
        return Work(Model(project, weights, given), record.name, path, record.version, record.runs)

    @property
    def _root(self) -> Path:
        """The data's path is kept from the top of the disk, since the copy is nowhere near it."""
        return Path(self.folder.absolute().anchor)

    def _drop_unused(self) -> None:
        used = {place[0] for places in self._stored.values() for _, place in places}
        for path in list(self.folder.glob("*.npz")):
            if path.name not in used:
                with suppress(OSError):
                    path.unlink()


def recovery_folder() -> Path:
    return user_data_folder() / "recovery"


def left_copies() -> list[LeftCopy]:
    """Newest first. What a crash left of a first copy that was never finished is cleared."""
    found = []
    with suppress(OSError):
        for folder in list(recovery_folder().iterdir()):
            if is_locked(folder):
                continue
            if (folder / _RECORD).exists():
                try:
                    found.append(LeftCopy(folder, _read_record(folder)))
                except LayerloomError as error:
                    found.append(LeftCopy(folder, None, str(error)))
            elif is_litter(folder):
                shutil.rmtree(folder, ignore_errors=True)
    return sorted(found, key=lambda each: -each.record.written.timestamp() if each.record else 0)


def _read_record(folder: Path) -> WorkRecord:
    return parse_record(WorkRecord, read_whole(folder / _RECORD), str(folder / _RECORD), FORMAT)


def _is_same(first: Array, second: Array) -> bool:
    return first is second or (first.shape == second.shape and first.tobytes() == second.tobytes())
