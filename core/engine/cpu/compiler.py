"""Compiles, or loads from the cache, every kernel. Run as a program, it does those whose names it is given."""

import importlib
import pkgutil
import sys
from collections.abc import Iterator

import numpy as np

from layerloom.core.engine.cpu import kernels
from layerloom.core.engine.cpu.native.kernel import Kernel


def all_kernels() -> list[Kernel]:
    names = sorted(module.name for module in pkgutil.iter_modules(kernels.__path__))
    modules = [importlib.import_module(f"{kernels.__name__}.{name}") for name in names]
    return list(dict.fromkeys(item for module in modules for item in vars(module).values() if isinstance(item, Kernel)))


def load_kernels(precision: str = "float32") -> Iterator[Kernel]:
    for kernel in all_kernels():
        kernel.address(np.dtype(precision))
        yield kernel


def _serve(precision: str) -> None:
    by_name = {kernel.name: kernel for kernel in all_kernels()}
    print("?", flush=True)
    for name in sys.stdin:
        by_name[name.strip()].address(np.dtype(precision))
        print("?", flush=True)


if __name__ == "__main__":
    _serve(sys.argv[1])
