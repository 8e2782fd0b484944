"""Reading a node's parts."""

import re
from collections.abc import Iterator
from typing import Any

import onnx

from layerloom.core.formats.onnx_in.protos import array_of, subgraphs, text

_LONGEST_PATH = 1000


def attributes_of(node: onnx.NodeProto) -> dict[str, Any]:
    return {each.name: _plain(onnx.helper.get_attribute_value(each)) for each in node.attribute}


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [*map(_plain, value)]
    return (
        array_of(value) if isinstance(value, onnx.TensorProto) else text(value) if isinstance(value, bytes) else value
    )


def operator_of(node: onnx.NodeProto) -> str:
    return text(node.op_type) if node.domain in ("", "ai.onnx") else f"{text(node.domain)}.{text(node.op_type)}"


def label_of(node: onnx.NodeProto) -> str:
    """Many nodes have no name, and viewers then show what they make."""
    return text(node.name or next(filter(None, node.output), ""))


def scope_of(node: onnx.NodeProto) -> str:
    """The PyTorch module that the node was part of, such as “layer1.0.conv1”. Each exporter has its way to say."""
    for entry in node.metadata_props:
        if entry.key == "pkg.torch.onnx.name_scopes":
            # A convolution with a batch normalisation folded in has that one's scope, but its own weights' name.
            if node.op_type in ("Conv", "ConvTranspose") and len(node.input) > 1:
                module, _, kind = text(node.input[1]).rpartition(".")
                if kind == "weight":
                    return module
            scopes = re.findall(r"'([^']*)'", text(entry.value))
            return scopes[-2] if len(scopes) > 1 else ""
    name = text(node.name)[:_LONGEST_PATH]
    parts: list[str] = []
    for part in name.split("/")[1:-1] if name.startswith("/") else ():
        # A module in a sequence repeats the sequence's name: /layer1/layer1.0/conv1.
        repeated = part.rpartition(".")[0].split(".")
        parts = (parts[: -len(repeated)] if parts[-len(repeated) :] == repeated else parts) + part.split(".")
    return ".".join(parts)


def needed_nodes(graph: onnx.GraphProto) -> list[tuple[onnx.NodeProto, list[bool]]]:
    """Those that an output depends on, in order, each with which of its outputs are read."""
    read, needed = {each.name for each in graph.output}, []
    for node in reversed(graph.node):
        wanted = [bool(name) and name in read for name in node.output]
        if any(wanted):
            needed.append((node, wanted))
            read.update(names_read(node))
    return needed[::-1]


def names_read(node: onnx.NodeProto) -> Iterator[str]:
    """Its inputs, and what its branches or its body take from around it."""
    yield from node.input
    for graph in subgraphs(node):
        yield from (each.name for each in graph.output)
        yield from (name for inner in graph.node for name in names_read(inner))
