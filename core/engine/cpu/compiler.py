"""Finds every kernel. Run as a program, it compiles those whose names it is given, and prints their machine code."""

import importlib
import pkgutil
import sys

import numpy as np

from layerloom.core.engine.cpu import kernels
from layerloom.core.engine.cpu.cache import kernel_key
from layerloom.core.engine.cpu.native.kernel import Kernel


def all_kernels() -> list[Kernel]:
    names = sorted(module.name for module in pkgutil.iter_modules(kernels.__path__))
    modules = [importlib.import_module(f"{kernels.__name__}.{name}") for name in names]
    return list(dict.fromkeys(item for module in modules for item in vars(module).values() if isinstance(item, Kernel)))


def _serve(precision: str, key: str) -> None:
    """Each answer lies between question marks, on a line of its own, and asks for the next name."""
    by_name = {kernel.name: kernel for kernel in all_kernels()}
    if key != kernel_key():
        sys.exit("Layerloom has been changed since it was started. Start it again.")
    print("\n??", flush=True)
    for name in sys.stdin:
        print(f"\n?{by_name[name.strip()].machine_code(np.dtype(precision)).hex()}?", flush=True)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
