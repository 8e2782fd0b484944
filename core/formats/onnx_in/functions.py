"""Writing out a model's own functions in place, as PyTorch's exporters may leave a module or an operator as one."""

from collections.abc import Iterable

import onnx
import onnx.inliner

from layerloom.core.formats.errors import FileError
from layerloom.core.formats.onnx_in.reading import subgraphs

_MOST_BYTES = 1 << 30
_MOST_NODES = 200_000
_DEEPEST = 40


def inline_functions(model: onnx.ModelProto, place: str) -> None:
    """Functions that call each other twice over can stand for any number of nodes, so those are counted first."""
    bodies = {(each.domain, each.name, each.overload): each for each in model.functions}
    costs: dict[tuple[str, str, str], tuple[int, int]] = {}

    def cost(nodes: Iterable[onnx.NodeProto], depth: int) -> tuple[int, int]:
        if depth > _DEEPEST:
            raise FileError(f"{place}: it is damaged: its functions call themselves, or are nested without end.")
        parts = [(0, 0)]
        for node in nodes:
            key = node.domain, node.op_type, node.overload
            if key in bodies and key not in costs:
                costs[key] = cost(bodies[key].node, depth + 1)
            parts += [(1, node.ByteSize()), costs.get(key, (0, 0)), *(cost(g.node, depth + 1) for g in subgraphs(node))]
        return sum(count for count, _ in parts), sum(size for _, size in parts)

    count, size = cost(model.graph.node, 0)
    if count > _MOST_NODES or (bodies and size > _MOST_BYTES):
        raise FileError(f"{place}: it has {count:,} nodes, far more than can be drawn as layers.")
    if costs:
        try:
            model.CopyFrom(onnx.inliner.inline_local_functions(model))
        except (RuntimeError, ValueError, onnx.checker.ValidationError):
            raise FileError(f"{place}: it is damaged: its functions don't fit their calls.") from None
