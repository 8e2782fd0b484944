"""Compiled kernels, kept on disk. Numba's compiler holds the GIL, so it runs in child processes."""

import hashlib
import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.metadata import version
from pathlib import Path

from layerloom.core.engine.cores import usable_cores
from layerloom.core.engine.cpu.cache import cache_root
from layerloom.core.engine.cuda.kernel import Variant
from layerloom.core.engine.devices import DeviceError
from layerloom.core.formats.atomic import write_bytes

_HERE = Path(__file__).parent
_MOST_COMPILERS = 4
_DIGEST_BYTES = hashlib.sha256().digest_size


def binaries_for(variants: Sequence[Variant], capability: tuple[int, int]) -> dict[Variant, tuple[str, bytes]]:
    """For each, its entry's name and its machine code."""
    folder = cache_root() / "cuda" / f"{_fingerprint()}-sm_{capability[0]}{capability[1]}"
    missing = sorted(each.name for each in variants if not _read(folder / each.name))
    if count := min(len(missing), usable_cores(), _MOST_COMPILERS):
        with ThreadPoolExecutor(count) as pool:
            list(pool.map(lambda first: _compile(missing[first::count], capability, folder), range(count)))
    found = {each: binary for each in variants if (binary := _read(folder / each.name))}
    if len(found) < len(variants):
        raise DeviceError(f"The kernels for the graphics card can't be kept in {folder}.")
    return found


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


def _compile(names: Sequence[str], capability: tuple[int, int], folder: Path) -> None:
    module = "layerloom.core.engine.cuda.compiler"
    command = [sys.executable, "-P", "-m", module, str(folder), *map(str, capability), *names]
    hidden = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "0"}
    done = subprocess.run(
        command, capture_output=True, text=True, errors="replace", env=environment, creationflags=hidden
    )
    if done.returncode:
        cause = (done.stderr.strip().splitlines() or [f"exit status {done.returncode}"])[-1]
        raise DeviceError(f"The kernels for the graphics card can't be compiled: {cause}")


@cache
def _fingerprint() -> str:
    """Of all that shapes the machine code. Kernels take constants from `core/program`."""
    program = _HERE.parents[1] / "program"
    own = [*sorted(_HERE.glob("kernels/*.py")), *(_HERE / f"{name}.py" for name in ("kernel", "geometry", "compiler"))]
    sources = b"\0".join(path.read_bytes() for path in (*own, *sorted(program.rglob("*.py"))))
    return hashlib.sha256(f"{version('numba-cuda')} {version('cuda-bindings')}".encode() + sources).hexdigest()[:16]
