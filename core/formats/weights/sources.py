"""The arrays in a safetensors or NumPy file, and what the file says about them."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from layerloom.core.arrays import Array
from layerloom.core.data.schema import Schema
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.bounded import read_whole, reading_file
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.numpy_files import NumpyFile
from layerloom.core.formats.project.data_json import decode_schema
from layerloom.core.formats.records import parse_json
from layerloom.core.formats.tensors import decode_tensors, tensor_metadata
from layerloom.core.formats.weights.tiny_dnn_text import is_numbers_alone
from layerloom.core.graph.analysis import Analysis
from layerloom.core.wording import list_all, quoted

NAMED_SUFFIXES = (".safetensors", ".npz")
TEXT_SUFFIX = ".txt"
WEIGHT_SUFFIXES = (*NAMED_SUFFIXES, TEXT_SUFFIX)

_PICKLES = (".pt", ".pth", ".ckpt", ".pkl")
_WEIGHT_NAME = re.compile(r".+[./](weight|bias|kernel|running_(mean|var))(_\w+|:0)?")
_GLANCE = 1 << 16


@dataclass(frozen=True, eq=False)
class WeightSource:
    """Unless `in_order`, the file doesn't say in which order its arrays were written."""

    arrays: dict[str, Array]
    in_order: bool
    about: Mapping[str, str]

    @property
    def schema(self) -> Schema | None:
        """Other programs may have a “preprocessing” of their own."""
        with suppress(KeyError, FileError):
            return decode_schema(self.about["preprocessing"], "preprocessing")
        return None


def read_source(path: Path) -> WeightSource:
    """Less PyTorch's counts of batches, which have no effect."""
    with reading(path, NAMED_SUFFIXES):
        source = _read_npz(path) if path.suffix.lower() == ".npz" else _read_safetensors(path)
    for key, array in source.arrays.items():
        if array.dtype.kind not in "fiu":
            raise FileError(f"{path}: {quoted(key)} holds values of the type {array.dtype}, not real numbers.")
    arrays = {key: array for key, array in source.arrays.items() if key.rpartition(".")[2] != "num_batches_tracked"}
    if not arrays:
        raise FileError(f"{path}: it holds no weights.")
    return WeightSource(arrays, source.in_order, source.about)


@contextmanager
def reading(path: Path, suffixes: tuple[str, ...]) -> Iterator[None]:
    if path.suffix.lower() in _PICKLES:
        raise FileError(
            f"{path}: it is a pickle, which is never loaded because it can run code. In PyTorch, save it again with "
            'safetensors.torch.save_file(model.state_dict(), "weights.safetensors").'
        )
    if path.suffix.lower() not in suffixes:
        raise FileError(f"{path}: weights can be loaded from {list_all(suffixes)} files only.")
    with reading_file(path):
        yield


def looks_like_weights(path: Path, analysis: Analysis) -> bool:
    """From a glance, since a .npz or .txt file may be data."""
    suffix = path.suffix.lower()
    if not path.is_file():
        return False
    with suppress(OSError, LayerloomError):
        if suffix == TEXT_SUFFIX:
            with path.open("rb") as file:
                return is_numbers_alone(file.read(_GLANCE))
        if suffix == ".npz":
            with NumpyFile(path) as archive:
                if any(map(_WEIGHT_NAME.fullmatch, archive.names)):
                    return True
                wanted = Counter(weight.shape for facts in analysis.network_facts for weight in facts.weights)
                return Counter(shape for name in archive.names if (shape := archive.shape(name))) == wanted
    return suffix in (".safetensors", *_PICKLES)


def _read_safetensors(path: Path) -> WeightSource:
    """The format sorts its arrays. Our own files keep the order beside them."""
    content = read_whole(path, copies=2)
    arrays, about = decode_tensors(content, str(path)), tensor_metadata(content)
    with suppress(KeyError, TypeError, FileError):
        order = parse_json(about["order"].encode(), "order")
        if isinstance(order, list) and sorted(order) == sorted(arrays):
            return WeightSource({key: arrays[key] for key in order}, True, about)
    return WeightSource(arrays, False, about)


def _read_npz(path: Path) -> WeightSource:
    with NumpyFile(path) as file:
        names = file.names
        # Whatever sorted these put “10” before “2”, so their order says nothing.
        is_sorted = len(names) > 2 and names == sorted(names) and not all(name.startswith("arr_") for name in names)
        return WeightSource({name: file.read(name) for name in names}, not is_sorted, file.about())
