"""Which compiled kernels are this processor's. Asking needs no Numba."""

import os
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from layerloom.core.engine.cache import Shelf, digest
from layerloom.core.engine.cpu import target
from layerloom.core.program import augmentation, objective, optimiser, random_stream

_HERE = Path(__file__).parent
_SOURCES = (
    *sorted(_HERE.glob("kernels/*.py")),
    *sorted(_HERE.glob("native/*.py")),
    Path(target.__file__),
    *(Path(module.__file__ or "") for module in (augmentation, objective, optimiser, random_stream)),
)
_NUMBA_SETTINGS = ("CPU_NAME", "ENABLE_AVX", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "BOUNDSCHECK", "DEBUGINFO")


@cache
def kernel_key() -> str:
    """Of all that shapes the machine code."""
    tools = sys.version, version("numba"), version("llvmlite")
    processor = *target.HOST, target.FEATURES, str((target.IS_X86, target.VECTOR_BYTES, target.CHECKING))
    settings = (os.environ.get(f"NUMBA_{name}", "") for name in _NUMBA_SETTINGS)
    return digest([*tools, *processor, *settings, *(path.read_text(encoding="utf-8") for path in _SOURCES)])


@cache
def kernel_shelf() -> Shelf:
    return Shelf(kernel_key())


def kernels_ready(precision: str = "float32") -> bool:
    """Whether every kernel is in the cache, and whole."""
    listed = kernel_shelf().read(f"all-{precision}")
    return listed is not None and all(map(kernel_shelf().read, listed.decode().split()))


def list_kernels(precision: str, files: Iterable[str]) -> None:
    """Says which files `kernels_ready` is to look for."""
    listed = " ".join(files).encode()
    if kernel_shelf().read(f"all-{precision}") != listed:
        kernel_shelf().keep(f"all-{precision}", listed)
