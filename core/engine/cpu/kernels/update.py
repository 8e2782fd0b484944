"""The optimiser: one pass over the flat parameter block that also merges and clears the shards' gradients."""

from layerloom.core.engine.cpu.native.kernel import Kernel
from layerloom.core.engine.cpu.native.pointers import Doubles, Reals
from layerloom.core.engine.cpu.native.vectors import fma, lanes, load, splat, sqrt, store

RULES = ("sgd", "momentum", "adam")
SGD, MOMENTUM, ADAM = range(3)


@Kernel
def update(
    weights: Reals,
    gradients: Reals,
    first: Reals,
    second: Reals,
    numbers: Doubles,
    begin: int,
    end: int,
    shards: int,
    size: int,
    rule: int,
) -> None:
    """`numbers` is one row of `Optimiser.coefficients`. The shards' gradients lie `size` apart, and add up in order."""
    rate, correction, momentum, memory, epsilon = numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]
    for at in range(begin, end, lanes(weights)):
        gradient = splat(weights, 0)
        for place in range(at, at + shards * size, size):
            gradient += load(gradients, place)
            store(gradients, place, 0)
        if rule == SGD:
            change = gradient
        elif rule == MOMENTUM:
            change = fma(load(first, at), momentum, gradient)
            store(first, at, change)
        else:
            mean = fma(load(first, at), momentum, gradient * (1 - momentum))
            square = fma(load(second, at), memory, gradient * gradient * (1 - memory))
            store(first, at, mean)
            store(second, at, square)
            change = mean / fma(sqrt(square), correction, epsilon)
        store(weights, at, fma(change, -rate, load(weights, at)))
