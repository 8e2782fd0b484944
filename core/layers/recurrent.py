"""Layers that read a sequence step by step."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from layerloom.core.layers.axes import require_sequence
from layerloom.core.layers.weighted import Weighted
from layerloom.core.program.builder import Builder
from layerloom.core.program.operations.recurrence import GATES, Cell
from layerloom.core.program.values import Value, Weight
from layerloom.core.settings import Setting


@dataclass(frozen=True)
class Recurrent(Weighted):
    family = "Sequence"
    keywords = "recurrent time series"
    cell: ClassVar[Cell]

    units: Annotated[
        int,
        Setting("How many values it remembers and gives out.", minimum=1, maximum=16_384, tip="32 to 128 is usual."),
    ] = 32
    output: Annotated[
        Literal["last-step", "sequence"],
        Setting(
            "Give the state after the last step, or after every step.",
            tip="Choose “sequence” when another sequence layer follows.",
        ),
    ] = "last-step"
    bias: Annotated[
        bool,
        Setting("Add a learned offset to each gate.", tip="Leave it on, unless you are matching published weights."),
    ] = True
    backwards: Annotated[
        bool,
        Setting(
            "Read the steps from the last to the first. A sequence still comes out in the input's order.",
            tip="Join one that reads each way with a Concat, for a bidirectional layer.",
        ),
    ] = False

    @property
    def summary(self) -> str:
        return f"{self.units} units" if self.units > 1 else "1 unit"

    def lower(self, program: Builder, *inputs: Value) -> Value:
        (x,) = inputs
        require_sequence(x)
        steps, features = x.shape
        x = _reversed(program, x) if self.backwards else x
        gates = program.product(x, *self._gate_weights(program, "ih", features))
        states = program.recur(self.cell, gates, *self._gate_weights(program, "hh", self.units))
        if self.output == "last-step":
            return program.flatten(program.slice(states, 0, steps - 1, 1))
        return _reversed(program, states) if self.backwards else states

    def _gate_weights(self, program: Builder, side: str, features: int) -> tuple[Weight, Weight | None]:
        rows, names = GATES[self.cell] * self.units, (f"weight_{side}_l0", f"bias_{side}_l0")
        return self.make_weights(
            program, (rows, features), (rows,) if self.bias else None, names, (features, self.units)
        )


def _reversed(program: Builder, x: Value) -> Value:
    """Swaps halves, then their halves, and so on: a few copies, where one for each step would be hundreds."""
    steps, features = x.shape
    levels = (steps - 1).bit_length()
    spare = (1 << levels) - steps
    y = program.pad(x, [(spare, 0), (0, 0)]) if spare else x
    for level in range(levels):
        y = program.reshape(y, (1 << level, 2, y.size >> level + 1))
        y = program.concat([program.slice(y, 1, 1, 1), program.slice(y, 1, 0, 1)], 1)
    y = program.reshape(y, (1 << levels, features))
    return program.slice(y, 0, 0, steps) if spare else y


@dataclass(frozen=True)
class LSTM(Recurrent):
    """Reads steps×features in order, with gates that learn what to remember over many steps."""

    kind = cell = "lstm"
    title = "LSTM"
    when_to_use = "Use it when the order of steps matters, and what happened long ago still counts."
    formula = (
        "i, f, o = sigmoid(W·x + U·h + b), each with its own W, U and b\n"
        "next c = f · c + i · tanh(W·x + U·h + b)\n"
        "next h = o · tanh(next c)"
    )


@dataclass(frozen=True)
class GRU(Recurrent):
    """Reads steps×features in order, with fewer gates than an LSTM and often as good a result."""

    kind = cell = "gru"
    title = "GRU"
    when_to_use = "Try it before an LSTM when data or memory is scarce: it has a quarter fewer weights."
    formula = (
        "r, z = sigmoid(W·x + U·h + b), each with its own W, U and b\n"
        "n = tanh(W·x + b₁ + r · (U·h + b₂))\n"
        "next h = (1 − z) · n + z · h"
    )


@dataclass(frozen=True)
class RNN(Recurrent):
    """Reads steps×features in order, mixing each step with its last state through tanh. It forgets quickly."""

    kind = cell = "rnn"
    title = "RNN"
    when_to_use = "Use it for short sequences, or to show why gates were invented."
    formula = "next h = tanh(W·x + U·h + b)"
