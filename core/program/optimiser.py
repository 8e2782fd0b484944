"""The rules that turn gradients into changes of the weights. Each is PyTorch's rule of that name."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from layerloom.core.arrays import Array

OptimiserName: TypeAlias = Literal["sgd", "momentum", "nesterov", "adagrad", "rmsprop", "adam", "adamw", "adamax"]

# Kernels know each by its place here.
RULES = ("sgd", "momentum", "nesterov", "adagrad", "rmsprop", "adamax", "adam", "adamw")
SGD, MOMENTUM, NESTEROV, ADAGRAD, RMSPROP, ADAMAX, ADAM, ADAMW = range(len(RULES))

COEFFICIENTS = 9
CLIP_EPSILON = 1e-6


@dataclass(frozen=True)
class Optimiser:
    """`decay` and `l1_decay` pull every trainable number towards 0. Before that, if `clip` is not 0, the whole
    gradient is scaled down to that length."""

    rule: OptimiserName = "adam"
    momentum: float = 0.9
    decay: float = 0.0
    l1_decay: float = 0.0
    clip: float = 0.0

    @property
    def memory(self) -> float:
        """How slowly the second running mean forgets."""
        return 0.99 if self.rule == "rmsprop" else 0.999

    @property
    def epsilon(self) -> float:
        return 1e-10 if self.rule == "adagrad" else 1e-8

    def coefficients(self, steps: Array, rates: Array) -> Array:
        """A row for each step, counted from 0, with Adam's corrections folded in. Engines read it by place."""
        decay, shrink = (0.0, 1 - rates * self.decay) if self.rule == "adamw" else (self.decay, 1.0)
        if self.rule in ("adam", "adamw", "adamax"):
            rates = rates / (1 - self.momentum ** (steps + 1))
        correction = 1 / np.sqrt(1 - self.memory ** (steps + 1))
        row = rates, correction, self.momentum, self.memory, self.epsilon, decay, shrink, self.l1_decay, self.clip
        return np.column_stack(np.broadcast_arrays(*row))

    def clip_factor(self, length: float) -> float:
        return min(1.0, self.clip / (length + CLIP_EPSILON)) if self.clip else 1.0

    def twin(self, weight: Array, gradient: Array, state: Array, step: int, rate: float) -> Array:
        """One step in plain NumPy, on a clipped gradient. `state` holds the two running means, and is changed."""
        (first, second), momentum, memory = state, self.momentum, self.memory
        gradient = gradient + self.l1_decay * np.sign(weight)
        if self.rule == "adamw":
            weight = weight * (1 - rate * self.decay)
        else:
            gradient = gradient + self.decay * weight
        if self.rule == "sgd":
            change = gradient
        elif self.rule in ("momentum", "nesterov"):
            first[:] = momentum * first + gradient
            change = first if self.rule == "momentum" else gradient + momentum * first
        elif self.rule in ("adagrad", "rmsprop"):
            second[:] = second + gradient**2 if self.rule == "adagrad" else memory * second + (1 - memory) * gradient**2
            change = gradient / (np.sqrt(second) + self.epsilon)
        else:
            first[:] = momentum * first + (1 - momentum) * gradient
            if self.rule == "adamax":
                spread = second[:] = np.maximum(memory * second, abs(gradient) + self.epsilon)
            else:
                second[:] = memory * second + (1 - memory) * gradient**2
                spread = np.sqrt(second / (1 - memory ** (step + 1))) + self.epsilon
            change = first / (1 - momentum ** (step + 1)) / spread
        return np.asarray(weight - rate * change)
