"""The project file: a zip of project.json and the weights."""

import os
import zipfile
from pathlib import Path

from layerloom.core.arrays import Weights
from layerloom.core.formats.atomic import atomic_write
from layerloom.core.formats.bounded import reading_file, require_room
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.numpy_files import ZIP_FAULTS, check_packing
from layerloom.core.formats.project.project_json import decode_project, encode_project
from layerloom.core.formats.records import LARGEST_JSON
from layerloom.core.formats.tensors import decode_tensors, encode_tensors, flatten_weights, nest_weights
from layerloom.core.project import Project
from layerloom.core.wording import size_in_words

SUFFIX = ".layerloom"

_DOCUMENT, _WEIGHTS, _GIVEN = "project.json", "weights.safetensors", "starting-weights.safetensors"
# Weights are stored as they are, and hardly shrink if someone zips them again. A zip bomb does.
_HARMLESS_SIZE = 300_000_000
_MOST_COMPRESSION = 20


def write_project(path: Path, project: Project, weights: Weights, given: Weights) -> None:
    """Keeps the weights of every layer in the graph, whether or not they fit it at the moment."""
    folder = _folder_of(path)
    members = {_DOCUMENT: encode_project(project, folder, f"{path} was not saved")}
    if given:
        members[_GIVEN] = _encode_weights(project, given)
    # Damage to a zip's index can hide its last members, so the last is one that would be missed.
    members[_WEIGHTS] = _encode_weights(project, weights)
    # Never replace a file that opens with one that doesn't.
    decode_project(members[_DOCUMENT], folder, f"{path} was not saved. {_DOCUMENT}")
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            archive.writestr(member, content)


def read_project(path: Path) -> tuple[Project, Weights, Weights]:
    """The project, its weights, and the starting weights that it was given from a file."""
    try:
        with reading_file(path), zipfile.ZipFile(path) as archive:
            document = _read_member(archive, _DOCUMENT, path)
            project = decode_project(document, _folder_of(path), f"{path}, {_DOCUMENT}")
            _check_members(archive)
            given = _read_weights(archive, _GIVEN, path) if _GIVEN in archive.namelist() else {}
            return project, _read_weights(archive, _WEIGHTS, path), given
    except ZIP_FAULTS:
        raise FileError(f"{path}: it is damaged, cut short or not a Layerloom project.") from None


def _folder_of(path: Path) -> Path:
    return Path(os.path.realpath(path)).parent


def _encode_weights(project: Project, weights: Weights) -> bytes:
    return encode_tensors(flatten_weights({key: held for key, held in weights.items() if key in project.graph}))


def _check_members(archive: zipfile.ZipFile) -> None:
    """Opening a member compares its two headers, so a damaged name can't pass for a member that isn't there."""
    for member in archive.infolist():
        archive.open(member).close()


def _read_weights(archive: zipfile.ZipFile, name: str, path: Path) -> Weights:
    return nest_weights(decode_tensors(_read_member(archive, name, path), f"{path}, {name}"))


def _read_member(archive: zipfile.ZipFile, name: str, path: Path) -> bytes:
    if name not in archive.namelist():
        raise FileError(f"{path}: it is damaged or not a Layerloom project: it has no {name}.")
    member = archive.getinfo(name)
    most = LARGEST_JSON if name == _DOCUMENT else max(_HARMLESS_SIZE, _MOST_COMPRESSION * path.stat().st_size)
    if member.file_size > most:
        raise FileError(f"{path}, {name}: it would unpack to {size_in_words(member.file_size)}, which no project does.")
    require_room(2 * member.file_size, f"{path}, {name}")
    check_packing(member, f"{path}, {name}")
    with archive.open(member) as file:
        # With a size given, a member that holds more than it claims is never unpacked in full.
        return file.read(member.file_size)
