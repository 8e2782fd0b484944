"""Recurrent cells, as PyTorch defines them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.program.functions import sigmoid
from layerloom.core.program.operations.base import Operation, Twin, TwinRun
from layerloom.core.program.values import Weight

Cell: TypeAlias = Literal["rnn", "lstm", "gru"]
GATES: dict[Cell, int] = {"rnn": 1, "lstm": 4, "gru": 3}

# A step takes the input's and the state's shares of the gates, the state h and the memory c. It gives the next h and
# c, and a function from their gradients to those of the four that it took.
_Back: TypeAlias = Callable[[Array, Array], tuple[Array, Array, Array, Array]]


def _rnn_step(outer: Array, inner: Array, h: Array, c: Array) -> tuple[Array, Array, _Back]:
    new = np.tanh(outer + inner)

    def back(dh: Array, dc: Array) -> tuple[Array, Array, Array, Array]:
        return dh * (1 - new**2), dh * (1 - new**2), np.zeros_like(h), dc

    return new[0], c, back


def _lstm_step(outer: Array, inner: Array, h: Array, c: Array) -> tuple[Array, Array, _Back]:
    (enter, forget, _, leave), offer = sigmoid(outer + inner), np.tanh(outer[2] + inner[2])
    memory = forget * c + enter * offer

    def back(dh: Array, dc: Array) -> tuple[Array, Array, Array, Array]:
        dc = dc + dh * leave * (1 - np.tanh(memory) ** 2)
        at_gates = np.stack([dc * offer, dc * c, dc * enter, dh * np.tanh(memory)])
        slopes = np.stack([enter * (1 - enter), forget * (1 - forget), 1 - offer**2, leave * (1 - leave)])
        return at_gates * slopes, at_gates * slopes, np.zeros_like(h), dc * forget

    return leave * np.tanh(memory), memory, back


def _gru_step(outer: Array, inner: Array, h: Array, c: Array) -> tuple[Array, Array, _Back]:
    reset, keep = sigmoid(outer[:2] + inner[:2])
    offer = np.tanh(outer[2] + reset * inner[2])

    def back(dh: Array, dc: Array) -> tuple[Array, Array, Array, Array]:
        at_offer = dh * (1 - keep) * (1 - offer**2)
        shared = [at_offer * inner[2] * reset * (1 - reset), dh * (h - offer) * keep * (1 - keep)]
        return np.stack([*shared, at_offer]), np.stack([*shared, at_offer * reset]), dh * keep, dc

    return (1 - keep) * offer + keep * h, c, back


_STEPS = {"rnn": _rnn_step, "lstm": _lstm_step, "gru": _gru_step}


@dataclass(frozen=True, eq=False)
class Recur(Operation):
    """From the inputs' share of the gates, [step, gate, unit], to the state after each step. The state starts at 0."""

    cell: Cell
    weight: Weight
    bias: Weight | None

    @property
    def multiply_adds(self) -> int:
        return self.x.shape[0] * self.weight.size

    def twin(self, run: TwinRun, *inputs: Array) -> Twin:
        (x,) = inputs
        samples, steps, gates, units = x.shape
        weight = run.weights[self.weight].reshape(gates, units, units)
        bias = run.weights[self.bias].reshape(gates, 1, units) if self.bias else 0
        states, memory, backs = [np.zeros((samples, units), x.dtype)], np.zeros((samples, units), x.dtype), []
        for step in range(steps):
            inner = states[-1] @ weight.swapaxes(1, 2) + bias
            state, memory, back = _STEPS[self.cell](x[:, step].swapaxes(0, 1), inner, states[-1], memory)
            states.append(state)
            backs.append(back)

        def pullback(dy: Array) -> tuple[Array]:
            dx, (dh, dc) = np.empty_like(x), np.zeros((2, samples, units))
            for step in reversed(range(steps)):
                at_outer, at_inner, dh, dc = backs[step](dh + dy[:, step], dc)
                dx[:, step] = at_outer.swapaxes(0, 1)
                dh = dh + (at_inner @ weight).sum(0)
                run.add_gradient(self.weight, at_inner.swapaxes(1, 2) @ states[step])
                if self.bias:
                    run.add_gradient(self.bias, at_inner.sum(1))
            return (dx,)

        return (np.stack(states[1:], 1),), pullback
