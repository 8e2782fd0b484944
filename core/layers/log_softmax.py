"""The logarithm of a softmax."""

import math
from dataclasses import dataclass

from layerloom.core.layers.activations import Activation
from layerloom.core.layers.axes import Axis, axis_of
from layerloom.core.program.builder import Builder
from layerloom.core.program.values import Value
from layerloom.core.program.window import Window


@dataclass(frozen=True)
class LogSoftmax(Activation):
    """Turns scores into the logarithms of their probabilities."""

    kind = "log-softmax"
    title = "Log softmax"
    reach = (-math.inf, 0.0)
    when_to_use = "Use it to match a published model that ends in one. An Output with cross-entropy needs none."
    formula = "y[i] = x[i] − ln Σ exp(x[j]), over all j along the axis"

    axis: Axis = 0

    def bend(self, program: Builder, x: Value) -> Value:
        axis = axis_of(x, self.axis)
        length = x.shape[axis]
        rows = program.reshape(x, (math.prod(x.shape[:axis]), length, math.prod(x.shape[axis + 1 :])))
        window = Window((length, 1), (length, 1), (0, 0), (0, 0), (1, 1))
        # Only the largest probability's logarithm is taken, since it can't round to 0. ln p = asinh((p − 1/p) / 2).
        best = program.max_pool(program.softmax(rows, 1), window)
        halves = program.add(program.apply("line", best, 0.5, 0.0), program.apply("power", best, -1.0, -0.5))
        lowered = program.apply("line", program.max_pool(rows, window), -1.0, 0.0)
        shift = program.repeat(program.add(lowered, program.apply("asinh", halves)), (1, length, 1))
        return program.reshape(program.add(rows, shift), x.shape)
