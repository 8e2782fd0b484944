"""Finding the pictures and sounds in a folder."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property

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


@dataclass(eq=False)
class Listing:
    """All names are relative to `root`, have / between folders, and are in natural order.

    `names` are the files that were asked for, and `others` the rest. Litter is in neither.
    """

    root: str
    names: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    problems: list[DataProblem] = field(default_factory=list)

    @cached_property
    def paths(self) -> list[str]:
        start = self.root.rstrip(os.sep) + os.sep
        return [start + name.replace("/", os.sep) for name in self.names]

    def path_of(self, name: str) -> str:
        return self.root.rstrip(os.sep) + os.sep + name.replace("/", os.sep)


def suffix_of(name: str) -> str:
    return name[name.rfind(".") :].lower()


def is_picture(name: str) -> bool:
    return suffix_of(name) in PICTURE_SUFFIXES


def is_sound(name: str) -> bool:
    return suffix_of(name) in SOUND_SUFFIXES


def is_litter(name: str) -> bool:
    """Hidden files, and what operating systems, notebooks and network drives leave lying about."""
    return name.startswith((".", "~$")) or name.lower() in _LITTER


def list_files(folder: str | os.PathLike[str], suffixes: Collection[str] = MEDIA_SUFFIXES) -> Listing:
    """Goes through subfolders too, and follows links, except those that lead back to where it came from."""
    listing = Listing(os.fspath(folder))
    for count, name in enumerate(_walk(listing, in_order=True)):
        (listing.names if suffix_of(name) in suffixes else listing.others).append(name)
        if not count % _FILES_BETWEEN_REPORTS:
            report_progress("Listing files", count)
    return listing


def holds_any(folder: str | os.PathLike[str], suffixes: Collection[str]) -> bool:
    return any(suffix_of(name) in suffixes for name in _walk(Listing(os.fspath(folder)), in_order=False))


def _walk(listing: Listing, in_order: bool) -> Iterator[str]:
    """Yields files, and notes folders and problems in the listing. A stack spares deep trees from recursion."""
    seen = 0

    def entries_of(path: str) -> Iterator[os.DirEntry[str]]:
        nonlocal seen
        report_progress("Listing files", seen)
        entries = []
        with os.scandir(path) as found:
            for entry in found:
                if not is_litter(entry.name):
                    entries.append(entry)
                if seen + len(entries) > MOST_FILES:
                    raise DataError(f"{listing.root}: it holds more than {MOST_FILES:,} files, which is the limit.")
        seen += len(entries)
        return iter(sorted(entries, key=lambda entry: natural_key(entry.name)) if in_order else entries)

    stack = [("", os.path.realpath(listing.root), entries_of(listing.root))]
    while stack:
        prefix, _, entries = stack[-1]
        for entry in entries:
            if not _is_folder(entry):
                yield prefix + entry.name
                continue
            real = os.path.realpath(entry.path)
            inside = real.rstrip(os.sep) + os.sep
            if any((above + os.sep).startswith(inside) for _, above, _ in stack):
                listing.problems.append(DataProblem(entry.path, "Not followed: it links to a folder that holds it."))
                continue
            try:
                stack.append((f"{prefix}{entry.name}/", real, entries_of(entry.path)))
            except OSError as error:
                message = f"Skipped, because it can't be read: {error.strerror}."
                listing.problems.append(DataProblem(entry.path, message, skipped=True))
                continue
            listing.folders.append(prefix + entry.name)
            break
        else:
            stack.pop()


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A link to itself.
        return False
