"""The optimiser: one pass over the flat parameter block that also merges and clears the shards' gradients."""

import math

from layerloom.core.engine.cpu.kernels.vector_maths import sign
from layerloom.core.engine.cpu.native.kernel import Kernel, inlined
from layerloom.core.engine.cpu.native.pointers import Doubles, Reals
from layerloom.core.engine.cpu.native.vectors import (
    Vector,
    absolute,
    fma,
    lanes,
    load,
    splat,
    sqrt,
    store,
    total,
    where,
)
from layerloom.core.program.optimiser import (
    ADAGRAD,
    ADAMAX,
    CLIP_EPSILON,
    MOMENTUM,
)

_BLOCK = 1024  # squares are added in the weights' type over this many, and the blocks in float64


@inlined
def _take_gradient(gradients: Reals, at: int, shards: int, size: int) -> Vector:
    """The shards' gradients lie `size` apart, and add up in order."""
    gradient = splat(gradients, 0)
    for shard in range(shards):
        gradient += load(gradients, shard * size + at)
        store(gradients, shard * size + at, 0)
    return gradient


@Kernel
def merge_gradients(gradients: Reals, squares: Doubles, begin: int, end: int, shards: int, size: int) -> None:
    """Clipping needs the whole gradient's length first. This moves it all into the first shard's, and measures it."""
    squares[0] = 0.0
    for block in range(begin, end, _BLOCK):
        added = splat(gradients, 0)
        for at in range(block, min(block + _BLOCK, end), lanes(gradients)):
            gradient = _take_gradient(gradients, at, shards, size)
            store(gradients, at, gradient)
            added = fma(gradient, gradient, added)
        squares[0] += total(added)


@Kernel
def update(
    weights: Reals,
    gradients: Reals,
    first: Reals,
    second: Reals,
    numbers: Doubles,
    squares: Doubles,
    square_count: int,
    begin: int,
    end: int,
    shards: int,
    size: int,
    rule: int,
) -> None:
    """`numbers` is one row of `Optimiser.coefficients`. `squares` is what `merge_gradients` measured, if it ran."""
    rate, correction, momentum, memory, epsilon = numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]
    decay, shrink, l1_decay, clip = numbers[5], numbers[6], numbers[7], numbers[8]
    squared = 0.0
    for part in range(square_count):
        squared += squares[part]
    factor = min(1.0, clip / (math.sqrt(squared) + CLIP_EPSILON)) if square_count else 1.0
    for at in range(begin, end, lanes(weights)):
        weight = load(weights, at)
        gradient = fma(weight, decay, _take_gradient(gradients, at, shards, size) * factor)
        if l1_decay:
            gradient = fma(sign(weight), l1_decay, gradient)
        if rule >= ADAMAX:
            mean = fma(load(first, at), momentum, gradient * (1 - momentum))
            store(first, at, mean)
            if rule == ADAMAX:
                remembered, current = load(second, at) * memory, absolute(gradient) + epsilon
                spread = where(remembered > current, remembered, current)
                store(second, at, spread)
            else:
                square = fma(load(second, at), memory, gradient * gradient * (1 - memory))
                store(second, at, square)
                spread = fma(sqrt(square), correction, epsilon)
            change = mean / spread
        elif rule >= ADAGRAD:
            old, new = (1.0, 1.0) if rule == ADAGRAD else (memory, 1 - memory)
            square = fma(load(second, at), old, gradient * gradient * new)
            store(second, at, square)
            change = gradient / (sqrt(square) + epsilon)
        elif rule >= MOMENTUM:
            velocity = fma(load(first, at), momentum, gradient)
            store(first, at, velocity)
            change = velocity if rule == MOMENTUM else fma(velocity, momentum, gradient)
        else:
            change = gradient
        store(weights, at, fma(change, -rate, weight * shrink))
