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
    """A last softmax or sigmoid is done in floats. Returns what is before, those, and the values where they meet."""
    uses = Counter([*results, *(value for operation in operations for value in operation.inputs)])
    producers = {operation.y: operation for operation in operations}
    tail, exits = set(), []
    for value in results:
        while uses[value] == 1 and (last := producers.get(value)) and _squashes(last):
            tail.add(last)
            value = last.x
        exits.append(value)
    return [each for each in operations if each not in tail], [each for each in operations if each in tail], exits


def _squashes(operation: Operation) -> bool:
    if isinstance(operation, Apply):
        return operation.function not in CLIPS
    return is_alias(operation) or isinstance(operation, SoftmaxOver)


def _not_in_c(operation: Operation) -> str | None:
    if type(operation) not in _IN_FLOATS or (isinstance(operation, Apply) and operation.function not in CURVES):
        return _NO_C_FORM
    if isinstance(operation, Convolve | Pool | Spread | Unpool) and len(operation.window.size) not in (1, 2):
        return "slides over more than two axes, which the C kernels can't."
    sizes = [each.size for each in operation.inputs + operation.outputs] + [each.size for each in operation.weights]
    return "holds more numbers than a 32-bit index can count." if max(sizes) > _MOST_NUMBERS else None


def _not_in_int8(operation: Operation) -> str | None:
    if isinstance(operation, SoftmaxOver):
        return "has no int8 form, but for a softmax that ends the network."
    if len(operation.outputs) > 1:
        return "has no int8 form while it gives its places."
    if isinstance(operation, AveragePool) and operation.window.taps > _MOST_AVERAGED:
        return "adds up more numbers than int32 has room for."
    transposed = isinstance(operation, Convolve) and operation.transposed
    return "has no int8 form." if transposed or type(operation) not in _IN_INT8 else None
