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

    @property
    def summary(self) -> str:
        return f"{self.units} units"

    def lower(self, program: Builder, *inputs: Value) -> Value:
        (x,) = inputs
        require_sequence(x)
        steps, features = x.shape
        gates = program.product(x, *self._gate_weights(program, "ih", features))
        states = program.recur(self.cell, gates, *self._gate_weights(program, "hh", self.units))
        return states if self.output == "sequence" else program.flatten(program.slice(states, 0, steps - 1, 1))

    def _gate_weights(self, program: Builder, side: str, features: int) -> tuple[Weight, Weight | None]:
        rows, names = GATES[self.cell] * self.units, (f"weight_{side}_l0", f"bias_{side}_l0")
        return self.make_weights(
            program, (rows, features), (rows,) if self.bias else None, names, (features, self.units)
        )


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
