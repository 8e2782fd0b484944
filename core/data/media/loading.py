"""From the paths of pictures or sounds to the array that a network is fed."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.errors import DataError
from layerloom.core.data.media.decoding import Codec, Format, Unusable
from layerloom.core.data.media.entry import Entry
from layerloom.core.data.media.filling import Files, states_of
from layerloom.core.data.media.formats import Fit, MediaFormat, PictureFormat, SoundFormat
from layerloom.core.data.media.listing import MOST_FILES, is_sound
from layerloom.core.data.media.picture_codec import PictureCodec, Sizer
from layerloom.core.data.media.sound_codec import SoundCodec
from layerloom.core.data.media.storing import Store
from layerloom.core.data.spellings import common_start
from layerloom.core.wording import MOST_LINKED, list_first

_MOST_NAMED_SINGLY, _MOST_NAMED_IF_SKIPPED, _MOST_NAMED_IN_A_REMARK = 100, 20, 5
_MOST_KINDS = 50


@dataclass(frozen=True, eq=False)
class Media:
    """A row for each path. `array` is read-only and may be larger than memory; its usable rows are all finite.

    `faults` says why each other row isn't usable, and `problems` what was done to the rest. Files that decode to the
    same content have the same one of `digests`. `fingerprint` follows the files' bytes, wherever they lie.
    `found` counts the files by their original size and kind, and `facts` holds the codec's record of each.
    """

    paths: Sequence[str]
    format: MediaFormat
    array: Array
    usable: Array
    faults: Mapping[int, str]
    problems: tuple[DataProblem, ...]
    digests: Array
    fingerprint: str
    found: tuple[tuple[str, int], ...]
    facts: Array

    @property
    def sizes(self) -> Array | None:
        """Each picture's own height and width, once upright."""
        pictures = isinstance(self.format, PictureFormat)
        return np.column_stack([self.facts["height"], self.facts["width"]]) if pictures else None

    def skipped(self, outcome: str = "Skipped") -> list[DataProblem]:
        """A problem for each of the first files that are not usable, and then one for each cause."""
        groups: dict[tuple[str, int], list[str]] = {}
        for number, (row, fault) in enumerate(self.faults.items()):
            groups.setdefault((fault, min(number, _MOST_NAMED_SINGLY)), []).append(self.paths[row])
        return [
            files_problem(paths, f"{outcome}, because {fault}.", skipped=True) for (fault, _), paths in groups.items()
        ]


def load_pictures(
    paths: Sequence[str],
    format: PictureFormat | None = None,
    *,
    size: tuple[int, int] | None = None,
    fit: Fit = "stretch",
    sizer: Sizer | None = None,
    cache: bool = True,
) -> Media:
    """Without a `format`, it chooses one that suits the pictures, with the height and width in `size` if given."""
    return _load(paths, PictureCodec(size, fit, sizer), format, cache)


def load_sounds(
    paths: Sequence[str], format: SoundFormat | None = None, *, seconds: float | None = None, cache: bool = True
) -> Media:
    return _load(paths, SoundCodec(seconds), format, cache)


def load_media(
    paths: Sequence[str], format: MediaFormat | None = None, *, size: tuple[int, int] | None = None, cache: bool = True
) -> Media:
    """Pictures or sounds, as the format says, or else as most of the suffixes do."""
    if isinstance(format, SoundFormat):
        return load_sounds(paths, format, cache=cache)
    if format is None and 2 * sum(map(is_sound, paths)) > len(paths):
        return load_sounds(paths, cache=cache)
    return load_pictures(paths, format, size=size, cache=cache)


def files_problem(paths: Sequence[str], message: str, *, skipped: bool = False) -> DataProblem:
    """Names the first file in full, and the next few from the folder that they share."""
    named = paths[: _MOST_NAMED_IF_SKIPPED if skipped else _MOST_NAMED_IN_A_REMARK]
    shared = len(_shared_folder(named))
    where = list_first([named[0], *(path[shared:] for path in named[1:])], len(paths))
    return DataProblem(where, message, skipped=skipped, files=tuple(paths[:MOST_LINKED]))


def _load(paths: Sequence[str], codec: Codec[Format], format: Format | None, cache: bool) -> Media:
    if not 0 < len(paths) <= MOST_FILES:
        raise DataError(f"There must be from 1 to {MOST_FILES:,} {codec.noun}s, not {len(paths):,}.")
    store = Store(Files(_anchored(paths), states_of(paths), codec), cache)
    if format is not None:
        return _media(paths, store, store.entry_at(format), format)
    if not len(store.expected):
        raise _none_usable(paths, codec)
    # The guess rests on a few files. If all of them together call for another format, they are decoded again.
    guess = codec.choose(store.expected)
    entry = store.entry_at(guess)
    if not len(entry.facts):
        raise _none_usable(paths, codec)
    chosen = codec.choose(entry.facts)
    return _media(paths, store, entry if chosen == guess else store.entry_at(chosen), chosen)


def _anchored(paths: Sequence[str]) -> list[str]:
    """Absolute, so that the cache knows them however their folder was named. Only that folder is resolved."""
    shared = _shared_folder(paths)
    real = os.path.realpath(shared).rstrip(os.sep) + os.sep
    if shared:
        return list(paths) if real == shared else [real + path[len(shared) :] for path in paths]
    return [path if os.path.isabs(path) else real + path for path in paths]  # noqa: PTH117


def _shared_folder(paths: Sequence[str]) -> str:
    """With its last separator."""
    start = common_start(paths).partition("\0")[0]
    return start[: start.rfind(os.sep) + 1]


def _none_usable(paths: Sequence[str], codec: Codec[Format]) -> DataError:
    try:
        codec.survey(codec.read(paths[0]))
        cause = "it changed while it was being read"
    except Unusable as fault:
        cause = str(fault)
    others = f" None of the {len(paths):,} {codec.noun}s can be used." if len(paths) > 1 else ""
    return DataError(f"{paths[0]}: {cause}.{others}")


def _media(paths: Sequence[str], store: Store[Format], entry: Entry, format: Format) -> Media:
    codec = store.files.codec
    usable = np.ones(len(paths), bool)
    usable[list(entry.faults)] = False
    rows, facts = np.flatnonzero(usable), entry.records["facts"][usable]
    remarks: tuple[DataProblem, ...] = tuple(
        files_problem([paths[row] for row in rows[remark.concerns].tolist()], remark.message)
        for remark in codec.remarks(facts, format)
        if remark.concerns.any()
    )
    return Media(
        paths,
        format,
        entry.array,
        usable,
        entry.faults,
        (*remarks, store.problem) if store.problem else remarks,
        np.where(usable, entry.records["digest"], np.uint64(0)),
        hashlib.sha256(entry.records["checksum"].tobytes()).hexdigest()[:32],
        tuple(codec.kinds(facts)[:_MOST_KINDS]),
        entry.records["facts"],
    )
