"""Compiled kernels, kept on disk. Numba's compiler holds the GIL, so it runs in child processes."""

import hashlib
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

from layerloom.core.engine.cores import usable_cores
from layerloom.core.engine.cpu.cache import cache_root
from layerloom.core.engine.cuda.kernel import Variant
from layerloom.core.engine.devices import DeviceError
from layerloom.core.formats.atomic import write_bytes

_HERE = Path(__file__).parent
_MOST_COMPILERS = 4
_POLL_SECONDS = 0.1
_DIGEST_BYTES = hashlib.sha256().digest_size


def binaries_for(variants: Sequence[Variant], capability: tuple[int, int]) -> dict[Variant, tuple[str, bytes]]:
    """For each, its entry's name and its machine code."""
    compile_missing(variants, capability, lambda _: True)
    folder = _folder(capability)
    found = {each: binary for each in variants if (binary := _read(folder / each.name))}
    if len(found) < len(variants):
        raise DeviceError(f"The kernels for the graphics card can't be kept in {folder}.")
    return found


def compile_missing(variants: Sequence[Variant], capability: tuple[int, int], go_on: Callable[[float], bool]) -> bool:
    """False if `go_on`, which hears of the share that is done, says no. What was compiled by then is kept."""
    folder = _folder(capability)
    missing = sorted(each.name for each in variants if not _read(folder / each.name))
    count = min(len(missing), usable_cores(), _MOST_COMPILERS)
    with ExitStack() as stack:
        logs = [stack.enter_context(TemporaryFile("w+", errors="replace")) for _ in range(count)]
        children = [
            stack.enter_context(_compiler(missing[first::count], capability, folder, log))
            for first, log in enumerate(logs)
        ]
        for child, log in zip(children, logs, strict=True):
            while child.poll() is None:
                if not go_on(sum((folder / name).exists() for name in missing) / len(missing)):
                    return False
                time.sleep(_POLL_SECONDS)
            if child.returncode:
                log.seek(0)
                cause = (log.read().strip().splitlines() or [f"exit status {child.returncode}"])[-1]
                raise DeviceError(f"The kernels for the graphics card can't be compiled: {cause}")
    return True


def keep(path: Path, entry: str, binary: bytes) -> None:
    content = entry.encode() + b"\n" + binary
    path.parent.mkdir(parents=True, exist_ok=True)
    write_bytes(path, hashlib.sha256(content).digest() + content)


def _read(path: Path) -> tuple[str, bytes] | None:
    """Nothing if it is absent or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    digest, content = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
    entry, _, binary = content.partition(b"\n")
    return (entry.decode(), binary) if hashlib.sha256(content).digest() == digest else None


def _folder(capability: tuple[int, int]) -> Path:
    return cache_root() / "cuda" / f"{_fingerprint()}-sm_{capability[0]}{capability[1]}"


@contextmanager
def _compiler(
    names: Sequence[str], capability: tuple[int, int], folder: Path, log: IO[str]
) -> Iterator[subprocess.Popen[bytes]]:
    module = "layerloom.core.engine.cuda.compiler"
    with subprocess.Popen(
        [sys.executable, "-P", "-m", module, str(folder), *map(str, capability), *names],
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        env=os.environ | {"NUMBA_ENABLE_CUDASIM": "0"},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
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
    sources = b"\0".join(path.read_bytes() for path in (*own, *sorted(program.rglob("*.py"))))
    return hashlib.sha256(f"{version('numba-cuda')} {version('cuda-bindings')}".encode() + sources).hexdigest()[:16]
