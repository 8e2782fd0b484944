"""Reading a file that may be anything: a pipe, a device without end, or a few bytes that stand for terabytes."""

import gzip
import io
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from layerloom.core.errors import LayerloomError
from layerloom.core.formats.errors import FileError
from layerloom.core.graph.memory import installed_bytes
from layerloom.core.wording import size_in_words

# Measurements never shrink so much. Blank masks may, so such a file is still taken while it leaves most memory free.
_SUSPECT_SHRINKING, _SHARE_FOR_SUSPECTS = 100, 4


@contextmanager
def reading_file(path: Path, error: type[LayerloomError] = FileError) -> Iterator[int]:
    """Yields the size of an ordinary file, and words whatever the system has against reading it."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise error(
                f"{path}: it is {'a folder, not a' if stat.S_ISDIR(status.st_mode) else 'not an ordinary'} file."
            )
        yield status.st_size
    except FileNotFoundError:
        raise error(f"{path}: there is no such file.") from None
    except OSError as fault:
        raise error(f"{path}: it can't be read: {fault.strerror or fault}.") from None
    except MemoryError:
        raise error(f"{path}: this computer has too little free memory to read it.") from None


def read_whole(path: Path, most: int | None = None, *, copies: int = 1) -> bytes:
    """`copies` is how many times its size the caller will need."""
    with reading_file(path) as size:
        if most is not None and size > most:
            raise FileError(f"{path}: it takes {size_in_words(size)}, and the limit is {size_in_words(most)}.")
        require_room(copies * size, str(path))
        return path.read_bytes()


def unpacking(file: io.BufferedReader) -> io.BufferedIOBase:
    """Through gzip if its first bytes say so, since browsers unpack a file and leave its name."""
    return gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file


def require_room(size: int, place: str, *, packed: int | None = None, error: type[LayerloomError] = FileError) -> None:
    """Refuses to make `size` bytes that can't fit. `packed` is how many they take compressed, if they are."""
    memory = installed_bytes()
    if size > memory:
        raise error(
            f"{place}: reading it would take {size_in_words(size)} of memory, "
            f"and this computer has {size_in_words(memory)}."
        )
    if packed is not None and size > max(_SUSPECT_SHRINKING * packed, memory // _SHARE_FOR_SUSPECTS):
        raise error(
            f"{place}: it would unpack from {size_in_words(packed)} to {size_in_words(size)}, which is over a quarter "
            "of this computer's memory. If it is meant to, save it without compression."
        )
