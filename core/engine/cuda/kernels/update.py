"""The optimiser, over the flat block of trainable weights."""

import math

from layerloom.core.engine.cuda.kernel import THREADS, Indices, Kernel, Reals, cuda, real
from layerloom.core.engine.cuda.kernels.common import block_total, sign, thread_share, within_block
from layerloom.core.program.optimiser import (
    ADAGRAD,
    ADAMAX,
    CLIP_EPSILON,
    COEFFICIENTS,
    MOMENTUM,
)

# After a step's coefficients come 1 − momentum and 1 − memory, which lose digits if they are worked out in float32.
NUMBERS = COEFFICIENTS + 2


@Kernel
def merge_gradients(
    parts: Reals, gradient: Reals, starts: Indices, strides: Indices, counts: Indices, size: int
) -> None:
    """Adds up the splits of every weight's gradient in one launch. A masked number has none."""
    for at in thread_share(size):
        start, stride, total = starts[at], strides[at], real(0)
        for part in range(counts[at]):
            total += parts[start + part * stride]
        gradient[at] = total


@Kernel
def sum_squares(x: Reals, sums: Reals, size: int) -> None:
    """One sum for each block."""
    room = cuda.shared.array(THREADS, real)
    total = real(0)
    for at in thread_share(size):
        total += x[at] * x[at]
    total = block_total(total, room)
    if cuda.threadIdx.x == 0:
        sums[cuda.blockIdx.x] = total


@Kernel
def update(
    weights: Reals,
    gradients: Reals,
    first: Reals,
    second: Reals,
    clock: Indices,
    numbers: Reals,
    squares: Reals,
    square_count: int,
    size: int,
    rule: int,
) -> None:
    """`squares` is what `sum_squares` measured, if the gradient is clipped."""
    room = cuda.shared.array(THREADS, real)
    row = clock[0] * NUMBERS
    rate, correction, momentum, memory = numbers[row], numbers[row + 1], numbers[row + 2], numbers[row + 3]
    epsilon, decay, shrink, l1_decay = numbers[row + 4], numbers[row + 5], numbers[row + 6], numbers[row + 7]
    clip, first_share, second_share = numbers[row + 8], numbers[row + 9], numbers[row + 10]
    factor = real(1)
    if square_count:
        squared = real(0)
        for part in within_block(square_count):
            squared += squares[part]
        factor = clip / (real(math.sqrt(block_total(squared, room))) + real(CLIP_EPSILON))
        factor = real(1) if factor > real(1) else factor
    for at in thread_share(size):
        weight = weights[at]
        change = gradient = gradients[at] * factor + weight * decay + sign(weight) * l1_decay
        if rule >= ADAMAX:
            mean = first[at] = first[at] * momentum + gradient * first_share
            if rule == ADAMAX:
                spread = second[at] = max(second[at] * memory, abs(gradient) + epsilon)
            else:
                square = second[at] = second[at] * memory + gradient * gradient * second_share
                spread = real(math.sqrt(square)) * correction + epsilon
            change = mean / spread
        elif rule >= ADAGRAD:
            old, new = (real(1), real(1)) if rule == ADAGRAD else (memory, second_share)
            square = second[at] = second[at] * old + gradient * gradient * new
            change = gradient / (real(math.sqrt(square)) + epsilon)
        elif rule >= MOMENTUM:
            velocity = first[at] = first[at] * momentum + gradient
            change = velocity if rule == MOMENTUM else velocity * momentum + gradient
        weights[at] = weight * shrink - change * rate


@Kernel
def find_infinite(x: Reals, found: Indices, size: int) -> None:
    """Says for each block whether it met NaN or infinity."""
    room = cuda.shared.array(THREADS, real)
    count = real(0)
    for at in thread_share(size):
        count += real(0) if abs(x[at]) < real(math.inf) else real(1)
    count = block_total(count, room)
    if cuda.threadIdx.x == 0:
        found[cuda.blockIdx.x] = 1 if count > real(0) else 0
