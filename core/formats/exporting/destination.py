"""Where an export may be written: never over the project or its data."""

import os
from collections.abc import Iterable
from pathlib import Path

from layerloom.core.formats.atomic import check_writable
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
        check_writable(path)
