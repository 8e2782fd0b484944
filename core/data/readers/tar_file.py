"""The files in a small tar archive, with or without gzip."""

import gzip
import io
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO, cast

from layerloom.core.data.errors import DataError
from layerloom.core.formats.bounded import require_room, unpacking
from layerloom.core.wording import size_in_words

_LONGEST_HEADER, _MOST_HEADER_BYTES = 1 << 13, 1 << 17
_LONGEST_PADDING = 1 << 24
_FAULTS = (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile, ValueError, LookupError, RecursionError)


def files_in(path: Path, most_bytes: int) -> Iterator[tuple[str, bytes]]:
    """Each by its name alone, in lower case. Links are passed over, and nothing is written."""
    packed = path.stat().st_size
    try:
        with path.open("rb") as file:
            stream = unpacking(file)
            headers = _Headers(stream, path)
            with tarfile.open(fileobj=cast(IO[bytes], headers), mode="r:") as archive:
                for member in archive:
                    unpacked = max(member.offset_data + member.size, archive.offset)
                    if unpacked > most_bytes:
                        raise DataError(f"{path}: it unpacks to over {size_in_words(most_bytes)}, which is the limit.")
                    require_room(unpacked, str(path), packed=packed, error=DataError)
                    require_room(2 * unpacked, str(path), error=DataError)  # the files, and what is made of them
                    if member.size < 0 or member.issparse():
                        raise tarfile.ReadError
                    if member.isfile():
                        if len(data := stream.read(member.size)) < member.size:
                            raise EOFError
                        yield PurePosixPath(member.name).name.lower(), data
            if any(headers.last):  # tarfile takes a damaged header for the end, which is all zeros
                raise tarfile.ReadError
            stream.read(_LONGEST_PADDING)  # gzip's checksum comes last
    except _FAULTS:
        raise DataError(f"{path}: the archive is damaged or cut short. Get the file again.") from None


class _Headers:
    """All that tarfile itself may read. It believes what a header says of its length, and of where the next is."""

    def __init__(self, stream: io.BufferedIOBase, path: Path) -> None:
        self._stream, self._path, self._left = stream, path, _MOST_HEADER_BYTES
        self.tell, self.last = stream.tell, b""

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _LONGEST_HEADER:
            raise tarfile.ReadError
        self._left -= size
        if self._left < 0:
            raise DataError(f"{self._path}: the archive holds too many files. Unpack it, and choose the folder.")
        self.last = self._stream.read(size)
        return self.last

    def seek(self, place: int) -> int:
        if place < self.tell():
            raise tarfile.ReadError
        return self._stream.seek(place)
