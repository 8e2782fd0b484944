"""Where data enters a network, and where it is judged."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from layerloom.core.arrays import format_shape
from layerloom.core.layers.base import Layer, Port
from layerloom.core.program.builder import Builder, MismatchError
from layerloom.core.program.objective import Loss, Measure
from layerloom.core.program.operations.copies import Reshaping
from layerloom.core.program.operations.elementwise import Apply
from layerloom.core.program.operations.softmax import SoftmaxOver
from layerloom.core.program.values import Value
from layerloom.core.settings import Setting

LossWeight: TypeAlias = Annotated[
    float,
    Setting(
        "This loss's share, when several outputs are trained together.",
        minimum=0,
        label="Loss weight",
        tip="Lower it for an output that matters less.",
    ),
]


@dataclass(frozen=True)
class Input(Layer):
    """Where each sample enters the network."""

    kind = "input"
    title = "Input"
    family = "Input and output"
    keywords = "data start image"
    when_to_use = (
        "Every network starts with one. Use several when each sample has several parts, such as a picture and its "
        "measurements."
    )
    formula = "y = the sample, scaled as the data says"

    shape: Annotated[
        tuple[int, ...],
        Setting(
            "The size of one sample: channels×height×width for an image, one number for a row.",
            minimum=1,
            tip="It must match the data.",
        ),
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

    With either cross-entropy it turns scores into probabilities itself, so it needs no softmax or sigmoid before it.
    With another loss on classes, each output aims at the ends of the last activation's range.
    """

    kind = "output"
    title = "Output"
    family = "Input and output"
    keywords = "loss end cross-entropy mse absolute huber target autoencoder"
    when_to_use = "Every network ends with one. Use several to learn several things at once."
    formula = (
        "cross-entropy: −Σ t · ln softmax(x)\n"
        "binary: −mean of t · ln p + (1 − t) · ln(1 − p), with p = sigmoid(x)\n"
        "mse: mean of e², with the error e = x − t for the target t\n"
        "absolute: mean of |e|; absolute-eps counts |e| ≤ epsilon as 0\n"
        "huber: mean of e² / 2 up to |e| = delta, and delta · (|e| − delta / 2) beyond"
    )

    loss: Annotated[
        Loss,
        Setting(
            "Cross-entropy suits classes, and its binary form several yes-or-no answers. Mean squared error (mse) "
            "suits numbers; absolute and huber mind outliers less, and absolute-eps ignores small errors.",
            tip="Start with cross-entropy for classes, and mse for numbers.",
        ),
    ] = "cross-entropy"
    target: Annotated[
        Literal["data", "input"],
        Setting(
            "What to aim at: the data's target, or the network's own input.",
            tip="Choose “input” for an autoencoder, or for data with no labels.",
        ),
    ] = "data"
    weight: LossWeight = 1.0
    class_weights: Annotated[
        tuple[float, ...] | Literal["equal", "balanced"],
        Setting(
            "How much each class counts: “balanced” makes up for rare ones, or give a number for each.",
            above=0,
            tip="Try “balanced” when the network ignores the rare classes.",
        ),
    ] = "equal"
    label_smoothing: Annotated[
        float,
        Setting(
            "The share of each label that is spread over all classes.",
            minimum=0,
            below=1,
            tip="Try 0.1 when some labels are wrong, or the network is overconfident.",
        ),
    ] = 0.0
    delta: Annotated[
        float,
        Setting(
            "Errors larger than this count in proportion, not squared.",
            above=0,
            tip="Set it near the largest error that isn't an outlier.",
        ),
    ] = 1.0
    epsilon: Annotated[
        float,
        Setting("Errors up to this size count for nothing.", minimum=0, tip="Set it near the noise in the targets."),
    ] = 0.1
    gives: Annotated[
        Literal["probabilities", "scores"],
        Setting(
            "What a cross-entropy predicts and exports: probabilities, or the scores (logits) just as they arrive.",
            tip="An imported model keeps “scores”, so that its outputs don't change.",
        ),
    ] = "probabilities"

    @property
    def output_ports(self) -> tuple[Port, ...]:
        return ()

    @property
    def summary(self) -> str:
        return self.loss

    def applies(self, name: str) -> bool:
        return {
            "class_weights": self.target == "data",
            "label_smoothing": self.target == "data" and self.loss.endswith("cross-entropy"),
            "gives": self.loss.endswith("cross-entropy"),
            "delta": self.loss == "huber",
            "epsilon": self.loss == "absolute-eps",
        }.get(name, True)

    def lower(self, program: Builder, *inputs: Value) -> tuple[()]:
        (x,) = inputs
        loss: Measure = self.loss
        scores = prediction = x
        low, high = program.levels(x)
        # A cross-entropy squashes its scores itself, stably, so a squashing that was drawn before it is looked through.
        drawn = program.producer(x)
        while isinstance(drawn, Reshaping) and (drawn.x.shape == x.shape or (_is_row(drawn.x) and _is_row(x))):
            drawn = program.producer(drawn.x)
        if loss == "cross-entropy":
            _require_class_scores(x)
            if isinstance(drawn, SoftmaxOver) and drawn.axis == 0:
                scores = drawn.x
            elif self.gives == "probabilities":
                prediction = program.softmax(x, 0)
            scores = program.flatten(scores)
            low = self.label_smoothing / x.size
            high = 1 - self.label_smoothing + low
        elif loss == "binary-cross-entropy":
            if isinstance(drawn, SoftmaxOver):
                loss = "binary-of-probabilities"
            elif isinstance(drawn, Apply) and drawn.function == "sigmoid":
                scores = drawn.x
            elif self.gives == "probabilities":
                prediction = program.apply("sigmoid", x)
            low, high = self.label_smoothing / 2, 1 - self.label_smoothing / 2
        width = self.delta if loss == "huber" else self.epsilon
        program.output(
            loss=loss, scores=scores, prediction=prediction, low=low, high=high, width=width, weight=self.weight
        )
        return ()


def _is_row(x: Value) -> bool:
    """10×1×1 counts too: it is how a network with no dense layer ends."""
    return x.shape[0] == x.size


def _require_class_scores(x: Value) -> None:
    if not _is_row(x) or x.size < 2:
        raise MismatchError(
            "a row with one score per class, such as 10",
            "Put a dense layer with one unit per class before it, or use the mse loss.",
        )
