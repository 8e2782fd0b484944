"""Finding the pictures or sounds that a table's cells name."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.media.arrangement import split_named
from layerloom.core.data.media.formats import MediaFormat
from layerloom.core.data.media.listing import MEDIA_SUFFIXES, SOUND_SUFFIXES, Listing, list_files, suffix_of
from layerloom.core.data.media.loading import Media, load_media, load_pictures, load_sounds
from layerloom.core.data.recipe import DataRecipe
from layerloom.core.data.spellings import folded_name, tidy
from layerloom.core.data.tables.sheet import Sheet
from layerloom.core.formats.places import is_on_another_computer
from layerloom.core.wording import MOST_LINKED, counted, list_some, quoted

_CELLS_JUDGED, _MOST_NAMED_SINGLY, _MOST_SUBFOLDERS = 50, 20, 200


class FileFinder:
    """Takes a cell for a path from the table's folder, unless a folder is joined that has a file of that name.

    Such a name may lack its suffix, its first folders or its leading zeros, and may be in another letter case.
    """

    def __init__(self, beside: Path, joined: str | None) -> None:
        self._beside = beside
        self.listing = list_files(joined) if joined else Listing("")
        self._by_key: dict[str, list[str]] = {}
        for name, path in zip(self.listing.names, self.listing.paths, strict=True):
            pieces = folded_name(name).split("/")
            ends = ["/".join(pieces[first:]) for first in range(len(pieces))]
            stems = [end.rpartition(".")[0] for end in ends]
            for key in {*ends, *stems, _number_key(stems[-1]), f"\0{name}"}:
                self._by_key.setdefault(key, []).append(path)

    def __call__(self, cell: str) -> list[str]:
        """The files that it could mean."""
        name = cell.strip().replace("\\", "/")
        if exact := self._by_key.get(f"\0{name}"):
            return exact
        direct = os.path.normpath(self._beside / name)
        is_path = suffix_of(name) in MEDIA_SUFFIXES and ("/" in name or not self.listing.root)
        # os.path.isfile never raises.
        if is_path and not is_on_another_computer(direct, self._beside) and os.path.isfile(direct):  # noqa: PTH113
            return [direct]
        pieces = folded_name(tidy(name)).split("/")
        ends = ["/".join(pieces[first:]) for first in range(len(pieces))]
        # The files may have been saved in another format since the table was made.
        stems = [end.rpartition(".")[0] for end in ends] if suffix_of(name) in MEDIA_SUFFIXES else []
        keys = (*ends, *stems, _number_key(pieces[0]) if len(pieces) == 1 else "")
        return next((self._by_key[key] for key in keys if key and key in self._by_key), [])


@dataclass(frozen=True, eq=False)
class NamedFiles:
    """Each member has an entry for every row of the table. `faults` says, by row, why its file can't be used."""

    paths: list[str]
    media: Media
    faults: dict[int, str]
    problems: list[DataProblem]


def find_file_column(
    sheet: Sheet, beside: Path, joined: str | None, chosen: int | None
) -> tuple[int | None, FileFinder]:
    """The column that names the most files, and how to find them."""
    places = range(min(len(sheet.names), 200)) if chosen is None else [chosen]
    samples = {place: sheet.cells[place].some(_CELLS_JUDGED) for place in places if joined or _is_wordy(sheet, place)}
    finder = FileFinder(beside, joined)
    if not joined and chosen is not None and not names_files(cells := sheet.cells[chosen].some(_CELLS_JUDGED)):
        return chosen, FileFinder(beside, _only_holder(beside, cells))
    if not joined:
        samples = {place: texts for place, texts in samples.items() if names_files(texts)}
        names = [text for texts in samples.values() for text in texts]
        if 2 * sum(bool(finder(name)) for name in names) < len(names) and (folder := _holder(beside, names)):
            finder = FileFinder(beside, folder)
    # A column of class numbers matches 1.png and 2.png too, but only those.
    found = {place: len({path for text in texts for path in finder(text)}) for place, texts in samples.items()}
    likely = [at for at, count in found.items() if count and (names_files(samples[at]) or 4 * count > len(samples[at]))]
    best = max(likely, key=lambda place: (names_files(samples[place]), found[place]), default=None)
    return best if chosen is None else chosen, finder


def names_files(texts: Sequence[str]) -> bool:
    return 2 * sum(suffix_of(text.strip()) in MEDIA_SUFFIXES for text in texts) > len(texts)


def load_named_files(
    sheet: Sheet, place: int, finder: FileFinder, recipe: DataRecipe, wanted: MediaFormat | None, *, cache: bool = True
) -> NamedFiles:
    cells = sheet.cells[place].tolist()
    matches = [finder(cell) if cell.strip() else [] for cell in cells]
    paths = [found[0] if len(found) == 1 else "" for found in matches]
    faults = {row: _not_found(cells[row].strip(), found) for row, found in enumerate(matches) if len(found) != 1}
    # A row with no file keeps its place in the array, so that nothing is copied to close the gap.
    suffix = next((suffix_of(path) for path in paths if path), ".png")
    asked = [path or f"{sheet.place}/{suffix}" for path in paths]
    if wanted is not None:
        media = load_media(asked, wanted, cache=cache)
    elif suffix in SOUND_SUFFIXES:
        media = load_sounds(asked, seconds=recipe.clip_seconds)
    else:
        media = load_pictures(asked, size=recipe.image_size, fit=recipe.image_fit)
    unreadable = {row: f"{quoted(cells[row].strip())} can't be used: {fault}" for row, fault in media.faults.items()}
    problems = [*finder.listing.problems, *media.problems]
    return NamedFiles(paths, media, dict(sorted((unreadable | faults).items())), problems)


def fault_problems(sheet: Sheet, place: int, files: NamedFiles, verdict: str) -> list[DataProblem]:
    rows = list(files.faults)
    singly, rest = rows[:_MOST_NAMED_SINGLY], rows[_MOST_NAMED_SINGLY:]
    batches = [[row] for row in singly] + ([rest] if rest else [])
    problems = []
    for batch in batches:
        causes = list_some([files.faults[row] for row in batch], 50)
        problem = sheet.problem(place, f"{verdict}, because {causes}.", batch, skipped=True)
        problems.append(replace(problem, files=tuple(filter(None, (files.paths[row] for row in batch[:MOST_LINKED])))))
    return problems


def unnamed_problems(finder: FileFinder, files: NamedFiles) -> list[DataProblem]:
    named = {os.path.abspath(path) for path in files.paths}  # noqa: PTH100 (a Path each is too slow)
    listing = finder.listing
    spare = [at for at, path in enumerate(listing.paths) if os.path.abspath(path) not in named]  # noqa: PTH100
    if not spare:
        return []
    message = f"No row names {counted(len(spare), 'file')}, so no use is made of "
    message += f"{list_some([listing.names[at] for at in spare], 20)}."
    return [
        DataProblem(listing.root, message, skipped=True, files=tuple(listing.paths[at] for at in spare[:MOST_LINKED]))
    ]


def split_folders(finder: FileFinder, paths: Sequence[str]) -> Array:
    """For each file, the split that its first folder within the joined one is named for, or a blank."""
    listing = finder.listing
    folders = {
        path: name.partition("/")[0] for path, name in zip(listing.paths, listing.names, strict=True) if "/" in name
    }
    splits = {folder: split_named(folder) or "" for folder in set(folders.values())}
    return np.array([splits.get(folders.get(path, ""), "") for path in paths])


def _is_wordy(sheet: Sheet, place: int) -> bool:
    return sheet.guessed[place].kind in ("category", "text")


def _holder(beside: Path, names: Sequence[str]) -> str | None:
    """The subfolder that has these files, or the table's own folder if they are there or spread over several."""
    wanted = [name.strip().replace("\\", "/").rpartition("/")[2] for name in names]
    folders = _nearby(beside)
    counts = {folder: sum(os.path.isfile(f"{folder}/{name}") for name in wanted) for folder in folders}  # noqa: PTH113
    holders = [folder for folder, count in counts.items() if count]
    if 2 * sum(counts.values()) < len(wanted):
        return None
    return holders[0] if len(holders) == 1 else str(beside)


def _only_holder(beside: Path, stems: Sequence[str]) -> str | None:
    """For names with no suffix. If two folders have such files, either could be the wrong one."""
    wanted, holders = {folded_name(stem.strip()) for stem in stems}, []
    for folder in _nearby(beside):
        with suppress(OSError), os.scandir(folder) as entries:
            names = (entry.name for entry in entries if suffix_of(entry.name) in MEDIA_SUFFIXES)
            if 2 * len(wanted & {folded_name(name).rpartition(".")[0] for name in names}) > len(wanted):
                holders.append(folder)
    return holders[0] if len(holders) == 1 else None


def _nearby(beside: Path) -> list[str]:
    with os.scandir(beside) as entries:
        return [str(beside), *sorted(entry.path for entry in entries if entry.is_dir())[:_MOST_SUBFOLDERS]]


def _not_found(cell: str, found: list[str]) -> str:
    if found:
        return f"{quoted(cell)} could be any of {list_some(found, 4)}"
    return f"there is no file “{cell}”" if cell else "it names no file"


def _number_key(stem: str) -> str:
    """A spreadsheet turns 007 into 7."""
    return f"\0#{stem.lstrip('0')}" if re.fullmatch(r"\d+", stem) else ""
