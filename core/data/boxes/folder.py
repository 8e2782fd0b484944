"""A folder of pictures and label files. A name in a label file is only ever looked up in the folder's own listing."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from urllib.parse import unquote

from layerloom.core.data.boxes.labelling import Box, Labelling, Labels
from layerloom.core.data.errors import DataError
from layerloom.core.data.media.arrangement import split_named
from layerloom.core.data.media.decoding import EmptyFile, Unusable, read_bytes
from layerloom.core.data.media.listing import Listing, is_picture, suffix_of
from layerloom.core.data.progress import report_progress
from layerloom.core.data.raw import SPLIT_NAMES, SplitName
from layerloom.core.data.spellings import folded_name
from layerloom.core.data.tables.charsets import as_utf8

BYTES_JUDGED = 1 << 16
# Of several files that name a picture, training has the first claim, and a file of no split the last.
CLAIMS = (*SPLIT_NAMES, None)

_MOST_SAMPLED, _FILES_BETWEEN_REPORTS, _MOST_COLLECTIONS = 40, 256, 1000
# Label Studio puts eight hexadecimal digits before an uploaded file's name. Elsewhere, eight digits may be a date.
_UPLOAD_MARK = re.compile(r"(?:/upload/\d+/[\da-f]{8}|/(?!\d{8})[\da-f]{8})-([^/]+)$")
# Folders that say what kind of file they hold, and not which pictures.
_KINDS = frozenset(
    (
        "images",
        "image",
        "imgs",
        "img",
        "jpegimages",
        "labels",
        "label",
        "annotations",
        "annotation",
        "imagesets",
        "main",
    )
)


class BoxFolder:
    """`encoding` is that of the label files, if the user chose one."""

    def __init__(self, listing: Listing, encoding: str | None = None) -> None:
        self.listing, self.path_of, self.encoding = listing, listing.path_of, encoding
        self.pictures = [name for name in listing.names if is_picture(name)]

    def files(self, *suffixes: str) -> list[str]:
        return [name for name in self.listing.others if suffix_of(name) in suffixes]

    def collections(self, suffix: str, is_wanted: Callable[[bytes], bool]) -> list[str]:
        """The files that label many pictures each, in the order of `CLAIMS`."""
        files = [file for file in self.files(suffix) if not self.has_namesake(file)][:_MOST_COLLECTIONS]
        files = [file for file in files if is_wanted(self.head(file, BYTES_JUDGED))]
        return sorted(files, key=lambda file: CLAIMS.index(file_split(file)))

    def has_namesake(self, file: str) -> bool:
        return folded_name(stem_of(file)) in self._by_stem

    def namesakes(self, file: str) -> list[str]:
        """The pictures that a label file could be named after."""
        return _nearest(self._by_stem.get(folded_name(stem_of(file)), []), "", file)

    def find(self, reference: str, near: str) -> list[str]:
        """The pictures that the file `near` could mean by a name or a path, which may be from another computer."""
        reference = reference.strip().replace("\\", "/")
        for spelling in (reference, unquote(reference)):
            last = spelling.rpartition("/")[2]
            if found := self._by_stem.get(folded_name(stem_of(last) if is_picture(last) else last)):
                return _nearest(found, spelling, near)
        upload = _UPLOAD_MARK.search(f"/{spelling}")
        return _nearest(self._by_upload.get(_as_uploaded(upload[1]), []), upload[1], near) if upload else []

    def head(self, file: str, size: int = 4096) -> bytes:
        """For telling what a file is. Without NULs, so that UTF-16 is told too."""
        try:
            return read_bytes(self.path_of(file), size).replace(b"\0", b"")
        except Unusable:
            return b""

    def text(self, file: str, declared: str | None = None) -> str:
        """Raises `Unusable`."""
        try:
            content = read_bytes(self.path_of(file))
        except EmptyFile:
            return ""
        try:
            return as_utf8(content, file, self.encoding or declared)[0].decode()
        except DataError:
            raise Unusable("it is not text in an encoding that Layerloom knows") from None

    def needed_text(self, file: str) -> str:
        """Of a file that the whole data set depends on."""
        try:
            return self.text(file)
        except Unusable as fault:
            raise DataError(f"{self.path_of(file)}: {fault}.") from None

    def claim(self, labelling: Labelling, file: str, found: list[str], where: str | None = None) -> str | None:
        """The one picture among those `found`, or else a fault."""
        if len(found) == 1:
            return found[0]
        cause = "several pictures have that name" if found else "their picture is not in the folder"
        labelling.faults.add(where or self.path_of(file), f"These labels are not used, because {cause}.", skipped=True)
        return None

    def keep(self, labelling: Labelling, labels: Labels) -> None:
        """Of two files for one picture, the nearer holds."""
        first = labelling.pictures.setdefault(labels.picture, labels)
        if first is not labels:
            spare, labelling.pictures[labels.picture] = sorted(
                (labels, first), key=lambda each: _nearness(each.picture, each.file)
            )
            message = "These labels are not used, because another file labels the same picture."
            labelling.faults.add(self.path_of(spare.file), message, self.path_of(labels.picture))

    def keep_usable(self, labelling: Labelling, labels: Labels, boxes: Sequence[Box | str], where: str) -> None:
        """For an entry of a file that labels many pictures. In `boxes`, text says what is wrong with one."""
        labels.boxes, picture = [box for box in boxes if isinstance(box, Box)], self.path_of(labels.picture)
        for cause in (box for box in boxes if isinstance(box, str)):
            labelling.faults.add(where, f"A box is left out, because {cause}.", picture)
        if first := labelling.pictures.get(labels.picture):
            self.note_repeat(labelling, first, where)
        elif boxes and not labels.boxes:
            self.refuse(labelling, labels.picture, [labels.picture], "none of its labels can be used")
        else:
            labelling.pictures[labels.picture] = labels

    def note_repeat(self, labelling: Labelling, first: Labels, where: str) -> None:
        message = f"The picture is listed again, and only its first entry, in {first.file}, is used."
        labelling.faults.add(where, message, self.path_of(first.picture))

    def refuse(self, labelling: Labelling, file: str, pictures: Sequence[str], cause: object) -> None:
        """Taking such a picture as empty would teach the network to miss what is in it."""
        labelling.unreadable.update(pictures)
        picture = self.path_of(pictures[0]) if pictures else None
        labelling.faults.add(self.path_of(file), f"The picture is skipped, because {cause}.", picture, skipped=True)

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        return self._indexed(lambda name: folded_name(stem_of(name)))

    @cached_property
    def _by_upload(self) -> dict[str, list[str]]:
        return self._indexed(_as_uploaded)

    def _indexed(self, key: Callable[[str], str]) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for name in self.pictures:
            index.setdefault(key(name), []).append(name)
        return index


def stem_of(name: str) -> str:
    last = name.rpartition("/")[2]
    return last.rpartition(".")[0] or last


def sampled(files: Sequence[str]) -> Sequence[str]:
    return files[:: 1 + len(files) // _MOST_SAMPLED]


def in_turn(files: Sequence[str]) -> Iterator[str]:
    for done, file in enumerate(files):
        if not done % _FILES_BETWEEN_REPORTS:
            report_progress("Reading the labels", done, len(files))
        yield file


def folder_split(name: str) -> SplitName | None:
    """The split that the innermost of a file's folders is named for."""
    return _route(name.rpartition("/")[0])[1]


def file_split(file: str) -> SplitName | None:
    """The split that a file is named for, or else its folder."""
    words = re.split(r"[-_. ]", stem_of(file))
    return next(filter(None, map(split_named, reversed(words))), None) or folder_split(file)


def _as_uploaded(name: str) -> str:
    """An upload's name has underscores for spaces, and loses most other marks."""
    return re.sub(r"[^-\w.]", "", folded_name(stem_of(name)).replace(" ", "_"))


@lru_cache(4096)
def _route(folder: str) -> tuple[Counter[str], SplitName | None]:
    names = [name for name in folded_name(folder).split("/") if name and name not in _KINDS]
    splits = [split_named(name) for name in names]
    telling = Counter(split or name for name, split in zip(names, splits, strict=True))
    return telling, next(filter(None, reversed(splits)), None)


def _nearness(picture: str, file: str) -> tuple[int, int, bool]:
    """labels/train/1.txt belongs to images/train/1.jpg, and not to images/val/1.jpg or masks/train/1.png."""
    folders = [name.rpartition("/")[0] for name in (picture, file)]
    ours, theirs = (_route(folder)[0] for folder in folders)
    return (ours & theirs).total(), -(ours - theirs).total() - (theirs - ours).total(), folders[0] == folders[1]


def _nearest(pictures: list[str], reference: str, near: str) -> list[str]:
    if not reference and (split := folder_split(near)):
        pictures = [picture for picture in pictures if folder_split(picture) in (None, split)]
    if len(pictures) < 2:
        return pictures
    wanted = folded_name(reference).split("/")[::-1]

    def fit(picture: str) -> tuple[object, ...]:
        parts = folded_name(picture).split("/")[::-1]
        folders = next(
            (at for at, pair in enumerate(zip(wanted[1:], parts[1:], strict=False)) if len(set(pair)) > 1), None
        )
        shared = min(len(wanted), len(parts)) - 1 if folders is None else folders
        same_case = stem_of(picture) == stem_of(reference or near)
        return shared, *_nearness(picture, near), parts[0] == wanted[0], same_case

    fits = list(map(fit, pictures))
    best = max(fits)
    return [picture for picture, own in zip(pictures, fits, strict=True) if own == best]
