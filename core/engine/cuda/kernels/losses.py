"""Each sample's loss, whether it was a hit, and the gradient that starts the backward pass."""

import math

from layerloom.core.engine.cuda.kernel import THREADS, Indices, Kernel, Reals, cuda, helper, real
from layerloom.core.engine.cuda.kernels.common import (
    block_largest,
    block_share,
    block_total,
    put,
    sigmoid,
    sign,
    split,
    within_block,
)
from layerloom.core.program.boxes.objective import OBJECTNESS
from layerloom.core.program.objective import (
    ABSOLUTE_EPS,
    BINARY,
    BINARY_OF_PROBABILITIES,
    CROSS_ENTROPY,
    HUBER,
    LEAST_PROBABILITY,
    MSE,
)


@helper
def _error_and_slope(loss: int, y: float, t: float, width: float) -> tuple[float, float]:
    error, zero, one, least = y - t, real(0), real(1), real(LEAST_PROBABILITY)
    if loss == MSE:
        return error * error, error + error
    if loss == BINARY:
        return (y if y > zero else zero) - y * t + real(math.log1p(math.exp(-abs(y)))), sigmoid(y) - t
    if loss == BINARY_OF_PROBABILITIES:
        yes, no = least if y < least else y, least if one - y < least else one - y
        return -t * real(math.log(yes)) - (one - t) * real(math.log(no)), (one - t) / no - t / yes
    if loss == HUBER:
        slope = width if error > width else -width if error < -width else error
        return slope * (error - slope * real(0.5)), slope
    if abs(error) <= (width if loss == ABSOLUTE_EPS else zero):
        return zero, zero
    return abs(error), sign(error)


@helper
def _first_largest(x: Reals, start: int, count: int, room: Reals) -> int:
    best, place = x[start], 0
    for at in within_block(count):
        if x[start + at] > best:
            best, place = x[start + at], at
    place = count - 1 if best < block_largest(best, room) else place
    return min(int(-block_largest(real(-place), room)), count - 1)


@Kernel
def judge(
    scores: Reals,
    targets: Reals,
    gradient: Reals,
    by_class: Reals,
    clock: Indices,
    factors: Reals,
    verdicts: Reals,
    samples: int,
    count: int,
    loss: int,
    width: float,
    learns: bool,
    add: bool,
) -> None:
    """A block takes a sample, and writes its (loss, hit) into [step, sample]. The step's factor scales the gradient."""
    room = cuda.shared.array(THREADS, real)
    factor = factors[clock[0]]
    for sample in block_share(samples):
        start = sample * count
        guess, truth = _first_largest(scores, start, count, room), _first_largest(targets, start, count, room)
        shift, mass, total = scores[start + guess], real(0), real(0)
        if loss == CROSS_ENTROPY:
            whole = real(0)
            for at in within_block(count):
                whole += real(math.exp(scores[start + at] - shift))
                mass += targets[start + at] * by_class[at]
            lift, mass = real(math.log(block_total(whole, room))), block_total(mass, room)
            for at in within_block(count):
                logarithm, aim = scores[start + at] - shift - lift, targets[start + at] * by_class[at]
                total -= aim * logarithm
                if learns:
                    put(gradient, start + at, factor * (real(math.exp(logarithm)) * mass - aim), add)
        else:
            share = by_class[truth] / real(count)
            for at in within_block(count):
                part, slope = _error_and_slope(loss, scores[start + at], targets[start + at], width)
                total += part * share
                if learns:
                    put(gradient, start + at, factor * share * slope, add)
        total = block_total(total, room)
        if cuda.threadIdx.x == 0:
            verdicts[2 * (clock[0] * samples + sample)] = total
            verdicts[2 * (clock[0] * samples + sample) + 1] = real(1) if guess == truth else real(0)


@Kernel
def judge_boxes(
    scores: Reals,
    assigned: Reals,
    gradient: Reals,
    clock: Indices,
    factors: Reals,
    verdicts: Reals,
    samples: int,
    count: int,
    columns: int,
    width: float,
    learns: bool,
    add: bool,
) -> None:
    """As `judge`, for a detector. `assigned` is [step, sample, 2, count], of targets and their weights."""
    room = cuda.shared.array(THREADS, real)
    for sample in block_share(samples):
        place, total = clock[0] * samples + sample, real(0)
        for at in within_block(count):
            loss = HUBER if split(at, columns)[1] < OBJECTNESS else BINARY
            part, slope = _error_and_slope(loss, scores[sample * count + at], assigned[2 * place * count + at], width)
            weight = assigned[(2 * place + 1) * count + at]
            total += part * weight
            if learns:
                put(gradient, sample * count + at, factors[clock[0]] * weight * slope, add)
        total = block_total(total, room)
        if cuda.threadIdx.x == 0:
            verdicts[2 * place], verdicts[2 * place + 1] = total, real(0)
