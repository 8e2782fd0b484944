"""The line of figures under the weights. It runs the engine's kernels, so they must be ready."""

from layerloom.core.arrays import Array
from layerloom.widgets.text import count
from layerloom.widgets.views.pictures.captions import format_number


def weight_figures(weight: Array, before: Array | None, steps: int) -> str:
    """`before` is the same weight in the previous snapshot, which was `steps` earlier."""
    # Importing it loads Numba, which the window must not wait for as it opens.
    from layerloom.core.engine.vector_maths import asum, sign_flips

    size = f"Mean size {format_number(asum(weight) / weight.size)}"
    if before is None:
        return size
    return f"{size} · {count(sign_flips(before, weight), 'sign flip')} in {count(steps, 'step')}"
