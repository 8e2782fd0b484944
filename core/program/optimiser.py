"""The rules that turn gradients into changes of the weights. Each is PyTorch's rule of that name."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from layerloom.core.arrays import Array

OptimiserName: TypeAlias = Literal["sgd", "momentum", "adam"]

COEFFICIENTS = 5


@dataclass(frozen=True)
class Optimiser:
    """`momentum` is the decay of a weight's first running mean, and `memory` that of its second."""

    rule: OptimiserName = "adam"
    momentum: float = 0.9
    memory: float = 0.999
    epsilon: float = 1e-8

    def coefficients(self, steps: Array, rates: Array) -> Array:
        """For each step, counted from 0: the rate and the second mean's correction, both unbiased, then the fields."""
        correction = np.ones(len(steps))
        if self.rule == "adam":
            rates = rates / (1 - self.momentum ** (steps + 1))
            correction = 1 / np.sqrt(1 - self.memory ** (steps + 1))
        return np.column_stack(np.broadcast_arrays(rates, correction, self.momentum, self.memory, self.epsilon))

    def twin(self, weight: Array, gradient: Array, state: Array, step: int, rate: float) -> Array:
        """One step in plain NumPy. `state` holds the two running means, and is changed in place."""
        first, second = state
        if self.rule == "sgd":
            change = gradient
        elif self.rule == "momentum":
            change = first[:] = self.momentum * first + gradient
        else:
            first[:] = self.momentum * first + (1 - self.momentum) * gradient
            second[:] = self.memory * second + (1 - self.memory) * gradient**2
            spread = np.sqrt(second / (1 - self.memory ** (step + 1)))
            change = first / (1 - self.momentum ** (step + 1)) / (spread + self.epsilon)
        return np.asarray(weight - rate * change)
