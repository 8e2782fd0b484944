"""Where compiled kernels are kept."""

import hashlib
import os
import sys
import tempfile
from functools import cache
from importlib.metadata import version
from pathlib import Path

import platformdirs

from layerloom.core.engine.cpu import target
from layerloom.core.program import augmentation, objective, optimiser, random_stream

_HERE = Path(__file__).parent
_SOURCES = (
    *sorted(_HERE.glob("kernels/*.py")),
    *sorted(_HERE.glob("native/*.py")),
    Path(target.__file__),
    *(Path(module.__file__ or "") for module in (augmentation, objective, optimiser, random_stream)),
)


@cache
def cache_root() -> Path:
    """`LAYERLOOM_CACHE` or the user's cache folder; where that can't be written, a private temporary one."""
    root = Path(os.environ.get("LAYERLOOM_CACHE") or platformdirs.user_cache_path("layerloom", appauthor=False))
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        return Path(_scratch().name)
    return root


@cache
def kernel_folder() -> Path:
    """Named by all that shapes the machine code, since Numba's own check misses edits to what a kernel imports."""
    facts = [sys.version, version("numba"), version("llvmlite"), target.FEATURES, str(target.VECTOR_BYTES)]
    facts.append(os.environ.get("NUMBA_CPU_NAME", ""))
    return cache_root() / "kernels" / _digest(facts + [path.read_text(encoding="utf-8") for path in _SOURCES])


def completion_mark(precision: str) -> Path:
    """Exists once every kernel is cached. Numba files kernels by their source's path and date, so the name does too."""
    return kernel_folder() / f"{precision}-{_digest([f'{path} {path.stat().st_mtime}' for path in _SOURCES])}"


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="layerloom-", ignore_cleanup_errors=True)


def _digest(texts: list[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:16]
