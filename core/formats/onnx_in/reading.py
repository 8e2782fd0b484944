"""An ONNX file as one model in memory, which refers to no other file."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError
from onnx import numpy_helper

from layerloom.core.arrays import Array
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.onnx_in.refusals import require, require_fit
from layerloom.core.graph.memory import installed_bytes

_WHOLE = ("BOOL", "INT8", "INT16", "INT32", "INT64", "UINT8", "UINT16", "UINT32", "UINT64")
FLOATS = (onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16)
NUMBER_TYPES = (*FLOATS, onnx.TensorProto.DOUBLE, *(getattr(onnx.TensorProto, name) for name in _WHOLE))

_LARGEST_FILE = 2**31 - 1  # protobuf's own limit
_COPIES = 5  # the parsed model, its arrays, the layers' own, and two to compare them or to save them


def read_model(path: Path) -> onnx.ModelProto:
    try:
        size = path.stat().st_size
        if size > _LARGEST_FILE:
            raise FileError(f"{path}: it is over 2 GB, which no ONNX file can be.")
        _require_room(size, path)
        if not path.is_file():
            raise FileError(f"{path}: it is not a file.")
        model: onnx.ModelProto = onnx.ModelProto.FromString(path.read_bytes())
    except FileNotFoundError:
        raise FileError(f"{path}: there is no such file.") from None
    except OSError as error:
        raise FileError(f"{path}: it can't be read: {error.strerror or error}.") from None
    except DecodeError:
        raise FileError(f"{path}: it is damaged, cut short or not an ONNX model.") from None
    if not (model.graph.output and model.opset_import):
        raise FileError(f"{path}: it is damaged, cut short or not an ONNX model.")
    for tensor in _tensors(model):
        if tensor.data_location == onnx.TensorProto.EXTERNAL:
            size += _load_external(tensor, path, size)
    return model


def array_of(tensor: onnx.TensorProto) -> Array:
    require(tensor.data_type in NUMBER_TYPES, "It holds text, or numbers of a type that Layerloom lacks.")
    require(tensor.data_location != onnx.TensorProto.EXTERNAL, "Its numbers are in another file.")
    require_fit(min(tensor.dims, default=0) >= 0)
    return numpy_helper.to_array(tensor)


def subgraphs(node: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    for attribute in node.attribute:
        yield from [attribute.g] if attribute.HasField("g") else attribute.graphs


def text(name: str | bytes) -> str:
    """A name that is not UTF-8 arrives as bytes."""
    return name.decode(errors="replace") if isinstance(name, bytes) else name


def _tensors(model: onnx.ModelProto) -> Iterator[onnx.TensorProto]:
    yield from _tensors_in(model.graph)
    for function in model.functions:
        yield from _tensors_of(function.node)


def _tensors_in(graph: onnx.GraphProto) -> Iterator[onnx.TensorProto]:
    yield from graph.initializer
    yield from (part for sparse in graph.sparse_initializer for part in (sparse.values, sparse.indices))
    yield from _tensors_of(graph.node)


def _tensors_of(nodes: Iterable[onnx.NodeProto]) -> Iterator[onnx.TensorProto]:
    for node in nodes:
        for attribute in node.attribute:
            yield from (
                attribute.t,
                *attribute.tensors,
                attribute.sparse_tensor.values,
                attribute.sparse_tensor.indices,
            )
        for graph in subgraphs(node):
            yield from _tensors_in(graph)


def _load_external(tensor: onnx.TensorProto, path: Path, loaded: int) -> int:
    """A model from a stranger could name any file of the user's, and pass it on inside the project's weights."""
    entries = {text(entry.key): text(entry.value) for entry in tensor.external_data}
    location = entries.get("location", "")
    said = f"{path}: the weights “{text(tensor.name)}” are in “{location}”"
    try:
        folder = Path(os.path.realpath(path.parent))
        source = Path(os.path.realpath(folder / location))
        if Path(location).is_absolute() or not source.is_relative_to(folder):
            raise FileError(f"{said}, which is outside the model's own folder. No file outside it is read.")
        if not source.is_file():
            raise FileError(f"{said}, which is missing. Put it beside the model.")
        offset, size = int(entries.get("offset", 0)), source.stat().st_size
        length = int(entries.get("length", size - offset))
        if min(offset, length) < 0 or offset + length > size:
            raise FileError(f"{said}, which is cut short or belongs to another model.")
        _require_room(loaded + length, path)
        with source.open("rb") as file:
            file.seek(offset)
            tensor.raw_data = file.read(length)
    except ValueError:
        raise FileError(f"{path}: it is damaged where it says where the weights “{text(tensor.name)}” are.") from None
    except OSError as error:
        raise FileError(f"{said}, which can't be read: {error.strerror or error}.") from None
    tensor.data_location = onnx.TensorProto.DEFAULT
    del tensor.external_data[:]
    return length


def _require_room(size: int, path: Path) -> None:
    if _COPIES * size > installed_bytes():
        raise FileError(
            f"{path}: importing it needs over {_COPIES * size / 1e9:,.1f} GB of memory, "
            f"and this computer has {installed_bytes() / 1e9:,.1f} GB."
        )
