"""What C, or C in int8, can't express."""

from collections import Counter
from collections.abc import Sequence

from layerloom.core.formats.c_out.geometry import MOVES
from layerloom.core.formats.c_out.library import CURVES
from layerloom.core.formats.c_out.stages import CLIPS, is_alias
from layerloom.core.formats.exporting.job import Obstacle
from layerloom.core.graph.analysis import Analysis
from layerloom.core.program.objective import Objective
from layerloom.core.program.operations.base import Operation
from layerloom.core.program.operations.copies import Reshaping
from layerloom.core.program.operations.detection import Constant
from layerloom.core.program.operations.elementwise import Apply, Drop, Rescale, Sum, Times
from layerloom.core.program.operations.normalising import BatchNormalise, Normalise
from layerloom.core.program.operations.pooling import AveragePool, MaxPool, Pool, Spread, Unpool
from layerloom.core.program.operations.products import Convolve, PairProduct, Product
from layerloom.core.program.operations.recurrence import Recur
from layerloom.core.program.operations.softmax import SoftmaxOver
from layerloom.core.program.values import Value

_IN_INT8 = {*MOVES, Reshaping, Drop, Apply, Rescale, BatchNormalise, Sum, MaxPool, AveragePool, Product, Convolve}
_IN_FLOATS = _IN_INT8 | {Constant, Times, Normalise, Spread, Unpool, PairProduct, Recur, SoftmaxOver}
_NO_C_FORM = "has no C form: C is for classifiers and regressors."
_MOST_NUMBERS = 2**31 - 1
_MOST_AVERAGED = 2**23


def obstacles(analysis: Analysis, int8: bool) -> list[Obstacle]:
    """One for each layer at fault. The network must have no errors."""
    program = analysis.program()
    results = [objective.prediction for objective in program.objectives]
    operations = program.operations_for(results)
    reasons = {each.layer: reason for each in operations if (reason := _not_in_c(each))}
    reasons |= {each.layer: _NO_C_FORM for each in program.objectives if type(each) is not Objective}
    if int8:
        body, _, _ = split_off_tail(operations, results)
        reasons = {each.layer: reason for each in body if (reason := _not_in_int8(each))} | reasons
    nodes = [node for node in analysis.network if node.id in reasons]
    return [Obstacle(node.name, f"{node.layer.title} {reasons[node.id]}") for node in nodes]


def split_off_tail(
    operations: Sequence[Operation], results: Sequence[Value]
) -> tuple[list[Operation], list[Operation], list[Value]]:
    """The layers that squash the last scores work in floats. Returns what is before, those, and where they meet."""
    layers: dict[str, list[Operation]] = {}
    for operation in operations:
        layers.setdefault(operation.layer, []).append(operation)
    makers = {value: each.layer for each in operations for value in each.outputs}
    taken = {(each.layer, value) for each in operations for value in each.inputs if makers.get(value) != each.layer}
    readers = Counter(makers.get(value) for value in [*results, *(value for _, value in taken)])
    tail, exits = set(), []
    for value in results:
        while (layer := makers.get(value)) and readers[layer] == 1 and _squashes(layers[layer]):
            sources = {x for each in layers[layer] for x in each.inputs if makers.get(x) != layer}
            if len(sources) != 1:
                break
            tail.add(layer)
            (value,) = sources
        exits.append(value)
    body = [each for each in operations if each.layer not in tail]
    return body, [each for each in operations if each.layer in tail], exits


def _squashes(operations: Sequence[Operation]) -> bool:
    if any(isinstance(each, SoftmaxOver) for each in operations):
        return not any(each.weights or not each.inputs for each in operations)
    return all(is_alias(each) or (isinstance(each, Apply) and each.function not in CLIPS) for each in operations)


def _not_in_c(operation: Operation) -> str | None:
    if type(operation) not in _IN_FLOATS or (isinstance(operation, Apply) and operation.function not in CURVES):
        return _NO_C_FORM
    if isinstance(operation, Convolve | Pool | Spread | Unpool) and len(operation.window.size) not in (1, 2):
        return "slides over more than two axes, which the C kernels can't."
    sizes = [each.size for each in operation.inputs + operation.outputs] + [each.size for each in operation.weights]
    return "holds more numbers than a 32-bit index can count." if max(sizes) > _MOST_NUMBERS else None


def _not_in_int8(operation: Operation) -> str | None:
    if len(operation.outputs) > 1:
        return "has no int8 form while it gives its places."
    if isinstance(operation, AveragePool) and operation.window.taps > _MOST_AVERAGED:
        return "adds up more numbers than int32 has room for."
    transposed = isinstance(operation, Convolve) and operation.transposed
    return "has no int8 form." if transposed or type(operation) not in _IN_INT8 else None
