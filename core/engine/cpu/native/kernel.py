"""Compiles a plain function into a C function, once per number type, and keeps it on disk."""

import ctypes
import functools
import inspect
import shutil
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import register_jitable

from layerloom.core.arrays import Array
from layerloom.core.engine.cpu.build import await_kernels
from layerloom.core.engine.cpu.cache import kernel_folder
from layerloom.core.engine.cpu.native.pointers import Reals, argument_type

Function = TypeVar("Function", bound=Callable[..., Any])

# With no runtime, a kernel that would allocate fails to compile.
_OPTIONS = {"error_model": "numpy", "_nrt": False}
_compiling = threading.Lock()


class Kernel:
    """Use it as a decorator. Arguments are `int`, `bool` or one of the pointers."""

    def __init__(self, function: Callable[..., None]) -> None:
        self.function, self.name = function, function.__name__
        self.parameters = {name: each.annotation for name, each in inspect.signature(function).parameters.items()}
        self._compiled: dict[np.dtype[Any], Any] = {}

    def address(self, dtype: np.dtype[Any]) -> int:
        if Reals not in self.parameters.values():
            dtype = np.dtype(np.float32)
        if dtype not in self._compiled:
            await_kernels([self.name], dtype.name)
            with _compiling:
                if dtype not in self._compiled:
                    self._compiled[dtype] = self._compile(dtype)
        return int(self._compiled[dtype].address)

    def run(self, dtype: np.dtype[Any], *arguments: Array | int) -> None:
        """Calls it now, without the GIL."""
        self.bind(dtype, *arguments)()

    def bind(self, dtype: np.dtype[Any], *arguments: Array | int, keep: object = None) -> Callable[[], None]:
        """The call, ready to be made often. It keeps alive its arrays, and `keep`, which owns what they point to."""
        function = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * len(self.parameters))(self.address(dtype))
        call = functools.partial(
            function, *(each.ctypes.data if isinstance(each, np.ndarray) else each for each in arguments)
        )
        vars(call)["owned"] = arguments, keep
        return call

    def _compile(self, dtype: np.dtype[Any]) -> Any:
        real = numba.from_dtype(dtype)
        signature = numba.void(*(argument_type(annotation, real) for annotation in self.parameters.values()))
        previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(kernel_folder())
        try:
            return numba.cfunc(signature, cache=True, **_OPTIONS)(self.function)
        except numba.NumbaError:
            raise
        except Exception:
            # A damaged or unwritable cache fails in many ways. Drop it, so that the next start builds it anew.
            shutil.rmtree(kernel_folder(), ignore_errors=True)
            return numba.cfunc(signature, **_OPTIONS)(self.function)
        finally:
            numba.config.CACHE_DIR = previous


def inlined(function: Function) -> Function:
    """Lets kernels call a helper."""
    register_jitable(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    return function
