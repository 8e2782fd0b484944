"""Finding the pictures and sounds in a folder."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from pathlib import Path

from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.errors import DataError
from layerloom.core.data.natural_order import natural_key
from layerloom.core.data.progress import report_progress

MOST_FILES = 5_000_000


def _suffixes(words: str) -> frozenset[str]:
    return frozenset(f".{word}" for word in words.split())


PICTURE_SUFFIXES = _suffixes("png jpg jpeg jpe jfif tif tiff btf lsm stk bmp dib webp gif pbm pgm ppm pnm avif jp2")
SOUND_SUFFIXES = _suffixes("wav wave w64 rf64 bwf flac ogg oga opus mp3 aif aiff aifc au caf")
MEDIA_SUFFIXES = PICTURE_SUFFIXES | SOUND_SUFFIXES

# What phones, cameras, microscopes and recorders write that can't be read, and what to save it as.
FOREIGN_SUFFIXES = {
    **dict.fromkeys(_suffixes("heic heif jxl psd dng cr2 cr3 nef arw orf raf rw2"), "JPEG or TIFF"),
    **dict.fromkeys(_suffixes("czi nd2 lif oib oir vsi zvi ims dm3 dm4 mrc dcm fits svs ndpi"), "TIFF"),
    **dict.fromkeys(_suffixes("m4a aac wma amr 3gp"), "WAV"),
}

_LITTER_FOLDERS = ("__macosx", "__pycache__", "$recycle.bin", "system volume information", "lost+found", "@eadir")
_LITTER = frozenset((*_LITTER_FOLDERS, "#recycle", "thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r"))
_FILES_BETWEEN_REPORTS = 4096
_NUMBER = re.compile(r"(\d{1,100})")


@dataclass(eq=False)
class Listing:
    """All names are relative to `root`, have / between folders, and are in natural order.

    `names` are the files that were asked for, and `others` the rest. Litter is in neither.
    `suffixes` holds those of all of them.
    """

    root: str
    names: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    suffixes: set[str] = field(default_factory=set)
    folders: list[str] = field(default_factory=list)
    problems: list[DataProblem] = field(default_factory=list)

    @cached_property
    def paths(self) -> list[str]:
        start = self.root.rstrip(os.sep) + os.sep
        return [start + name for name in self.names] if os.sep == "/" else list(map(self.path_of, self.names))

    def path_of(self, name: str) -> str:
        return self.root.rstrip(os.sep) + os.sep + name.replace("/", os.sep)


def suffix_of(name: str) -> str:
    return name[name.rfind(".") :].lower()


def is_picture(name: str) -> bool:
    return suffix_of(name) in PICTURE_SUFFIXES


def is_sound(name: str) -> bool:
    return suffix_of(name) in SOUND_SUFFIXES


def is_litter(name: str) -> bool:
    """Hidden files, and what operating systems, notebooks and network drives leave lying about.

    A project and its runs count too: saving it among its data must not change how that is read.
    """
    return name.startswith((".", "~$")) or name.endswith((".layerloom", ".runs")) or name.lower() in _LITTER


def list_files(folder: str | os.PathLike[str], suffixes: Collection[str] = MEDIA_SUFFIXES) -> Listing:
    """Goes through subfolders too, and follows links, except those that lead back to where it came from."""
    listing = Listing(os.fspath(folder))
    for names in _walk(listing, in_natural_order):
        found = list(map(suffix_of, names))
        listing.suffixes.update(found)
        listing.names += [name for name, suffix in zip(names, found, strict=True) if suffix in suffixes]
        listing.others += [name for name, suffix in zip(names, found, strict=True) if suffix not in suffixes]
    return listing


def holds_any(folder: str | os.PathLike[str], suffixes: Collection[str]) -> bool:
    with os.scandir(folder) as entries:
        # A flat folder may be huge, and its first few names settle it.
        if any(suffix_of(entry.name) in suffixes and not is_litter(entry.name) for entry in entries):
            return True
    return any(suffix_of(name) in suffixes for names in _walk(Listing(os.fspath(folder)), list) for name in names)


def files_with(part: str, folder: Path) -> list[Path]:
    """Those directly in the folder with `part` in their name, in any case. Quick, even beside 100,000 pictures."""
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208
    found = (folder / name for name in names if part in name.lower() and not is_litter(name))
    return sorted(file for file in found if file.is_file())


def in_natural_order(names: list[str]) -> list[str]:
    """As sorting by `natural_key`, and several times quicker: all numbers are padded to one width, all at once."""
    pieces = _NUMBER.split("\0".join(names).casefold())
    numbers = pieces[1::2]
    if not (names and "".join(numbers).isascii()):
        return sorted(names, key=natural_key)
    width = max(map(len, numbers), default=0)
    pieces[1::2] = ["\1" + number.zfill(width) for number in numbers]
    keys = dict(zip(names, "".join(pieces).split("\0"), strict=True))
    return sorted(sorted(names), key=keys.__getitem__)


def _walk(listing: Listing, order: Callable[[list[str]], list[str]]) -> Iterator[list[str]]:
    """Yields runs of files, and notes folders and problems in the listing. A stack spares deep trees from recursion."""
    seen = 0

    def contents(path: str) -> Iterator[str | list[str]]:
        """The name of each folder in it, and those of the files between them."""
        nonlocal seen
        names, folders = [], set()
        with os.scandir(path) as entries:
            for entry in entries:
                if not seen % _FILES_BETWEEN_REPORTS:
                    report_progress("Listing files", seen)
                if is_litter(name := entry.name):
                    continue
                if (seen := seen + 1) > MOST_FILES:
                    raise DataError(f"{listing.root}: it holds more than {MOST_FILES:,} files, which is the limit.")
                names.append(name)
                if _is_folder(entry):
                    folders.add(name)
        runs = groupby(order(names), folders.__contains__)
        return iter([item for are_folders, run in runs for item in (run if are_folders else [list(run)])])

    stack = [("", os.path.realpath(listing.root), contents(listing.root))]
    while stack:
        prefix, _, items = stack[-1]
        if (item := next(items, None)) is None:
            stack.pop()
            continue
        if isinstance(item, list):
            yield [prefix + name for name in item]
            continue
        path = listing.path_of(prefix + item)
        real = os.path.realpath(path)
        if any((above + os.sep).startswith(real.rstrip(os.sep) + os.sep) for _, above, _ in stack):
            listing.problems.append(DataProblem(path, "Not followed: it links to a folder that holds it."))
            continue
        try:
            stack.append((f"{prefix}{item}/", real, contents(path)))
            listing.folders.append(prefix + item)
        except OSError as error:
            message = f"Skipped, because it can't be read: {error.strerror}."
            listing.problems.append(DataProblem(path, message, skipped=True))


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A link to itself.
        return False
