"""Recurrent cells. A block takes one sample through all its steps, so a sequence costs one launch.

`outer` and `inner` are the input's and the state's shares of the gates, as [sample, step, gate, unit].
"""

import math

from layerloom.core.engine.cuda.kernel import Kernel, Reals, cuda, helper, real
from layerloom.core.engine.cuda.kernels.common import block_share, put, sigmoid, within_block

RNN, GRU, LSTM = 1, 3, 4  # a cell is known by its number of gates


@helper
def _gate(outer: Reals, inner: Reals, at: int) -> float:
    return sigmoid(outer[at] + inner[at])


@helper
def _tanh(x: float) -> float:
    result: float = real(math.tanh(x))
    return result


@Kernel
def recur(
    outer: Reals,
    inner: Reals,
    y: Reals,
    before: Reals,
    memory: Reals,
    weight: Reals,
    bias: Reals,
    samples: int,
    steps: int,
    gates: int,
    units: int,
) -> None:
    """`before` gets the state that each step starts from, and `memory` an LSTM's c after it."""
    for sample in block_share(samples):
        for unit in within_block(units):
            before[sample * steps * units + unit] = real(0)
        for step in range(steps):
            here = (sample * steps + step) * units
            cuda.syncthreads()
            for row in within_block(gates * units):
                total = bias[row]
                for unit in range(units):
                    total += weight[row * units + unit] * before[here + unit]
                inner[here * gates + row] = total
            cuda.syncthreads()
            for unit in within_block(units):
                at, third = here * gates + unit, here * gates + 2 * units + unit
                if gates == RNN:
                    state = _tanh(outer[at] + inner[at])
                elif gates == GRU:
                    keep = _gate(outer, inner, at + units)
                    offer = _tanh(outer[third] + _gate(outer, inner, at) * inner[third])
                    state = (real(1) - keep) * offer + keep * before[here + unit]
                else:
                    kept = _gate(outer, inner, at + units) * memory[here - units + unit] if step else real(0)
                    memory[here + unit] = kept + _gate(outer, inner, at) * _tanh(outer[third] + inner[third])
                    state = _gate(outer, inner, third + units) * _tanh(memory[here + unit])
                y[here + unit] = state
                if step + 1 < steps:
                    before[here + units + unit] = state


@Kernel
def recur_backward(
    outer: Reals,
    inner: Reals,
    before: Reals,
    memory: Reals,
    weight: Reals,
    dy: Reals,
    d_outer: Reals,
    d_inner: Reals,
    carried: Reals,
    samples: int,
    steps: int,
    gates: int,
    units: int,
    add: bool,
) -> None:
    """`carried` is room for each sample's gradients of h and of c."""
    one = real(1)
    for sample in block_share(samples):
        of_state, of_memory = 2 * sample * units, (2 * sample + 1) * units
        for unit in within_block(units):
            carried[of_state + unit] = carried[of_memory + unit] = real(0)
        for back in range(steps):
            step = steps - 1 - back
            here = (sample * steps + step) * units
            for unit in within_block(units):
                at, third = here * gates + unit, here * gates + 2 * units + unit
                dh, direct, at_offer = carried[of_state + unit] + dy[here + unit], real(0), real(0)
                if gates == RNN:
                    state = _tanh(outer[at] + inner[at])
                    d_inner[at] = dh * (one - state * state)
                elif gates == GRU:
                    reset, keep = _gate(outer, inner, at), _gate(outer, inner, at + units)
                    offer = _tanh(outer[third] + reset * inner[third])
                    at_offer, direct = dh * (one - keep) * (one - offer * offer), dh * keep
                    d_inner[at] = at_offer * inner[third] * reset * (one - reset)
                    d_inner[at + units] = dh * (before[here + unit] - offer) * keep * (one - keep)
                    d_inner[third] = at_offer * reset
                else:
                    enter, forget = _gate(outer, inner, at), _gate(outer, inner, at + units)
                    offer, leave = _tanh(outer[third] + inner[third]), _gate(outer, inner, third + units)
                    shown, old = _tanh(memory[here + unit]), memory[here - units + unit] if step else real(0)
                    dc = carried[of_memory + unit] + dh * leave * (one - shown * shown)
                    d_inner[at] = dc * offer * enter * (one - enter)
                    d_inner[at + units] = dc * old * forget * (one - forget)
                    d_inner[third] = dc * enter * (one - offer * offer)
                    d_inner[third + units] = dh * shown * leave * (one - leave)
                    carried[of_memory + unit] = dc * forget
                carried[of_state + unit] = direct
                for gate in range(gates):
                    put(
                        d_outer,
                        at + gate * units,
                        at_offer if gates == GRU and gate == 2 else d_inner[at + gate * units],
                        add,
                    )
            cuda.syncthreads()
            for unit in within_block(units):
                total = carried[of_state + unit]
                for row in range(gates * units):
                    total += weight[row * units + unit] * d_inner[here * gates + row]
                carried[of_state + unit] = total
