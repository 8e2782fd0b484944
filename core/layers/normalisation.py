"""Layers that keep values in a steady range."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from layerloom.core.arrays import Shape
from layerloom.core.layers.axes import Axis, axis_of
from layerloom.core.layers.base import Layer
from layerloom.core.layers.weighted import Scaled
from layerloom.core.program.builder import Builder
from layerloom.core.program.values import Value, Weight
from layerloom.core.program.window import Window
from layerloom.core.settings import Setting

_Epsilon: TypeAlias = Annotated[
    float,
    Setting(
        "A small number that keeps it from dividing by 0.",
        minimum=1e-18,
        tip="Change it only to match published weights.",
    ),
]


@dataclass(frozen=True)
class _Standardising(Scaled):
    family = "Normalisation"
    stem = "norm"

    affine: Annotated[
        bool,
        Setting(
            "Follow it with a learned scale and offset.",
            label="Scale and shift",
            tip="Leave it on, so that the network can undo what it doesn't want.",
        ),
    ] = True
    epsilon: _Epsilon = 1e-5

    def applies(self, name: str) -> bool:
        return self.affine or not name.startswith(("weight_", "bias_"))

    def _scale_and_shift(self, program: Builder, shape: Shape) -> tuple[Weight | None, Weight | None]:
        return self.make_weights(program, shape, shape, fans=(1, 1)) if self.affine else (None, None)


@dataclass(frozen=True)
class BatchNorm(_Standardising):
    """Brings each channel to mean 0 and variance 1 over the batch, which lets deep networks train fast.

    For predicting, and when frozen, it uses the running averages that it kept in training.
    """

    kind = "batch-norm"
    title = "Batch normalisation"
    keywords = "batchnorm normalization bn"
    when_to_use = "Put it between a convolution and its activation. It needs batches of about 16 or more."
    formula = "y = w · (x − mean) / √(variance + epsilon) + b\nwith each channel's mean and variance over the batch"

    momentum: Annotated[
        float,
        Setting(
            "How far each batch moves the running averages.",
            minimum=0,
            maximum=1,
            tip="Lower it for small batches, whose averages are noisy.",
        ),
    ] = 0.1

    def lower(self, program: Builder, *inputs: Value) -> Value:
        (x,) = inputs
        return program.batch_normalise(x, *self._scale_and_shift(program, x.shape[:1]), self.epsilon, self.momentum)


@dataclass(frozen=True)
class LayerNorm(_Standardising):
    """Brings each sample's own values to mean 0 and variance 1. It is the usual choice for sequences."""

    kind = "layer-norm"
    title = "Layer normalisation"
    keywords = "layernorm normalization transformer"
    when_to_use = (
        "Use it before attention and in recurrent networks, or when batches are too small for batch normalisation."
    )
    formula = "y = w · (x − mean) / √(variance + epsilon) + b\nwith the mean and variance of the sample's own values"

    over: Annotated[
        Literal["last-axis", "channels", "sample"],
        Setting(
            "Which values are taken together: those along the last axis, along the first, or all of them.",
            tip="Use last-axis for sequences, and channels or sample for pictures.",
        ),
    ] = "last-axis"

    def lower(self, program: Builder, *inputs: Value) -> Value:
        (x,) = inputs
        if self.over == "sample":
            y = program.reshape(program.normalise(program.flatten(x), 0, self.epsilon, centre=True), x.shape)
            return program.rescale(y, *self._scale_and_shift(program, x.shape), axis=None)
        axis = 0 if self.over == "channels" else -1
        y = program.normalise(x, axis, self.epsilon, centre=True)
        return program.rescale(y, *self._scale_and_shift(program, (x.shape[axis],)), axis)


@dataclass(frozen=True)
class LocalResponseNorm(Layer):
    """Damps each value by the activity in its neighbouring channels."""

    kind = "local-response-norm"
    title = "Local response normalisation"
    family = "Normalisation"
    stem = "norm"
    keywords = "lrn alexnet normalization"
    when_to_use = "Use it to reproduce AlexNet. Newer networks use batch normalisation."
    formula = "y = x / (k + alpha · mean of x² over size channels)^beta"

    size: Annotated[
        int,
        Setting("How many neighbouring channels are taken together.", minimum=1, maximum=1024, tip="AlexNet has 5."),
    ] = 5
    alpha: Annotated[float, Setting("How strongly the neighbours count.", minimum=0, tip="Raise it to damp more.")] = (
        1e-4
    )
    beta: Annotated[float, Setting("The power of the divisor.", minimum=0, tip="AlexNet has 0.75.")] = 0.75
    k: Annotated[
        float,
        Setting("What the divisor starts from.", above=0, label="k", tip="Change it only to match published weights."),
    ] = 1.0

    def lower(self, program: Builder, *inputs: Value) -> Value:
        (x,) = inputs
        channels = x.shape[0]
        squares = program.permute(program.reshape(program.multiply(x, x), (channels, x.size // channels)), (1, 0))
        means = program.average_pool(
            squares, Window((self.size,), (1,), (self.size // 2,), ((self.size - 1) // 2,), (1,))
        )
        damping = program.apply("power", program.apply("line", means, self.alpha, self.k), -self.beta, 1.0)
        return program.multiply(x, program.reshape(program.permute(damping, (1, 0)), x.shape))


@dataclass(frozen=True)
class L2Norm(Layer):
    """Scales each row, or each pixel's channels, to one length."""

    kind = "l2-norm"
    title = "L2 normalisation"
    family = "Normalisation"
    stem = "norm"
    keywords = "unit length normalize"
    when_to_use = "Use it on features that will be compared by their direction alone."
    formula = "y = scale · x / max(√(Σ x²), epsilon), along the axis"

    scale: Annotated[
        float,
        Setting(
            "The length that comes out.", above=0, tip="Raise it, to 10 or so, if a cross-entropy follows closely."
        ),
    ] = 1.0
    axis: Axis = 0
    epsilon: _Epsilon = 1e-12

    def lower(self, program: Builder, *inputs: Value) -> Value:
        y = program.normalise(inputs[0], axis_of(inputs[0], self.axis), self.epsilon, centre=False)
        return y if self.scale == 1 else program.apply("line", y, self.scale, 0.0)
