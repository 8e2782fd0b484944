"""The parts of a transformer."""

from dataclasses import dataclass
from typing import Annotated

from layerloom.core.layers.axes import require_sequence
from layerloom.core.layers.weighted import Weighted, WeightRule, WeightScale
from layerloom.core.program.builder import Builder, MismatchError
from layerloom.core.program.initialisers import Initialiser
from layerloom.core.program.values import Value
from layerloom.core.settings import Setting

_POSITION_SPREAD = 0.02


@dataclass(frozen=True)
class SelfAttention(Weighted):
    """Lets each step of steps×features gather from the steps that matter to it. Each head looks in its own way."""

    kind = "self-attention"
    title = "Self-attention"
    family = "Sequence"
    stem = "attention"
    keywords = "multi-head transformer"
    when_to_use = (
        "Use it when distant steps bear on each other and there is plenty of data. Its cost grows with the square of "
        "the steps."
    )
    formula = (
        "head = softmax(Q·Kᵀ / √d) · V, with d = features / heads\n"
        "Q, K and V are learned projections of x\n"
        "y = [head₁, head₂, …] · Wᵀ + b"
    )

    heads: Annotated[
        int,
        Setting(
            "How many ways it looks at once. They share the features.",
            minimum=1,
            maximum=256,
            tip="Leave each head 16 features or more.",
        ),
    ] = 4
    positions: Annotated[
        bool,
        Setting(
            "Add a learned position embedding first. Without one, here or earlier, order is lost on it.",
            tip="Turn it on in the first attention layer only.",
        ),
    ] = True
    bias: Annotated[
        bool,
        Setting(
            "Add learned offsets to its projections.", tip="Leave it on, unless you are matching published weights."
        ),
    ] = True

    @property
    def summary(self) -> str:
        return f"{self.heads} heads" if self.heads > 1 else "1 head"

    def lower(self, program: Builder, *inputs: Value) -> Value:
        (x,) = inputs
        require_sequence(x)
        steps, features = x.shape
        if features % self.heads:
            raise MismatchError(
                f"features that {self.heads} heads can share, such as {steps}×{features + -features % self.heads}",
                "Change the heads, or put a dense layer on the last axis before it.",
            )
        if self.positions:
            x = program.rescale(
                x, None, program.weight("position", x.shape, Initialiser("gaussian", _POSITION_SPREAD)), None
            )
        size = features // self.heads
        joint = self._project(program, x, 3 * features, ("in_proj_weight", "in_proj_bias"))
        queries, keys, values = (
            program.permute(
                program.reshape(program.slice(joint, 1, part * features, features), (steps, self.heads, size)), order
            )
            for part, order in enumerate([(1, 0, 2), (1, 2, 0), (1, 0, 2)])
        )
        shares = program.softmax(program.apply("line", program.matmul(queries, keys), size**-0.5, 0.0), -1)
        gathered = program.reshape(program.permute(program.matmul(shares, values), (1, 0, 2)), x.shape)
        return self._project(program, gathered, features, ("out_proj.weight", "out_proj.bias"))

    def _project(self, program: Builder, x: Value, size: int, names: tuple[str, str]) -> Value:
        return program.product(
            x, *self.make_weights(program, (size, x.shape[1]), (size,) if self.bias else None, names)
        )


@dataclass(frozen=True, kw_only=True)
class PositionEmbedding(Weighted):
    """Adds a learned offset to each place, so that the layers after it can tell the steps apart."""

    kind = "position-embedding"
    title = "Position embedding"
    family = "Sequence"
    stem = "position"
    keywords = "transformer positional encoding"
    when_to_use = "Put one before the first attention layer, and turn off “Positions” in those."
    formula = "y[step] = x[step] + w[step]"

    weight_init: WeightRule = "gaussian"
    weight_scale: WeightScale = _POSITION_SPREAD

    def applies(self, name: str) -> bool:
        return not name.startswith("bias_")

    def lower(self, program: Builder, *inputs: Value) -> Value:
        offsets, _ = self.make_weights(program, inputs[0].shape, None)
        return program.rescale(inputs[0], None, offsets, axis=None)
