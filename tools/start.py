"""`make run` and `make test` for where there is no make, as on Windows. It needs only Python.

py tools/start.py run [PROJECT]
py tools/start.py test [PYTEST'S ARGUMENTS]
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

from check_python import obstacle

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
BIN, EXE = (VENV / "Scripts", ".exe") if sys.platform == "win32" else (VENV / "bin", "")
PYTHON = BIN / f"python{EXE}"
PARALLEL = ("--numprocesses", "auto", "--maxprocesses", "4", "--dist", "worksteal")


def install(target, *marks):
    """The marks are the Makefile's, so that neither installs what the other has."""
    changed = max((ROOT / name).stat().st_mtime for name in ("pyproject.toml", "constraints.txt"))
    if (VENV / marks[0]).exists() and (VENV / marks[0]).stat().st_mtime >= changed:
        return
    print(f"Installing Layerloom into {VENV.name}. The first time takes a minute or two.", flush=True)
    # pip comes last in a new environment, so one that was left half made is made again.
    if not (BIN / f"pip{EXE}").exists():
        if obstacle():
            sys.exit(obstacle())
        venv.create(VENV, with_pip=True, symlinks=sys.platform != "win32")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--constraint", "constraints.txt", "--editable", target]
    if subprocess.call(pip, cwd=ROOT):
        sys.exit("Layerloom could not be installed. pip says why above.")
    for mark in marks:
        (VENV / mark).touch()


def main(command="", *arguments):
    if command == "run":
        install(".", ".app")
        return subprocess.call([BIN / f"layerloom{EXE}", *arguments])
    if command == "test":
        install(".[dev]", ".dev", ".app")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        return subprocess.call([PYTHON, "-m", "pytest", *PARALLEL, *arguments], cwd=ROOT)
    return __doc__


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
