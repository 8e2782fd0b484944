"""Which function records each kind of operation."""

from collections.abc import Callable, Iterable
from typing import Any

from layerloom.core.engine.cpu.steps import convolution, copies, dense, elementwise, pooling, softmax
from layerloom.core.engine.cpu.tape import Tape
from layerloom.core.program.operations.base import Operation
from layerloom.core.program.operations.copies import Copy, View
from layerloom.core.program.operations.elementwise import Apply, Drop, Sum
from layerloom.core.program.operations.pooling import AveragePool, MaxPool
from layerloom.core.program.operations.products import Convolve, Product
from layerloom.core.program.operations.softmax import SoftmaxOver

_RECORDERS: dict[type, Callable[[Tape, Any], None]] = {
    Product: dense.record_product,
    Convolve: convolution.record_convolution,
    MaxPool: pooling.record_max_pool,
    AveragePool: pooling.record_average_pool,
    Apply: elementwise.record_function,
    Sum: elementwise.record_sum,
    Drop: elementwise.record_dropout,
    SoftmaxOver: softmax.record_softmax,
    View: copies.record_view,
    Copy: copies.record_copy,
}


def record_operations(tape: Tape, operations: Iterable[Operation]) -> None:
    for operation in operations:
        if operation not in tape.absorbed:
            tape.layer = operation.layer
            next(_RECORDERS[kind] for kind in type(operation).__mro__ if kind in _RECORDERS)(tape, operation)
