"""Several .npy files that make one data set, as the arrays of a .npz file would."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from layerloom.core.arrays import Array
from layerloom.core.data.errors import DataError
from layerloom.core.data.media.listing import files_with
from layerloom.core.formats.numpy_files import NumpyFile

# A smaller file is read instead, so that a script may write it anew while the window is open.
MAPPED_FROM_BYTES = 1 << 26


class NpyFiles:
    """Each array is named by its file's stem; the only one is named "", as in `NumpyFile`."""

    def __init__(self, path: Path, files: Sequence[Path]) -> None:
        self.path = path
        self.files = {"": path} if list(files) == [path] else {file.stem: file for file in files}
        self.names = list(self.files)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def read(self, name: str) -> Array:
        path = self.files[name]
        with NumpyFile(path, DataError) as file:
            return file.mapped() if path.stat().st_size >= MAPPED_FROM_BYTES else file.read("")


def npy_files_in(folder: Path) -> list[Path]:
    return [file for file in files_with(".npy", folder) if file.suffix.lower() == ".npy"]


def is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"PK"
