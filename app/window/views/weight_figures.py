"""The line of figures under the weights."""

from layerloom.app.window.views.look import Look
from layerloom.core.arrays import Array
from layerloom.core.program.values import Weight
from layerloom.core.weights import complete_weights
from layerloom.core.wording import counted
from layerloom.widgets.views.pictures.captions import format_number


def earlier_weight(look: Look, weight: Weight) -> tuple[Array, int] | None:
    """The same weight in the previous snapshot, and how many steps ago that was."""
    earlier = look.scene.subject.earlier
    if earlier is None or earlier.steps <= 0:
        return None
    before = earlier.weights
    if weight.name not in before.get(weight.layer, {}):  # the run drew it at its start
        before = complete_weights(look.analysis, before, look.bench.seed)
    return weight.masked(before[weight.layer][weight.name]), earlier.steps


def weight_figures(weight: Array, earlier: tuple[Array, int] | None) -> str:
    """It runs the engine's kernels, so they must be ready."""
    # Importing it loads Numba, which the window must not wait for as it opens.
    from layerloom.core.engine.vector_maths import asum, sign_flips

    size = f"Mean size {format_number(asum(weight) / weight.size)}"
    if earlier is None:
        return size
    flips = sign_flips(earlier[0].astype(weight.dtype, copy=False), weight)
    return f"{size} · {counted(flips, 'sign flip')} in {counted(earlier[1], 'step')}"
