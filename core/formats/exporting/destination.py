"""Writing an export's files: all of them or none, and never over the project or its data."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from layerloom.core.formats.atomic import atomic_write, check_writable
from layerloom.core.formats.predictions import refuse_to_overwrite


def check_destinations(paths: Iterable[Path], protected: Iterable[Path | str]) -> None:
    needed = tuple(protected)
    for path in paths:
        refuse_to_overwrite(path, *needed)
        check_writable(path)


def write_together(files: Mapping[Path, bytes]) -> None:
    """No file takes its place until every one is on the disk, so a full disk leaves the old ones as they were."""
    with ExitStack() as stack:
        for path, content in files.items():
            file = stack.enter_context(atomic_write(path))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
