"""The parts that a plain install leaves out, and how to add them to this very install."""

import shlex
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from layerloom.core.errors import LayerloomError

Extra: TypeAlias = Literal["cluster", "cuda", "verify"]


class Package(NamedTuple):
    module: str
    title: str
    requirement: str


# Layerloom is not on PyPI and its clone may be gone, so a command names the extra's package, as pyproject.toml does.
PACKAGES: dict[Extra, Package] = {
    "cluster": Package("distributed", "Dask", "distributed>=2025.1"),
    "cuda": Package("numba_cuda", "numba-cuda", "numba-cuda[cu13]>=0.30"),
    "verify": Package("onnxruntime", "onnxruntime", "onnxruntime>=1.20"),
}


def lack_of(extra: Extra) -> str | None:
    """If the extra is not installed, sentences that say how to get it. Nothing is imported."""
    package = PACKAGES[extra]
    if find_spec(package.module):
        return None
    if extra == "cuda" and sys.platform == "darwin":
        return "macOS has no CUDA."
    return f"{package.title} is not installed. {how_to_install(package.requirement)}"


def require_extra(extra: Extra) -> None:
    if lack := lack_of(extra):
        raise LayerloomError(lack)


def how_to_install(requirement: str) -> str:
    """A sentence that ends in a command, which works from any folder. A bare `pip` may be another Python's."""
    python, wanted = _quoted(_console_python()), f'"{requirement}"'
    if find_spec("pip"):
        command = f"{python} -m pip install {wanted}"
    elif _is_made_by_uv():
        command = f"uv pip install --python {python} {wanted}"
    else:
        command = f"{python} -m ensurepip && {python} -m pip install {wanted}"
    # PowerShell takes a path in quotes for mere text.
    return f"To get it, run{' in Command Prompt' * (sys.platform == 'win32')}: {command}"


def _console_python() -> str:
    """pythonw would install in silence."""
    python = Path(sys.executable)
    return str(python.with_name("python.exe") if python.name.lower() == "pythonw.exe" else python)


def _quoted(path: str) -> str:
    return f'"{path}"' if sys.platform == "win32" else shlex.quote(path)


def _is_made_by_uv() -> bool:
    settings = Path(sys.prefix, "pyvenv.cfg")
    return settings.is_file() and b"\nuv = " in settings.read_bytes()
