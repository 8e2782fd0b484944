"""From a kernel to PTX, and from that to a card's machine code. Neither needs a card. It runs as a child process."""

import re
import sys
from types import SimpleNamespace
from typing import Any

import numpy as np
from cuda.bindings import nvjitlink
from numba import cuda
from numba.cuda import dispatcher, types
from numba.cuda.extending import intrinsic

from layerloom.core.engine.cuda.binaries import keep, shelf_for
from layerloom.core.engine.cuda.geometry import CARD
from layerloom.core.engine.cuda.kernel import Variant, every_variant


def _address_of(typing_context: object, array: Any) -> tuple[Any, Any]:
    def emit(context: Any, builder: Any, signature: object, arguments: list[object]) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return types.CPointer(array.dtype)(array), emit


_NAMES = {"cuda": cuda, "ALIGNMENT": 16, "short": np.int32, "unsigned": np.uint32, "address_of": intrinsic(_address_of)}
_helpers: dict[object, Any] = {}  # kernels share them, since compiling them takes longer than most kernels do


def to_ptx(variant: Variant, capability: tuple[int, int]) -> str:
    # For a function that a kernel calls, numba-cuda ignores `cc` and would ask a card.
    dispatcher.get_current_device = lambda: SimpleNamespace(compute_capability=capability)

    def once(helper: Any) -> Any:
        key = helper.__code__, variant.dtype, variant.tile
        return _helpers.setdefault(key, cuda.jit(helper, device=True, forceinline=True))

    function = variant.build(CARD, _NAMES, once)
    function.__name__ = function.__qualname__ = variant.name.replace("-", "_")
    numbers = [(is_pointer, getattr(types, dtype.name)) for is_pointer, dtype in variant.arguments]
    signature = types.void(*(types.CPointer(number) if is_pointer else number for is_pointer, number in numbers))
    # Two blocks to a multiprocessor, so that one computes while the other waits. float64 needs all the registers.
    bounds = CARD.threads, 2 if variant.dtype == np.float32 else 1
    return str(cuda.compile_ptx(function, signature, cc=capability, launch_bounds=bounds)[0])


def entry_of(ptx: str) -> str:
    return str(re.findall(r"\.entry\s+([\w$]+)", ptx)[0])


def to_binary(ptx: str, capability: tuple[int, int]) -> bytes:
    """A driver refuses PTX that is newer than itself, but takes machine code."""
    linker = nvjitlink.create(1, [f"-arch=sm_{capability[0]}{capability[1]}"])
    try:
        source = ptx.encode() + b"\0"
        nvjitlink.add_data(linker, nvjitlink.InputType.PTX, source, len(source), "kernel")
        nvjitlink.complete(linker)
        binary = bytearray(nvjitlink.get_linked_cubin_size(linker))
        nvjitlink.get_linked_cubin(linker, binary)
    finally:
        nvjitlink.destroy(linker)
    return bytes(binary)


def main(major: str, minor: str, *names: str) -> None:
    capability = int(major), int(minor)
    shelf = shelf_for(capability)
    for variant in every_variant():
        if variant.name in names:
            ptx = to_ptx(variant, capability)
            keep(shelf, variant, entry_of(ptx), to_binary(ptx, capability))


if __name__ == "__main__":
    main(*sys.argv[1:])
