"""How large a model would be with its functions written out, counted before anything is done for each node."""

from typing import NamedTuple

import onnx

from layerloom.core.formats.errors import FileError
from layerloom.core.formats.onnx_in.protos import subgraphs
from layerloom.core.wording import size_in_words

_MOST_NODES = 200_000
_MOST_NAMES = 1_000_000  # of values: each node's inputs and outputs, and each graph's, with its weights
_MOST_ADDED_BYTES = 1_500_000_000
_DEEPEST = 40


class _Extent(NamedTuple):
    """`blanks` is how often the caller's attributes are copied in."""

    nodes: int = 0
    names: int = 0
    size: int = 0
    blanks: int = 0

    def plus(self, other: "_Extent", times: int = 1) -> "_Extent":
        return _Extent(*(ours + times * theirs for ours, theirs in zip(self, other, strict=True)))


def require_modest_extent(model: onnx.ModelProto, place: str) -> int:
    """Functions that call each other twice over can stand for any number of nodes, or of copies of an attribute.

    Returns about how many bytes its nodes would take, or 0 if it has no functions.
    """
    functions = {(each.domain, each.name, each.overload): each for each in model.functions}
    most_bytes = model.ByteSize() + _MOST_ADDED_BYTES
    known: dict[tuple[str, str, str], tuple[_Extent, _Extent]] = {}

    def checked(extent: _Extent) -> _Extent:
        if extent.nodes > _MOST_NODES or extent.names > _MOST_NAMES:
            raise FileError(
                f"{place}: it has over {_MOST_NODES:,} nodes or {_MOST_NAMES:,} links between them, "
                "far more than can be drawn as layers."
            )
        if extent.size > most_bytes:
            raise FileError(
                f"{place}: its functions would add over {size_in_words(_MOST_ADDED_BYTES)}, which is the limit."
            )
        return extent

    def of_body(body: onnx.GraphProto | onnx.FunctionProto, depth: int) -> _Extent:
        if depth > _DEEPEST:
            raise FileError(f"{place}: it is damaged: its functions call themselves, or are nested without end.")
        weights = len(body.initializer) + len(body.sparse_initializer) if isinstance(body, onnx.GraphProto) else 0
        total = _Extent(names=len(body.input) + len(body.output) + weights)
        checked(total.plus(_Extent(len(body.node))))
        for node in body.node:
            total = checked(total.plus(of_node(node, depth)))
        return total

    def of_attributes(node: onnx.NodeProto, depth: int) -> _Extent:
        total = _Extent(blanks=sum(bool(each.ref_attr_name) for each in node.attribute))
        for graph in subgraphs(node):
            total = total.plus(of_body(graph, depth + 1))
        # The node's own bytes hold its subgraphs', and only a function's are ever copied.
        return total._replace(size=max(total.size, node.ByteSize())) if functions else total

    def of_node(node: onnx.NodeProto, depth: int) -> _Extent:
        own, key = _Extent(1, len(node.input) + len(node.output)), (node.domain, node.op_type, node.overload)
        given = of_attributes(node, depth) if node.attribute else _Extent()
        if key not in functions:
            return own.plus(given)
        if key not in known:
            defaults = onnx.NodeProto(attribute=functions[key].attribute_proto)
            known[key] = of_body(functions[key], depth + 1), of_attributes(defaults, depth + 1)
        body, unless_given = known[key]
        return own.plus(body._replace(blanks=0)).plus(given.plus(unless_given), body.blanks)

    return of_body(model.graph, 0).size
