"""The parts of a parsed ONNX file: its arrays, its names and the graphs within its nodes."""

from collections.abc import Iterable, Iterator

import onnx
from onnx import numpy_helper

from layerloom.core.arrays import Array
from layerloom.core.formats.onnx_in.refusals import require, require_fit

_WHOLE = ("BOOL", "INT8", "INT16", "INT32", "INT64", "UINT8", "UINT16", "UINT32", "UINT64")
FLOATS = (onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16)
NUMBER_TYPES = (*FLOATS, onnx.TensorProto.DOUBLE, *(getattr(onnx.TensorProto, name) for name in _WHOLE))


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


def all_tensors(graph: onnx.GraphProto) -> Iterator[onnx.TensorProto]:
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
            yield from all_tensors(graph)
