"""Writing an export's files: all of them or none, and never over the project or its data."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from layerloom.core.formats.atomic import atomic_write, check_writable, write_error
from layerloom.core.formats.errors import FileError

# Data is read from files of these kinds too, so one slip could destroy a picture, or a data set's labels.
_LIKE_DATA = (".npz", ".json", ".txt", ".png")


def check_destinations(paths: Iterable[Path], protected: Iterable[Path | str]) -> None:
    """`protected` are the project and its data: files, or folders."""
    needed = [Path(os.path.realpath(each)) for each in protected]
    for path in paths:
        real = Path(os.path.realpath(path))
        may_be_data = path.suffix.lower() in _LIKE_DATA and os.path.lexists(real)
        if any(real == other or (may_be_data and real.is_relative_to(other)) for other in needed):
            raise FileError(f"{path}: writing there would destroy the project or its data. Choose another name.")
        try:
            check_writable(path)
        except OSError as error:  # A name that is too long, say.
            raise write_error(path, error.strerror or str(error)) from None


def write_together(files: Mapping[Path, bytes]) -> None:
    """No file takes its place until every one is on the disk, so a full disk leaves the old ones as they were."""
    with ExitStack() as stack:
        for path, content in files.items():
            file = stack.enter_context(atomic_write(path))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
