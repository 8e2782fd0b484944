"""Each sample's loss, whether it was a hit, and the gradient that starts the backward pass."""

import math

from layerloom.core.engine.cpu.kernels.copying import clear
from layerloom.core.engine.cpu.native.kernel import Kernel, inlined
from layerloom.core.engine.cpu.native.pointers import Doubles, Indices, Reals, ahead

LOSSES = ("cross-entropy", "mse")
CROSS_ENTROPY, MSE = range(2)


@inlined
def _cross_entropy(y: Reals, t: Reals, dy: Reals, places: Indices, count: int, largest: float, factor: float) -> float:
    whole = mass = loss = 0.0
    for at in range(count):
        whole += math.exp(y[places[at]] - largest)
        mass += t[at]
    shift = largest + math.log(whole)
    for at in range(count):
        logarithm = y[places[at]] - shift
        loss -= t[at] * logarithm
        if factor:
            dy[places[at]] += factor * (math.exp(logarithm) * mass - t[at])
    return loss


@inlined
def _mean_error(y: Reals, t: Reals, dy: Reals, places: Indices, count: int, factor: float) -> float:
    loss = 0.0
    for at in range(count):
        error = y[places[at]] - t[at]
        loss += error * error
        if factor:
            dy[places[at]] += factor / count * 2 * error
    return loss / count


@Kernel
def judge(
    scores: Reals,
    targets: Reals,
    gradient: Reals,
    places: Indices,
    verdicts: Doubles,
    factor: Doubles,
    samples: int,
    count: int,
    size: int,
    target_size: int,
    loss: int,
    clear_first: bool,
) -> None:
    """Writes (loss, hit) for each sample. The gradient is scaled by factor[0], and left alone if that is 0."""
    for sample in range(samples):
        y, t, dy = ahead(scores, sample * size), ahead(targets, sample * target_size), ahead(gradient, sample * size)
        if clear_first:
            clear(dy, size)
        guess = truth = 0
        for at in range(1, count):
            guess = at if y[places[at]] > y[places[guess]] else guess
            truth = at if t[at] > t[truth] else truth
        if loss == CROSS_ENTROPY:
            verdicts[2 * sample] = _cross_entropy(y, t, dy, places, count, y[places[guess]], factor[0])
        else:
            verdicts[2 * sample] = _mean_error(y, t, dy, places, count, factor[0])
        verdicts[2 * sample + 1] = guess == truth
