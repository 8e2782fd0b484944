"""Which reader reads what."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.errors import DataError, DataMissingError, TableError
from layerloom.core.data.media.listing import is_litter, list_files, suffix_of
from layerloom.core.data.raw import RawData, RawInputs, Request
from layerloom.core.data.readers import boxes, cifar, folders, idx, npz, tables
from layerloom.core.data.recipe import DataRecipe
from layerloom.core.data.saved_predictions import holds_predictions
from layerloom.core.data.schema import Schema
from layerloom.core.data.tables.opening import TABLE_SUFFIXES
from layerloom.core.wording import list_all, quote_some

# Text beside pictures is more often a read-me than a table.
_SHEET_SUFFIXES = set(TABLE_SUFFIXES) - {".txt", ".dat"}


@dataclass(frozen=True)
class Reader:
    """`read` gets a data set, and `read_inputs` samples for a network to predict for."""

    description: str
    accepts: Callable[[Path], bool]
    read: Callable[[Path, Request], RawData]
    read_inputs: Callable[[Path, DataRecipe, Schema], RawInputs]


def _names(schema: Schema) -> list[str]:
    return [part.name for part in schema.inputs]


READERS = (
    Reader(
        "NumPy's .npz files",
        npz.accepts,
        lambda path, _: npz.read(path),
        lambda path, _, schema: npz.read_inputs(path, _names(schema)),
    ),
    Reader(
        "IDX files such as train-images-idx3-ubyte",
        idx.accepts,
        lambda path, _: idx.read(path),
        lambda path, _, schema: idx.read_inputs(path, _names(schema)),
    ),
    Reader(
        "CIFAR-10's binary files", cifar.accepts, cifar.read, lambda path, _, schema: cifar.read_inputs(path, schema)
    ),
    Reader("tables (CSV, TSV, XLSX, XLS, ODS)", tables.accepts, tables.read, tables.read_inputs),
    Reader(
        "boxes (Pascal VOC, YOLO, COCO)",
        boxes.accepts,
        boxes.read,
        lambda path, _, schema: folders.read_inputs(boxes.home_of(path), schema),
    ),
    Reader(
        "folders of pictures or sounds",
        folders.accepts,
        folders.read,
        lambda path, _, schema: folders.read_inputs(path, schema),
    ),
)


def read_path(path: Path, request: Request) -> RawData:
    recipe = request.recipe
    with _reader_for(path) as reader:
        listing, joined = None, Path(recipe.joined) if recipe.joined else None
        folder, sheet = (joined, path) if joined and reader.read is tables.read else (path, joined)
        if folder.is_dir() and (joined or reader.read is folders.read) and boxes.are_wanted(request):
            listing = list_files(folder)
            if raw := boxes.read_folder(listing, request, sheet or (_only_sheet(folder) if recipe.group else None)):
                return raw
            if recipe.task == "detection" or request.schema:
                raise DataError(f"{folder}: detection needs boxes, and it has no Pascal VOC, YOLO or COCO labels.")
        # A sheet with a row for each box is a table too.
        is_lone_sheet = reader.read is tables.read and not joined
        if is_lone_sheet and boxes.are_wanted(request) and (raw := boxes.read_file(path, request)):
            return raw
        if path.is_dir() and recipe.joined:
            return _read_joined(Path(recipe.joined), path, request)
        if reader.read is folders.read and path.is_dir() and (sheet := _only_sheet(path)):
            # A folder whose subfolders aren't classes may have its labels in the sheet that lies in it.
            asked = recipe.target or (request.schema and request.schema.table)
            if asked or sum(child.is_dir() and not is_litter(child.name) for child in path.iterdir()) < 2:
                try:
                    return _read_joined(sheet, path, request, by_folders=False)
                except TableError:
                    if recipe.target:
                        raise
        if recipe.joined and reader.read not in (tables.read, boxes.read):
            raise DataError(f"{path}: only a table and a folder of pictures or sounds can be joined.")
        if reader.read is folders.read:
            return _with_unused_sheets(folders.read(path, request, listing), path)
        return reader.read(path, request)


def read_inputs(path: Path, recipe: DataRecipe, schema: Schema) -> RawInputs:
    needs_columns = any(part.features for part in schema.inputs)
    with _reader_for(path) as reader:
        if needs_columns and reader.read is folders.read and path.is_dir() and (sheet := _only_sheet(path)):
            return tables.read_inputs(sheet, replace(recipe, joined=str(path)), schema)
        return reader.read_inputs(path, recipe, schema)


def _read_joined(sheet: Path, folder: Path, request: Request, *, by_folders: bool = True) -> RawData:
    with _reader_for(sheet) as reader:
        if reader.read is not tables.read:
            raise DataError(f"{sheet}: it is not a table, so it can't be joined with {folder}.")
        recipe = replace(request.recipe, joined=str(folder))
        return tables.read(sheet, replace(request, recipe=recipe), by_folders=by_folders)


def _only_sheet(folder: Path) -> Path | None:
    sheets = _sheets(folder)
    return sheets[0] if len(sheets) == 1 else None


def _sheets(folder: Path) -> list[Path]:
    names = (name for name in os.listdir(folder) if suffix_of(name) in _SHEET_SUFFIXES)  # noqa: PTH208 (it is quicker)
    sheets = [folder / name for name in names if not is_litter(name) and (folder / name).is_file()]
    return sorted(sheet for sheet in sheets if not holds_predictions(sheet))


def _with_unused_sheets(raw: RawData, folder: Path) -> RawData:
    if any(split.targets for split in raw.named_splits().values()) or not (sheets := _sheets(folder)):
        return raw
    names = quote_some(sheet.name for sheet in sheets)
    message = f"It has no labels, and no use is made of {names}. If a table holds the labels, join that one."
    return replace(raw, problems=(DataProblem(str(folder), message, setting="joined"), *raw.problems))


@contextmanager
def _reader_for(path: Path) -> Iterator[Reader]:
    try:
        if not path.exists():
            raise DataMissingError(f"{path}: there is no such file or folder.", str(path))
        if not (path.is_file() or path.is_dir()):
            raise DataError(f"{path}: it is not an ordinary file.")
        reader = next((reader for reader in READERS if reader.accepts(path)), None)
        if reader is None:
            what = "the folder holds no data set" if path.is_dir() else "this is not a kind of data"
            known = list_all([reader.description for reader in READERS])
            advice = " For a table, choose its file." * path.is_dir()
            raise DataError(f"{path}: {what} that Layerloom can read. It reads {known}.{advice}")
        yield reader
    except OSError as error:
        raise DataError(f"{error.filename or path}: it can't be read: {error.strerror or error}.") from None
    except MemoryError:
        raise DataError(f"{path}: it is too large for this computer's memory.") from None
