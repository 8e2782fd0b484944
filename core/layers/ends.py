"""Where data enters a network, and where it is judged."""

from dataclasses import dataclass
from typing import Annotated

from layerloom.core.arrays import format_shape
from layerloom.core.layers.base import Layer, Port
from layerloom.core.program.builder import Builder, MismatchError
from layerloom.core.program.objective import Loss
from layerloom.core.program.values import Value
from layerloom.core.settings import Setting


@dataclass(frozen=True)
class Input(Layer):
    """Where each sample enters the network."""

    kind = "input"
    title = "Input"
    family = "Input and output"
    keywords = "data start image"

    shape: Annotated[
        tuple[int, ...],
        Setting("The size of one sample: channels×height×width for an image, one number for a row.", minimum=1),
    ] = (1, 28, 28)

    @property
    def input_ports(self) -> tuple[Port, ...]:
        return ()

    @property
    def summary(self) -> str:
        return format_shape(self.shape)

    def lower(self, program: Builder, *inputs: Value) -> Value:
        return program.input(self.shape)


@dataclass(frozen=True)
class Output(Layer):
    """The network's answer, and the loss that measures how wrong it is.

    With cross-entropy it turns scores into probabilities itself, so it needs no softmax before it.
    """

    kind = "output"
    title = "Output"
    family = "Input and output"
    keywords = "loss end cross-entropy mse target"

    loss: Annotated[Loss, Setting("Cross-entropy suits classes; mean squared error (mse) suits numbers.")] = (
        "cross-entropy"
    )

    @property
    def output_ports(self) -> tuple[Port, ...]:
        return ()

    @property
    def summary(self) -> str:
        return self.loss

    def lower(self, program: Builder, *inputs: Value) -> tuple[()]:
        (x,) = inputs
        if self.loss == "cross-entropy" and (len(x.shape) > 1 or x.size < 2):
            raise MismatchError(
                "a row with one score per class, such as 10",
                "Put a dense layer with one unit per class before it, or use the mse loss.",
            )
        program.output(x, self.loss)
        return ()
