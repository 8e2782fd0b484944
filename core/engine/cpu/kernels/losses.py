"""Each sample's loss, whether it was a hit, and the gradient that starts the backward pass."""

import math

from layerloom.core.engine.cpu.kernels.copying import clear
from layerloom.core.engine.cpu.native.kernel import Kernel, inlined
from layerloom.core.engine.cpu.native.pointers import Doubles, Indices, Reals, ahead
from layerloom.core.program.objective import (
    ABSOLUTE_EPS,
    BINARY,
    BINARY_OF_PROBABILITIES,
    CROSS_ENTROPY,
    HUBER,
    LEAST_PROBABILITY,
    MSE,
)


@inlined
def _cross_entropy(
    y: Reals, t: Reals, dy: Reals, places: Indices, by_class: Doubles, count: int, largest: float, factor: float
) -> float:
    whole = mass = loss = 0.0
    for at in range(count):
        whole += math.exp(y[places[at]] - largest)
        mass += t[at] * by_class[at]
    shift = math.log(whole)
    for at in range(count):
        logarithm = y[places[at]] - largest - shift
        loss -= t[at] * by_class[at] * logarithm
        if factor:
            dy[places[at]] += factor * (math.exp(logarithm) * mass - t[at] * by_class[at])
    return loss


@inlined
def error_of(loss: int, y: float, t: float, width: float) -> tuple[float, float]:
    """One number's loss and its slope."""
    error = y - t
    if loss == MSE:
        return error * error, 2 * error
    if loss == BINARY:
        small = math.exp(-abs(y))
        return y * (y > 0) - y * t + math.log1p(small), (1 if y > 0 else small) / (1 + small) - t
    if loss == BINARY_OF_PROBABILITIES:
        yes = LEAST_PROBABILITY if y < LEAST_PROBABILITY else y
        no = LEAST_PROBABILITY if 1 - y < LEAST_PROBABILITY else 1 - y
        return -t * math.log(yes) - (1 - t) * math.log(no), (1 - t) / no - t / yes
    if loss == HUBER:
        slope = width if error > width else -width if error < -width else error
        return slope * (error - slope / 2), slope
    if abs(error) <= (width if loss == ABSOLUTE_EPS else 0.0):
        return 0.0, 0.0
    return abs(error), math.copysign(1.0, error)


@Kernel
def judge(
    scores: Reals,
    targets: Reals,
    gradient: Reals,
    places: Indices,
    by_class: Doubles,
    width: Doubles,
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
        verdicts[2 * sample + 1] = guess == truth
        if loss == CROSS_ENTROPY:
            verdicts[2 * sample] = _cross_entropy(y, t, dy, places, by_class, count, y[places[guess]], factor[0])
            continue
        added, share = 0.0, by_class[truth] / count
        for at in range(count):
            part, slope = error_of(loss, y[places[at]], t[at], width[0])
            added += part
            if factor[0]:
                dy[places[at]] += factor[0] * share * slope
        verdicts[2 * sample] = added * share
