"""Compiles a plain function into a C function, once per number type, and keeps it on disk."""

import ctypes
import functools
import inspect
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import register_jitable

from layerloom.core.arrays import Array
from layerloom.core.engine.cpu import kernels
from layerloom.core.engine.cpu.build import await_kernels
from layerloom.core.engine.cpu.cache import kernel_shelf
from layerloom.core.engine.cpu.native import checking, machine_code
from layerloom.core.engine.cpu.native.pointers import Reals, address_of, argument_type
from layerloom.core.engine.cpu.target import CHECKING

Function = TypeVar("Function", bound=Callable[..., Any])

# With no runtime, a kernel that would allocate fails to compile.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "boundscheck": CHECKING}
_loading = threading.Lock()


class Kernel:
    """Use it as a decorator. Arguments are `int`, `bool` or one of the pointers."""

    def __init__(self, function: Callable[..., None]) -> None:
        self.function, self.name = function, function.__name__
        self.parameters = {name: each.annotation for name, each in inspect.signature(function).parameters.items()}
        self._addresses: dict[np.dtype[Any], int] = {}

    def address(self, dtype: np.dtype[Any]) -> int:
        dtype = self._compiled_for(dtype)
        if dtype not in self._addresses:
            await_kernels([self.name], dtype.name)
            with _loading:
                if dtype not in self._addresses:
                    self._addresses[dtype] = address = self._load(dtype)
                    checking.known_kernels[address] = self.name, list(self.parameters)
        return self._addresses[dtype]

    def run(self, dtype: np.dtype[Any], *arguments: Array | int) -> None:
        """Calls it now, without the GIL."""
        self.bind(dtype, *arguments)()

    def bind(self, dtype: np.dtype[Any], *arguments: Array | int, keep: object = None) -> Callable[[], None]:
        """The call, ready to be made often. It keeps alive its arrays, and `keep`, which owns what they point to."""
        words = [
            each if annotation in (int, bool) else address_of(each, annotation, dtype)
            for each, annotation in zip(arguments, self.parameters.values(), strict=True)
        ]
        if CHECKING:
            call = functools.partial(_run_checked, checking.instruction_for(self.address(dtype), arguments))
        else:
            call = functools.partial(_c_function(self.address(dtype), len(words)), *words)
        vars(call)["owned"] = arguments, keep
        return call

    def file_name(self, dtype: np.dtype[Any]) -> str:
        return f"{self.name}-{self._compiled_for(dtype).name}-{machine_code.numba_target()}"

    def machine_code(self, dtype: np.dtype[Any]) -> bytes:
        """Compiles it, whatever the cache holds."""
        return machine_code.packed(self._compile(self._compiled_for(dtype)))

    def _compiled_for(self, dtype: np.dtype[Any]) -> np.dtype[Any]:
        return dtype if Reals in self.parameters.values() else np.dtype(np.float32)

    def _load(self, dtype: np.dtype[Any]) -> int:
        if not self.function.__module__.startswith(f"{kernels.__name__}."):
            return int(self._compile(dtype).address)  # the cache's key doesn't cover its source
        if kept := kernel_shelf().read(self.file_name(dtype)):
            return machine_code.load(kept)
        compiled = self._compile(dtype)
        kernel_shelf().keep(self.file_name(dtype), machine_code.packed(compiled))
        return int(compiled.address)

    def _compile(self, dtype: np.dtype[Any]) -> Any:
        kinds = [argument_type(annotation, dtype) for annotation in self.parameters.values()]
        if CHECKING:
            entry = checking.entry_for(inlined(self.function), kinds, f"{self.name}_{dtype.name}")
            return numba.cfunc(checking.ENTRY, **_OPTIONS)(entry)
        return numba.cfunc(numba.void(*kinds), **_OPTIONS)(self.function)


def inlined(function: Function) -> Function:
    """Lets kernels call a helper."""
    register_jitable(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    return function


def _c_function(address: int, arguments: int) -> Callable[..., None]:
    return ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * arguments)(address)


def _run_checked(instruction: Array) -> None:
    _c_function(int(instruction[0]), 2)(instruction.ctypes.data, 0)
    checking.raise_faults(instruction[None])
