"""Compiled kernels, kept on disk. Numba's compiler holds the GIL, so it runs in child processes."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from layerloom.core.engine.cache import Shelf, cache_root, digest
from layerloom.core.engine.cores import usable_cores
from layerloom.core.engine.cuda.kernel import Variant
from layerloom.core.engine.devices import DeviceError
from layerloom.core.processes import NO_CONSOLE

_HERE = Path(__file__).parent
_MOST_COMPILERS = 4
_POLL_SECONDS = 0.1


def binaries_for(variants: Sequence[Variant], capability: tuple[int, int]) -> dict[Variant, tuple[str, bytes]]:
    """For each, its entry's name and its machine code."""
    compile_missing(variants, capability, lambda _: True)
    shelf, found = shelf_for(capability), {}
    for variant in variants:
        if not (kept := shelf.read(variant.name)):
            raise DeviceError(f"The kernels for the graphics card can't be kept in {shelf.folder}. Is the disk full?")
        entry, _, binary = kept.partition(b"\n")
        found[variant] = entry.decode(), binary
    return found


def compile_missing(variants: Sequence[Variant], capability: tuple[int, int], go_on: Callable[[float], bool]) -> bool:
    """False if `go_on`, which hears of the share that is done, says no. What was compiled by then is kept."""
    shelf = shelf_for(capability)
    missing = sorted(each.name for each in variants if not shelf.read(each.name))
    count = min(len(missing), usable_cores(), _MOST_COMPILERS)
    with ExitStack() as stack:
        logs = [stack.enter_context(TemporaryFile("w+", encoding="utf-8", errors="replace")) for _ in range(count)]
        children = [
            stack.enter_context(_compiler(missing[first::count], capability, log)) for first, log in enumerate(logs)
        ]
        for child, log in zip(children, logs, strict=True):
            while child.poll() is None:
                if not go_on(sum((shelf.folder / name).exists() for name in missing) / len(missing)):
                    return False
                time.sleep(_POLL_SECONDS)
            if child.returncode:
                log.seek(0)
                cause = (log.read().strip().splitlines() or [f"exit status {child.returncode}"])[-1]
                raise DeviceError(f"The kernels for the graphics card can't be compiled: {cause}")
    return True


def keep(shelf: Shelf, variant: Variant, entry: str, binary: bytes) -> None:
    shelf.keep(variant.name, entry.encode() + b"\n" + binary)


def shelf_for(capability: tuple[int, int]) -> Shelf:
    return Shelf(digest([_fingerprint(), str(capability)]))


@contextmanager
def _compiler(names: Sequence[str], capability: tuple[int, int], log: IO[str]) -> Iterator[subprocess.Popen[bytes]]:
    module = "layerloom.core.engine.cuda.compiler"
    with subprocess.Popen(
        [sys.executable, "-P", "-X", "utf8", "-m", module, *map(str, capability), *names],
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        env=os.environ | {"NUMBA_ENABLE_CUDASIM": "0", "LAYERLOOM_CACHE": str(cache_root())},
        creationflags=NO_CONSOLE,
    ) as child:
        try:
            yield child
        finally:
            child.kill()


@cache
def _fingerprint() -> str:
    """Of all that shapes the machine code. Kernels take constants from `core/program`."""
    program = _HERE.parents[1] / "program"
    own = [*sorted(_HERE.glob("kernels/*.py")), *(_HERE / f"{name}.py" for name in ("kernel", "geometry", "compiler"))]
    sources = (path.read_text(encoding="utf-8") for path in (*own, *sorted(program.rglob("*.py"))))
    return digest([*map(version, ("numba", "numba-cuda", "cuda-bindings")), *sources])
