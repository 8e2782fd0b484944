"""One step of a recurrent cell, around the product that gives `inner`, the state's share of the gates.

Within a sample, `outer` is [step, gate, unit], `states` is [step, unit] and `kept` is [step, KEPT, unit].
"""

from layerloom.core.engine.cpu.kernels.copying import put
from layerloom.core.engine.cpu.kernels.functions import sigmoid
from layerloom.core.engine.cpu.native.kernel import Kernel
from layerloom.core.engine.cpu.native.maths import tanh
from layerloom.core.engine.cpu.native.pointers import Reals, ahead
from layerloom.core.engine.cpu.native.vectors import fma, lanes, load, splat, store

# The number of gates tells the cells apart.
RNN, GRU, LSTM = 1, 3, 4
KEPT = 5


@Kernel
def cell_step(
    outer: Reals, inner: Reals, states: Reals, kept: Reals, step: int, steps: int, samples: int, gates: int, pitch: int
) -> None:
    for sample in range(samples):
        row = sample * steps + step
        for unit in range(0, pitch, lanes(outer)):
            x, h = ahead(outer, row * gates * pitch + unit), ahead(inner, sample * gates * pitch + unit)
            state, keep = ahead(states, row * pitch + unit), ahead(kept, row * KEPT * pitch + unit)
            first = load(x, 0) + load(h, 0)
            if gates == RNN:
                store(state, 0, tanh(first))
                continue
            first, second = sigmoid(first), sigmoid(load(x, pitch) + load(h, pitch))
            if gates == GRU:
                fourth = load(h, 2 * pitch)
                offer = tanh(fma(first, fourth, load(x, 2 * pitch)))
                before = load(state, -pitch) if step else splat(x, 0)
                store(state, 0, fma(second, before - offer, offer))
            else:
                offer = tanh(load(x, 2 * pitch) + load(h, 2 * pitch))
                fourth = sigmoid(load(x, 3 * pitch) + load(h, 3 * pitch))
                before = load(keep, (4 - KEPT) * pitch) if step else splat(x, 0)
                memory = fma(second, before, first * offer)
                store(keep, 4 * pitch, memory)
                store(state, 0, fourth * tanh(memory))
            store(keep, 0, first)
            store(keep, pitch, second)
            store(keep, 2 * pitch, offer)
            store(keep, 3 * pitch, fourth)


@Kernel
def cell_step_backward(
    at_outer: Reals,
    at_inner: Reals,
    at_states: Reals,
    at_memory: Reals,
    states: Reals,
    kept: Reals,
    step: int,
    steps: int,
    samples: int,
    gates: int,
    pitch: int,
) -> None:
    """Gives the gradients at both shares of the gates. `at_memory` carries an LSTM's from the step after this one."""
    for sample in range(samples):
        row = sample * steps + step
        for unit in range(0, pitch, lanes(states)):
            dx, dh = ahead(at_outer, row * gates * pitch + unit), ahead(at_inner, row * gates * pitch + unit)
            state, keep = ahead(states, row * pitch + unit), ahead(kept, row * KEPT * pitch + unit)
            gradient = load(at_states, row * pitch + unit)
            if gates == RNN:
                store(dx, 0, gradient * (1 - load(state, 0) * load(state, 0)))
            elif gates == GRU:
                reset, hold, offer = load(keep, 0), load(keep, pitch), load(keep, 2 * pitch)
                before = load(state, -pitch) if step else splat(state, 0)
                at_offer = gradient * (1 - hold) * (1 - offer * offer)
                store(dx, 0, at_offer * load(keep, 3 * pitch) * reset * (1 - reset))
                store(dx, pitch, gradient * (before - offer) * hold * (1 - hold))
                store(dx, 2 * pitch, at_offer)
                if step:
                    put(at_states, (row - 1) * pitch + unit, gradient * hold, True)
            else:
                enter, forget, offer, leave = (
                    load(keep, 0),
                    load(keep, pitch),
                    load(keep, 2 * pitch),
                    load(keep, 3 * pitch),
                )
                before = load(keep, (4 - KEPT) * pitch) if step else splat(state, 0)
                squashed = tanh(load(keep, 4 * pitch))
                carried = gradient * leave * (1 - squashed * squashed)
                if step < steps - 1:
                    carried += load(at_memory, sample * pitch + unit)
                store(dx, 0, carried * offer * enter * (1 - enter))
                store(dx, pitch, carried * before * forget * (1 - forget))
                store(dx, 2 * pitch, carried * enter * (1 - offer * offer))
                store(dx, 3 * pitch, gradient * squashed * leave * (1 - leave))
                store(at_memory, sample * pitch + unit, carried * forget)
            for at in range(0, gates * pitch, pitch):
                store(dh, at, load(dx, at) * load(keep, 0) if gates == GRU and at == 2 * pitch else load(dx, at))
