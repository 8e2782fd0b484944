"""Which function records each kind of operation."""

from collections.abc import Callable, Iterable
from typing import Any

from layerloom.core.engine.cpu.steps import (
    convolution,
    copies,
    dense,
    elementwise,
    normalising,
    pair_product,
    pooling,
    proposals,
    recurrence,
    softmax,
)
from layerloom.core.engine.cpu.tape import Tape
from layerloom.core.program.operations.base import Operation
from layerloom.core.program.operations.copies import Copy, View
from layerloom.core.program.operations.detection import Constant, Propose
from layerloom.core.program.operations.elementwise import Apply, Drop, Rescale, Sum, Times
from layerloom.core.program.operations.normalising import BatchNormalise, Normalise
from layerloom.core.program.operations.pooling import AveragePool, MaxPool, Spread, Unpool
from layerloom.core.program.operations.products import Convolve, PairProduct, Product
from layerloom.core.program.operations.recurrence import Recur
from layerloom.core.program.operations.softmax import SoftmaxOver

_RECORDERS: dict[type, Callable[[Tape, Any], None]] = {
    Product: dense.record_product,
    Convolve: convolution.record_convolution,
    MaxPool: pooling.record_max_pool,
    AveragePool: pooling.record_average_pool,
    Spread: pooling.record_spread,
    Unpool: pooling.record_unpool,
    PairProduct: pair_product.record_pair_product,
    Recur: recurrence.record_recurrence,
    Normalise: normalising.record_normalise,
    BatchNormalise: normalising.record_batch_norm,
    Rescale: normalising.record_rescale,
    Times: elementwise.record_times,
    Apply: elementwise.record_function,
    Sum: elementwise.record_sum,
    Drop: elementwise.record_dropout,
    SoftmaxOver: softmax.record_softmax,
    Constant: proposals.record_constant,
    Propose: proposals.record_proposals,
    View: copies.record_view,
    Copy: copies.record_copy,
}


def record_operations(tape: Tape, operations: Iterable[Operation]) -> None:
    for operation in operations:
        if operation not in tape.absorbed:
            tape.layer = operation.layer
            next(_RECORDERS[kind] for kind in type(operation).__mro__ if kind in _RECORDERS)(tape, operation)
