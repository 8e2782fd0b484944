"""Groups a program's operations into stages, each of which one kernel can do in one pass."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from layerloom.core.arrays import Array, Weights
from layerloom.core.program.operations.base import Operation
from layerloom.core.program.operations.copies import Reshaping, Slicing
from layerloom.core.program.operations.elementwise import Apply, Drop, Rescale, Sum, Times
from layerloom.core.program.operations.normalising import BatchNormalise
from layerloom.core.program.operations.pooling import MaxPool, Pool
from layerloom.core.program.operations.products import Convolve, PairProduct, Product
from layerloom.core.program.operations.recurrence import Recur
from layerloom.core.program.values import Value, Weight

CLIPS = ("relu", "clamp")
_ACTIVATED = (Product, Convolve, PairProduct, Sum, Times, Rescale, BatchNormalise)


@dataclass(eq=False)
class Stage:
    """`main`, then the `scalings`, the `activation` and the `pool`. `operations` holds all that it stands for.

    A recurrent stage may have the `product` that feeds its gates, and its result may be its last state alone.
    `input_gain` is preprocessing that has been folded into its weights.
    """

    main: Operation
    operations: list[Operation]
    scalings: list[Operation] = field(default_factory=list)
    activation: Apply | None = None
    pool: Pool | None = None
    product: Product | None = None
    input_gain: float = 1.0

    @property
    def inputs(self) -> tuple[Value, ...]:
        return self.operations[0].inputs

    @property
    def y(self) -> Value:
        return self.operations[-1].y

    @property
    def layers(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(operation.layer for operation in self.operations))

    @property
    def scales(self) -> bool:
        return any(not isinstance(each, Rescale) or each.weight for each in self.scalings)

    @property
    def shifts(self) -> bool:
        own = isinstance(self.main, Product | Convolve) and self.main.bias is not None
        return own or any(not isinstance(each, Rescale) or each.bias for each in self.scalings)

    def folded(self, weights: Weights, channels: int) -> tuple[Array, Array]:
        """A row of weights and a bias for each output channel, with all the scalings in them, in float64."""
        rows: Array = np.ones((channels, 1))
        bias: Array = np.zeros(channels)
        if isinstance(main := self.main, Product | Convolve):
            rows = main.weight.masked(array_of(main.weight, weights)) * self.input_gain
            if isinstance(main, Convolve) and main.transposed:
                rows = rows.reshape(main.groups, -1, *rows.shape[1:]).swapaxes(1, 2)
            rows, bias = rows.reshape(channels, -1), bias + array_of(main.bias, weights)
        for operation in self.scalings:
            gain, offset = _gain_and_offset(operation, weights)
            rows, bias = rows * gain.reshape(-1, 1), bias * gain.ravel() + offset.ravel()
        return rows, bias


def array_of(weight: Weight | None, weights: Weights, otherwise: float = 0.0) -> Array:
    return np.asarray(weights[weight.layer][weight.name] if weight else otherwise, np.float64)


def is_alias(operation: Operation) -> bool:
    return isinstance(operation, Reshaping | Drop)


def channel_axis(operation: Operation) -> int | None:
    """The axis along which its result's channels lie. None if every number is a channel of its own."""
    if isinstance(operation, Rescale):
        return operation.axis
    return len(operation.y.shape) - 1 if isinstance(operation, Product) else 0


def fuse(operations: Sequence[Operation], results: Sequence[Value], *, int8: bool = False) -> list[Stage]:
    """`results` are the values that must exist in the end."""
    uses = Counter([*results, *(value for operation in operations for value in operation.inputs)])
    readers = {operation.x: operation for operation in operations if operation.inputs and uses[operation.x] == 1}
    stages, taken = [], set[Operation]()
    for operation in operations:
        if operation in taken:
            continue
        stage = Stage(operation, [operation], [operation] if isinstance(operation, Rescale | BatchNormalise) else [])
        _take_recurrence(stage, readers)
        while (following := readers.get(stage.y)) and _take(stage, following, int8):
            stage.operations.append(following)
        taken.update(stage.operations)
        stages.append(stage)
    return stages


def _take_recurrence(stage: Stage, readers: dict[Value, Operation]) -> None:
    """Taking one step's gates at a time saves holding those of the whole sequence."""
    if not isinstance(product := stage.main, Product) or len(product.y.shape) != 2:
        return
    reshaping = readers.get(product.y)
    recur = readers.get(reshaping.y) if isinstance(reshaping, Reshaping) else None
    if reshaping and isinstance(recur, Recur) and recur.x.shape[0] == product.y.shape[0]:
        stage.main, stage.product = recur, product
        stage.operations += [reshaping, recur]


def _take(stage: Stage, following: Operation, int8: bool) -> bool:
    """Whether the stage can do the following operation too. If so, it notes what that is."""
    main = stage.main
    if isinstance(main, Recur):
        last = isinstance(following, Slicing) and (following.axis, following.start) == (0, main.y.shape[0] - 1)
        return last and stage.y is main.y
    if not isinstance(main, _ACTIVATED):
        return False
    if is_alias(following):
        return following.y.shape == following.x.shape
    is_line = isinstance(following, Apply) and following.function == "line"
    if is_line or isinstance(following, Rescale | BatchNormalise):
        linear = isinstance(main, Product | Convolve | Rescale | BatchNormalise) and not (
            stage.activation or stage.pool
        )
        if linear and (is_line or channel_axis(following) == channel_axis(main)):
            stage.scalings.append(following)
            return True
    if isinstance(following, Apply) and not stage.activation:
        clips = following.function in CLIPS
        # A clip gives the same before a max pool as after it.
        if (clips or not int8) and (not stage.pool or (clips and isinstance(stage.pool, MaxPool))):
            stage.activation = following
            return True
    may_pool = isinstance(main, Convolve) and not (main.transposed or stage.pool) and len(following.outputs) == 1
    if may_pool and isinstance(following, Pool) and (isinstance(following, MaxPool) or not int8):
        stage.pool = following
        return True
    return False


def _gain_and_offset(operation: Operation, weights: Weights) -> tuple[Array, Array]:
    if isinstance(operation, Apply):
        return np.asarray(operation.a), np.asarray(operation.b)
    assert isinstance(operation, Rescale | BatchNormalise)
    gain, offset = array_of(operation.weight, weights, 1.0), array_of(operation.bias, weights)
    if isinstance(operation, Rescale):
        return gain, offset
    gain = gain / np.sqrt(array_of(operation.variance, weights) + operation.epsilon)
    return gain, offset - gain * array_of(operation.mean, weights)
