"""CIFAR-10 in its binary form: a folder of batches, one batch, or the archive that they come in."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.errors import DataError
from layerloom.core.data.media.listing import files_with
from layerloom.core.data.natural_order import natural_key
from layerloom.core.data.progress import report_progress
from layerloom.core.data.raw import RawData, RawInputs, RawSplit, Request, SplitName
from layerloom.core.data.readers.tar_file import files_in
from layerloom.core.data.schema import Schema
from layerloom.core.formats.atomic import write_bytes
from layerloom.core.formats.bounded import require_room

CLASSES = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")
BATCHES = (*(f"data_batch_{number}.bin" for number in range(1, 6)), "test_batch.bin")

_SHAPE = (3, 32, 32)
_RECORD = np.dtype([("label", np.uint8), ("pixels", np.uint8, _SHAPE)])
_NAMES_FILE = "batches.meta.txt"
# Without the suffix, it is one of the pickled batches.
_BATCH = re.compile(r"(?:data_batch_\d+|test_batch)(?:\.bin)?", re.IGNORECASE)
_INNER_FOLDERS = ("cifar-10-batches-bin", "cifar-10-batches-py")
_MOST_BYTES_UNPACKED = 1_500_000_000


def accepts(path: Path) -> bool:
    return bool(_batches_in(path)) if path.is_dir() else bool(_BATCH.fullmatch(path.name)) or is_archive(path.name)


def is_archive(name: str) -> bool:
    return "cifar" in name.lower() and name.lower().endswith((".tar.gz", ".tgz", ".tar"))


def read(path: Path, request: Request | None = None) -> RawData:
    files = dict(_members(path) if is_archive(path.name) and not path.is_dir() else _files(path))
    listed = files.pop(_NAMES_FILE, b"").decode("utf-8-sig", "replace").splitlines()
    classes = tuple(dict.fromkeys(name.strip() for name in listed if name.strip())) or CLASSES
    batches: dict[SplitName, list[np.ndarray]] = {"train": [], "test": []}
    problems = []
    for name in sorted(files, key=natural_key):
        place, data = str(path) if path.name.lower() == name else f"{path}, {name}", files[name]
        records = np.frombuffer(data, _RECORD, len(data) // _RECORD.itemsize)
        if not len(records):
            problems.append(DataProblem(place, "Skipped, because it holds no whole picture.", skipped=True))
            continue
        if (label := records["label"].max()) >= len(classes):
            raise DataError(
                f"{place}: this is not a CIFAR-10 batch: it has the label {label}, of {len(classes)} classes."
            )
        if len(data) % _RECORD.itemsize:
            message = f"The file is cut short: it stops within a picture. The {len(records):,} before that are used."
            problems.append(DataProblem(place, message, skipped=True))
        batches["test" if name.startswith("test") else "train"].append(records)
    splits = {split: _joined(parts, f"{path}, {split}") for split, parts in batches.items() if parts}
    if not splits:
        raise DataError(f"{path}: it holds no whole CIFAR-10 picture.")
    return RawData(str(path), splits, classes, tuple(problems))


def read_inputs(path: Path, schema: Schema) -> RawInputs:
    if len(schema.inputs) > 1:
        raise DataError(f"{path}: CIFAR-10 feeds one input, but the network has {len(schema.inputs)}.")
    raw = read(path)
    note = DataProblem(str(path), "It has several splits; the predictions are for test_batch.bin.")
    return RawInputs((list(raw.splits.values())[-1].x,), (note, *raw.problems) if len(raw.splits) > 1 else raw.problems)


def unpack(archive: Path, folder: Path) -> None:
    """Only the batches and the class names come out, and no path in the archive has a say in where they go."""
    for name, data in _members(archive):
        write_bytes(folder / name, data)


def _joined(batches: list[np.ndarray], place: str) -> RawSplit:
    pixels, labels = (np.concatenate([batch[field] for batch in batches]) for field in ("pixels", "label"))
    return RawSplit(pixels, labels, place, place)


def _batches_in(folder: Path) -> list[Path]:
    for place in (folder, *(folder / name for name in _INNER_FOLDERS)):
        if found := [file for file in files_with("_batch", place) if _BATCH.fullmatch(file.name)]:
            return [file for file in found if file.suffix] or found
    return []


def _files(path: Path) -> Iterator[tuple[str, bytes]]:
    batches = _batches_in(path) if path.is_dir() else [path]
    require_room(2 * sum(file.stat().st_size for file in batches), str(path), error=DataError)
    for done, file in enumerate(batches):
        _refuse_pickles(file.name, path)
        report_progress("Reading CIFAR-10", done, len(batches))
        yield file.name.lower(), file.read_bytes()
    if (names := batches[0].with_name(_NAMES_FILE)).is_file():
        yield _NAMES_FILE, names.read_bytes()


def _members(path: Path) -> Iterator[tuple[str, bytes]]:
    done = 0
    report_progress("Unpacking CIFAR-10", done, len(BATCHES))
    for name, data in files_in(path, _MOST_BYTES_UNPACKED):
        if name == _NAMES_FILE or _BATCH.fullmatch(name):
            _refuse_pickles(name, path)
            yield name, data
            done += 1
        report_progress("Unpacking CIFAR-10", min(done, len(BATCHES)), len(BATCHES))
    if not done:
        raise DataError(f"{path}: the archive holds no CIFAR-10 batches, such as {BATCHES[0]}.")


def _refuse_pickles(name: str, path: Path) -> None:
    if "." not in name:
        raise DataError(
            f"{path}: this is CIFAR-10 for Python, whose files are never loaded because they can run code. "
            "Use its binary version, cifar-10-binary.tar.gz, or download:cifar-10."
        )
