"""The processor that kernels are compiled for."""

import os
import platform

import numpy as np
from llvmlite import binding
from numpy.typing import DTypeLike


def _host_features() -> str:
    try:
        return str(binding.get_host_cpu_features().flatten())
    except RuntimeError:
        return ""


HOST = binding.get_process_triple(), binding.get_host_cpu_name(), _host_features()
# What Numba will compile for, which its environment variables can make less than the host offers.
_is_generic = os.environ.get("NUMBA_CPU_NAME", "").lower() == "generic"
FEATURES = os.environ.get("NUMBA_CPU_FEATURES", "" if _is_generic else HOST[2])
IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
_offered = set(FEATURES.split(","))
_natural_bytes = 64 if "+avx512f" in _offered else 32 if "+avx" in _offered else 16

# LLVM splits vectors that are too wide, so any processor can test the layouts and tiles of any other.
VECTOR_BYTES = {"16": 16, "32": 32, "64": 64}.get(os.environ.get("LAYERLOOM_VECTOR_BYTES", ""), _natural_bytes)

# For each width of a product's tile, in vectors, its usual and its short height. The sums must stay in registers:
# SSE and AVX2 have 16 of them, AVX-512 and NEON 32.
TILES = {2: (6, 4), 1: (8, 4)} if IS_X86 and VECTOR_BYTES < 64 else {4: (6, 4), 2: (8, 4), 1: (8, 4)}

# For testing: every load and store is checked, and every buffer has guard bands.
CHECKING = os.environ.get("LAYERLOOM_CHECK_BOUNDS") == "1"


def lanes_of(dtype: DTypeLike) -> int:
    return VECTOR_BYTES // np.dtype(dtype).itemsize


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple
