"""Compiles, or loads from the cache, every kernel. Run as a program, it does one share of them."""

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


def load_kernels(precision: str = "float32", share: int = 0, shares: int = 1) -> Iterator[Kernel]:
    for kernel in all_kernels()[share::shares]:
        kernel.address(np.dtype(precision))
        yield kernel


if __name__ == "__main__":
    for _ in load_kernels(sys.argv[1], int(sys.argv[2]), int(sys.argv[3])):
        print(len(all_kernels()), flush=True)
