"""What follows a product and is done with it: the bias, a ReLU and a max pool."""

from dataclasses import dataclass

import numpy as np

from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cpu.instructions import GradientOf
from layerloom.core.engine.cpu.kernels.product import settle_gradient
from layerloom.core.engine.cpu.native.tile import RECTIFY, STORE
from layerloom.core.engine.cpu.parameters import Packing
from layerloom.core.engine.cpu.steps.pooling import FromWinners, pool_maxima
from layerloom.core.engine.cpu.tape import Tape, Tensor
from layerloom.core.program.operations.elementwise import Apply
from layerloom.core.program.operations.pooling import MaxPool
from layerloom.core.program.values import Value, Weight


@dataclass(frozen=True)
class Finish:
    """`axis` is the result's axis that the product makes."""

    result: Value
    axis: int
    bias: Weight | None
    rectified: bool
    pool: MaxPool | None

    @property
    def mode(self) -> int:
        return RECTIFY if self.rectified else STORE

    def record(self, tape: Tape, y: Tensor, from_winners: FromWinners | None = None) -> None:
        """Call this last. A max pool passes each gradient to one place, so the ReLU's mask and the bias's gradient
        can be taken from its small output, and the product's large one need not be kept."""
        result = tape.tensors[self.result] = pool_maxima(tape, self.pool, y, from_winners) if self.pool else y
        bias = self.bias if self.bias and self.bias.trainable else None

        @tape.backward(result)
        def _(dy: Buffer) -> None:
            if self.rectified or bias:
                tape.call(
                    settle_gradient,
                    dy=dy,
                    y=result.buffer if self.rectified else dy,
                    bias=GradientOf(bias) if bias else dy,
                    size=dy.size,
                    pitch=tape.pitch(self.result.shape[self.axis]),
                    rectified=self.rectified,
                    biased=bias is not None,
                )


def plan_finish(tape: Tape, y: Value, axis: int, bias: Weight | None) -> Finish:
    if bias:
        declare_row(tape, bias)
    relu = absorb_relu(tape, y)
    pool = tape.absorb(relu.y if relu else y, MaxPool, lambda pool: len(pool.outputs) == 1) if axis == 0 else None
    # A ReLU and a max pool give the same in either order.
    late_relu = absorb_relu(tape, pool.y) if pool and not relu else None
    last = late_relu or pool or relu
    return Finish(last.y if last else y, axis, bias, bool(relu or late_relu), pool)


def declare_row(tape: Tape, weight: Weight) -> None:
    """Packs a weight as it is, padded to whole vectors."""
    places = np.arange(weight.size).reshape(weight.shape)
    tape.parameters.declare(weight, lambda: Packing(places, tape.pitch(weight.size)))


def absorb_relu(tape: Tape, value: Value) -> Apply | None:
    return tape.absorb(value, Apply, lambda operation: operation.function == "relu")
