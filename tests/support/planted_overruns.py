"""Makes kernels go out of bounds, and prints what is said of each. Run it with LAYERLOOM_CHECK_BOUNDS=1."""

import json

import numpy as np
from numba import types

from layerloom.core.engine.arena import Buffer, place_buffers
from layerloom.core.engine.cpu.instructions import Instruction, encode
from layerloom.core.engine.cpu.kernels.copying import pick
from layerloom.core.engine.cpu.kernels.elementwise import pass_on
from layerloom.core.engine.cpu.kernels.runner import run_alone
from layerloom.core.engine.cpu.native.checking import OverrunError, raise_faults
from layerloom.core.engine.cpu.native.kernel import Kernel
from layerloom.core.engine.cpu.native.lowering import compiled_only, lowering
from layerloom.core.engine.cpu.native.pointers import Place, Reals
from layerloom.core.engine.cpu.parameters import Parameters

SINGLE = np.dtype(np.float32)


def store_unchecked(memory, at):
    compiled_only()


@lowering(store_unchecked, lambda memory, at: types.void)
def _(call):
    address = Place.element(call).address
    call.builder.store(address.type.pointee(1), address)


@Kernel
def scribble(target: Reals, at: int) -> None:
    store_unchecked(target, at)


def outcome(kernel, **arguments):
    call = Instruction(kernel, arguments)
    offsets, size = place_buffers([call.buffers], guarded=True)
    arena = np.zeros(size, SINGLE)
    table = encode([call], Parameters(SINGLE), offsets).place(arena.ctypes.data)
    run_alone.run(SINGLE, table, 1)
    try:
        raise_faults(table)
    except OverrunError as error:
        return str(error)
    return "sound"


def picking(place):
    return outcome(pick, source=Buffer(5), target=Buffer(1), places=np.array([place], np.int32), count=1)


if __name__ == "__main__":
    said = {
        "whole vectors": outcome(pass_on, source=Buffer(32), target=Buffer(32), size=32, add=False),
        "a vector's load": outcome(pass_on, source=Buffer(0), target=Buffer(32), size=32, add=False),
        "a store's last lane": outcome(pass_on, source=Buffer(32), target=Buffer(31), size=32, add=False),
        "the last number": picking(4),
        "one beyond": picking(5),
        "one before": picking(-1),
        "far away": picking(2**31 - 1),
        "a table": outcome(pick, source=Buffer(5), target=Buffer(2), places=np.zeros(1, np.int32), count=2),
        "unchecked, within": outcome(scribble, target=Buffer(5), at=4),
        "unchecked, after": outcome(scribble, target=Buffer(5), at=5),
        "unchecked, before": outcome(scribble, target=Buffer(5), at=-1),
    }
    print(json.dumps(said))
