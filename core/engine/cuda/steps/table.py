"""Which function records each kind of operation."""

from collections.abc import Callable, Iterable
from typing import Any

from layerloom.core.engine.cuda.steps import channels, detection, elementwise, products, recurrence, rows, windows
from layerloom.core.engine.cuda.tape import Tape
from layerloom.core.program.operations.base import Operation
from layerloom.core.program.operations.copies import Copy, Reshaping
from layerloom.core.program.operations.detection import Constant, Propose
from layerloom.core.program.operations.elementwise import Apply, Drop, Rescale, Sum, Times
from layerloom.core.program.operations.normalising import BatchNormalise, Normalise
from layerloom.core.program.operations.pooling import AveragePool, MaxPool, Spread, Unpool
from layerloom.core.program.operations.products import Convolve, PairProduct, Product
from layerloom.core.program.operations.recurrence import Recur
from layerloom.core.program.operations.softmax import SoftmaxOver

_RECORDERS: dict[type, Callable[[Tape, Any], None]] = {
    Product: products.record_dense,
    Convolve: products.record_convolution,
    PairProduct: products.record_pair_product,
    MaxPool: windows.record_max_pool,
    AveragePool: windows.record_average_pool,
    Spread: windows.record_spread,
    Unpool: windows.record_unpool,
    Reshaping: windows.record_reshaping,
    Copy: windows.record_copy,
    Recur: recurrence.record_recurrence,
    Normalise: rows.record_normalise,
    SoftmaxOver: rows.record_softmax,
    BatchNormalise: channels.record_batch_norm,
    Rescale: channels.record_rescale,
    Times: elementwise.record_times,
    Apply: elementwise.record_function,
    Sum: elementwise.record_sum,
    Drop: elementwise.record_dropout,
    Constant: detection.record_constant,
    Propose: detection.record_proposals,
}


def record_operations(tape: Tape, operations: Iterable[Operation]) -> None:
    for operation in operations:
        if operation not in tape.absorbed:
            next(_RECORDERS[kind] for kind in type(operation).__mro__ if kind in _RECORDERS)(tape, operation)
