"""Getting the decoded samples of some files: from the cache where it has them, and into it where it doesn't."""

import hashlib
import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import IO, Generic

import numpy as np
import psutil

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.errors import DataError
from layerloom.core.data.media import cache
from layerloom.core.data.media.decoding import Format
from layerloom.core.data.media.entry import Entry, mapped_entry, open_entry, sample_bytes, sample_type, write_ending
from layerloom.core.data.media.filling import Files, fill, layout_of, reusable_rows, survey
from layerloom.core.data.spellings import common_start
from layerloom.core.wording import size_in_words

# Raise it whenever a file would decode to anything else than before.
_VERSION = 2
_MOST_ENTRIES_TRIED = 6
_BYTES_FOR_A_RECORD = 80
_MOST_BYTES_IN_MEMORY = 200_000_000


@dataclass(eq=False)
class Store(Generic[Format]):
    """An entry's name says which folder its files are in, which of them it has in what state, and at what format.

    `problem` says why the cache couldn't be used, if it couldn't.
    """

    files: Files[Format]
    cached: bool
    problem: DataProblem | None = None
    _last: Entry | None = None

    @cached_property
    def folder(self) -> str:
        """The innermost one that holds all the files."""
        return os.path.dirname(common_start(self.files.paths))  # noqa: PTH120

    @cached_property
    def expected(self) -> Array:
        """The facts of all the files if they are known, and else of some."""
        for _, entry in self._earlier:
            if len(entry.facts) and entry.packed_paths == self.files.packed_paths:
                return entry.facts
        return survey(self.files)

    def entry_at(self, format: Format) -> Entry:
        offers = [(path, entry, reusable_rows(self.files, format, entry)) for path, entry in self._candidates()]
        path, earlier, rows = max(offers, key=lambda offer: (offer[2] >= 0).sum(), default=(None, None, None))
        if earlier and rows is not None and np.array_equal(rows, np.arange(len(earlier.records))):
            if path:
                cache.touch_entry(path)
            self._last = replace(earlier, format=format)
            return self._last
        reused = (earlier, rows) if earlier and rows is not None else None
        self._last = self._into_cache(format, reused) or self._elsewhere(format, reused)
        if path and reused and path != cache.find_entry(self._name(format)) and self._replaces(reused[0], format):
            cache.remove_entry(path)
        return self._last

    @cached_property
    def _family(self) -> str:
        return _short_hash(f"{_VERSION} {self.files.codec.noun} {self.folder}".encode("utf-8", "surrogatepass"))

    @cached_property
    def _state(self) -> str:
        return f"{self._family}-{_short_hash(self.files.packed_paths + self.files.states.tobytes())}"

    def _name(self, format: Format) -> str:
        return f"{self._state}-{_short_hash(repr(layout_of(format)).encode())}"

    @cached_property
    def _earlier(self) -> list[tuple[Path, Entry]]:
        """Entries for these very files or, failing that, the latest for their folder."""
        if not self.cached:
            return []
        paths = cache.entries_starting(self._state) or cache.entries_starting(self._family)[:_MOST_ENTRIES_TRIED]
        return [(path, entry) for path in paths if (entry := open_entry(path, self.files.codec.facts))]

    def _candidates(self) -> list[tuple[Path | None, Entry]]:
        return [*([(None, self._last)] if self._last else []), *self._earlier]

    def _replaces(self, earlier: Entry, format: Format) -> bool:
        """Whether that entry is these files' older self, and not another sheet's choice from the same folder."""
        shared = sum(path in earlier.rows for path in self.files.paths)
        return not self.problem and layout_of(earlier.format) == layout_of(format) and shared >= 0.9 * len(earlier.rows)

    def _size(self, format: Format) -> int:
        return len(self.files.paths) * (sample_bytes(format) + _BYTES_FOR_A_RECORD) + len(self.files.packed_paths)

    def _write(self, file: IO[bytes], format: Format, reused: tuple[Entry, Array] | None) -> None:
        # Plain writes: a full disk under a writable mapping would kill the process.
        records, faults = fill(self.files, format, lambda samples: file.write(samples.data), self.expected, reused)
        write_ending(file, format, records, faults, self.files.packed_paths)

    def _into_cache(self, format: Format, reused: tuple[Entry, Array] | None) -> Entry | None:
        if not self.cached or self.problem:
            return None
        try:
            with cache.new_entry(self._name(format), self._size(format)) as file:
                self._write(file, format, reused)
        except cache.CacheError as cause:
            self.problem = DataProblem(
                self.folder,
                f"The decoded {self.files.codec.noun}s can't be kept for next time, because {cause}. "
                f"{cache.FOLDER_VARIABLE} sets the cache's folder, and {cache.LIMIT_VARIABLE} its limit.",
            )
            return None
        path = cache.find_entry(self._name(format))
        entry = open_entry(path, self.files.codec.facts) if path else None
        # Another process may have removed or replaced it already.
        return entry if entry and entry.format == format else None

    def _elsewhere(self, format: Format, reused: tuple[Entry, Array] | None) -> Entry:
        """In a file with no name, which goes when the samples do, or else in memory."""
        size = self._size(format)
        for folder in (cache.cache_folder(), None) if size > _MOST_BYTES_IN_MEMORY else ():
            with suppress(OSError):
                if cache.has_room(folder or Path(tempfile.gettempdir()), size):
                    with tempfile.TemporaryFile(dir=folder) as file:
                        self._write(file, format, reused)
                        return mapped_entry(file, self.files.codec.facts)
        if size > max(_MOST_BYTES_IN_MEMORY, psutil.virtual_memory().available // 2):
            raise DataError(
                f"{self.folder}: as {format.describe()}, its {len(self.files.paths):,} {self.files.codec.noun}s take "
                f"{size_in_words(size)}, and neither the disk nor the memory has room for that. Choose a smaller "
                f"working size, free some space, or set {cache.FOLDER_VARIABLE} to a folder on another disk."
            )
        return self._in_memory(format, reused)

    def _in_memory(self, format: Format, reused: tuple[Entry, Array] | None) -> Entry:
        array = np.empty((len(self.files.paths), *format.shape), sample_type(format))
        filled = 0

        def write(samples: Array) -> None:
            nonlocal filled
            array[filled : filled + len(samples)] = samples
            filled += len(samples)

        # A few files to predict for aren't worth a survey.
        expected = self.expected if len(array) > 32 else np.zeros(0, self.files.codec.facts)
        records, faults = fill(self.files, format, write, expected, reused)
        array.flags.writeable = False
        return Entry(format, array, records, faults, self.files.packed_paths)


def _short_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
