"""Which split and which group each labelled picture belongs to."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.boxes.folder import CLAIMS, BoxFolder, folder_split, stem_of
from layerloom.core.data.boxes.labelling import Labelling
from layerloom.core.data.errors import TableError
from layerloom.core.data.media.arrangement import split_named
from layerloom.core.data.raw import SplitName
from layerloom.core.data.recipe import DataRecipe
from layerloom.core.data.spellings import merge_spellings
from layerloom.core.data.tables.opening import open_sheet
from layerloom.core.wording import quote_some, quoted

# Not cat_train.txt, which says which training pictures hold a cat.
_LIST = re.compile(r"(?:train|training|val|valid|validation|test|testing|trainval)\d*", re.IGNORECASE)
_OTHER_CONTESTS = re.compile(r"(?:^|/)imagesets/(?:layout|segmentation|action)/", re.IGNORECASE)
_CELLS_JUDGED = 50


def is_list(folder: BoxFolder, file: str) -> bool:
    """Whether it is a text file that is named for a split."""
    named = file.lower().endswith(".txt") and _LIST.fullmatch(stem_of(file))
    return bool(named) and not _OTHER_CONTESTS.search(file) and not folder.has_namesake(file)


def listed_pictures(folder: BoxFolder, file: str, labelling: Labelling) -> list[str]:
    pictures = []
    for number, line in enumerate(folder.needed_text(file).splitlines(), 1):
        if len(found := folder.find(line, file)) == 1:
            pictures += found
        elif line.strip():
            cause = "Several pictures have" if found else "No picture in the folder has"
            labelling.faults.add(f"{folder.path_of(file)}, line {number} ({quoted(line)})", f"{cause} this name.")
    return pictures


def splits_of(folder: BoxFolder, labelling: Labelling) -> dict[str, SplitName]:
    """Lists hold first, then what the label files say, then the folders' names. Pictures in no split are left out."""
    listed = _listed(folder, labelling)
    found = {
        picture: listed.get(picture) or labels.split or folder_split(picture) or folder_split(labels.file)
        for picture, labels in labelling.pictures.items()
    }
    if "train" not in found.values():
        return {picture: split or "train" for picture, split in found.items()}
    for picture in (picture for picture, split in found.items() if not split):
        path = folder.path_of(picture)
        labelling.faults.add(path, "Skipped, because the data has splits and it is in none.", path, skipped=True)
    return {picture: split for picture, split in found.items() if split}


def _listed(folder: BoxFolder, labelling: Labelling) -> dict[str, SplitName]:
    """trainval.txt, which is no split's name, comes last and gives training what no other list has."""
    lists = {file: split_named(stem_of(file)) for file in folder.files(".txt") if is_list(folder, file)}
    splits: dict[str, SplitName] = {}
    for file in sorted(lists, key=lambda file: CLAIMS.index(lists[file])):
        for picture in listed_pictures(folder, file, labelling):
            first = splits.setdefault(picture, lists[file] or "train")
            if lists[file] not in (None, first):
                message = f"It is in {file} too, and is used only in the {first} split."
                labelling.faults.add(folder.path_of(picture), message, folder.path_of(picture))
    return splits


def groups_from(
    path: Path, recipe: DataRecipe, folder: BoxFolder, pictures: Sequence[str], labelling: Labelling
) -> tuple[Array | None, list[str], tuple[str, ...]]:
    """From a sheet that names the pictures: each one's group, the groups' names, and the columns that could be it."""
    sheet = open_sheet(path, recipe, str(path))
    named = [
        len({each for cell in cells.some(_CELLS_JUDGED) for each in folder.find(cell, "")}) for cells in sheet.cells
    ]
    if not any(named):
        raise TableError(f"{path}: no column names the pictures in {folder.listing.root}.", None, "joined")
    files = named.index(max(named))
    columns = tuple(name for at, name in enumerate(sheet.names) if at != files)
    if recipe.group is None:
        return None, [], columns
    if (column := sheet.find(recipe.group)) is None:
        message = f"{path}: it has no column {quoted(recipe.group)}. It has {quote_some(sheet.names)}."
        raise TableError(message, None, "group")
    cells = zip(sheet.cells[files].tolist(), sheet.cells[column].tolist(), strict=True)
    given = {picture: group for name, group in cells if group.strip() for picture in folder.find(name, "")}
    for picture in (picture for picture in pictures if picture not in given):
        message = f"{path.name} gives it no {quoted(recipe.group)}, so it is a group of its own."
        labelling.faults.add(folder.path_of(picture), message, folder.path_of(picture))
    spellings, codes = np.unique([given.get(picture, picture) for picture in pictures], return_inverse=True)
    merged = merge_spellings(codes, spellings.tolist(), recipe.match_case)
    return merged.codes, list(merged.names), columns
