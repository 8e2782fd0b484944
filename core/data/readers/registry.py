"""Which reader reads what."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from layerloom.core.data.errors import DataError, DataMissingError
from layerloom.core.data.raw import RawData, RawInputs
from layerloom.core.data.readers import idx, npz


@dataclass(frozen=True)
class Reader:
    """`read` gets a data set. `read_inputs` gets samples to predict for, given the names of the network's inputs."""

    description: str
    accepts: Callable[[Path], bool]
    read: Callable[[Path], RawData]
    read_inputs: Callable[[Path, Sequence[str]], RawInputs]


READERS = (
    Reader("NumPy's .npz files", npz.accepts, npz.read, npz.read_inputs),
    Reader("IDX files such as train-images-idx3-ubyte, plain or gzip", idx.accepts, idx.read, idx.read_inputs),
)


def read_path(path: Path) -> RawData:
    with _reader_for(path) as reader:
        return reader.read(path)


def read_inputs(path: Path, names: Sequence[str]) -> RawInputs:
    with _reader_for(path) as reader:
        return reader.read_inputs(path, names)


@contextmanager
def _reader_for(path: Path) -> Iterator[Reader]:
    try:
        if not path.exists():
            raise DataMissingError(f"{path}: there is no such file or folder.", str(path))
        reader = next((reader for reader in READERS if reader.accepts(path)), None)
        if reader is None:
            what = "the folder holds no data set" if path.is_dir() else "this is not a kind of data"
            known = " and ".join(reader.description for reader in READERS)
            raise DataError(f"{path}: {what} that Layerloom can read. It reads {known}.")
        yield reader
    except OSError as error:
        raise DataError(f"{error.filename or path}: it can't be read: {error.strerror or error}.") from None
    except MemoryError:
        raise DataError(f"{path}: it is too large for this computer's memory.") from None
