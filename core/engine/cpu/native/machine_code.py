"""Compiled kernels as plain bytes. Numba's own cache is pickle, and checks nothing of what it loads."""

import struct
from functools import cache
from typing import Any

from numba import config
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from layerloom.core.engine.cache import digest

_SIZES = struct.Struct("<II")


@cache
def numba_target() -> str:
    """What Numba itself says that it compiles for, which a settings file of its own can change."""
    return digest([*cpu_target.target_context.codegen().magic_tuple(), str(config.USING_SVML)])


def packed(function: Any) -> bytes:
    """From what `numba.cfunc` gave."""
    with global_compiler_lock:
        _, _, (code, bitcode) = function._library.serialize_using_object_code()
    symbol = function.native_name.encode()
    return b"".join([_SIZES.pack(len(symbol), len(code)), symbol, code, bitcode])


def unpacked(machine_code: bytes) -> tuple[str, bytes, bytes]:
    """The entry's symbol, the object file, and the LLVM that it was made from."""
    (symbol_size, code_size), rest = _SIZES.unpack_from(machine_code), machine_code[_SIZES.size :]
    return rest[:symbol_size].decode(), rest[symbol_size:][:code_size], rest[symbol_size + code_size :]


def load(machine_code: bytes) -> int:
    """The entry's address. The code stays for as long as the process does."""
    symbol, code, bitcode = unpacked(machine_code)
    with global_compiler_lock:
        library = cpu_target.target_context.codegen().unserialize_library((symbol, "object", (code, bitcode)))
        return int(library.get_pointer_to_function(symbol))
