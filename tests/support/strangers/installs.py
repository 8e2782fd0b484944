"""Copies of the checkout, and clean environments to install them in."""

import os
import runpy
import shutil
import subprocess
import sysconfig
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
CHECK_PYTHON = runpy.run_path(str(ROOT / "tools/check_python.py"))
OLDEST, NEWEST = (".".join(map(str, CHECK_PYTHON[end])) for end in ("OLDEST", "NEWEST"))


def call(*command, **options):
    """Its output. It must succeed."""
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", errors="replace", **options)
    assert done.returncode == 0, f"{command}\n{done.stdout[-6000:]}\n{done.stderr[-6000:]}"
    return done.stdout


def require_programs(*names):
    if missing := [name for name in names if not shutil.which(name)]:
        pytest.skip(f"needs the programs {', '.join(missing)}")


def project_files():
    """All that is committed or would be, as paths from the root."""
    if not (shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("needs git, and a clone")
    listed = call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    return [name for name in listed.split("\0") if name and os.path.lexists(ROOT / name)]


def copy_checkout(folder):
    """A repository that holds the working tree as it is now, without what earlier builds left there."""
    for name in project_files():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    git = ("git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    for command in (["init"], ["add", "--all"], ["commit", "--message", "The working tree"]):
        call(*git, *command, cwd=folder)
    return folder


def plain_variables(home):
    """Those of someone who has set nothing, and whose home this is."""
    ours = ("LAYERLOOM_", "NUMBA_", "PYTHON", "QT_", "XDG_", "LC_", "VIRTUAL_ENV")
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)} | {"HOME": str(home)}


class Environment:
    def __init__(self, base_python, folder):
        call(base_python, "-m", "venv", folder)
        self.scripts = Path(sysconfig.get_path("scripts", "venv", {"base": folder}))
        self.python = self.scripts / "python"
        self.packages = Path(call(self.python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").strip())

    def install(self, *arguments, **options):
        call(self.python, "-m", "pip", "install", "--quiet", "--no-compile", *arguments, **options)


def python_of(version, folder):
    """The one on the path, or else conda-forge's, put in the folder."""
    found = shutil.which(f"python{version}")
    if found and not subprocess.run([found, "-c", "import ensurepip"], capture_output=True).returncode:
        return found
    require_programs("micromamba")
    call("micromamba", "create", "--yes", "--prefix", folder, "--channel", "conda-forge", f"python={version}")
    return folder / "bin/python"
