"""An empty kernel cache, and processes that compile for other processors."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from layerloom.core.engine.cache import cache_root
from layerloom.core.engine.cpu.cache import kernel_key, kernel_shelf

TESTS = Path(__file__).parents[1]


def forget_the_cache():
    """Leaves this process knowing no more of it than a new one would."""
    for remembered in (cache_root, kernel_key, kernel_shelf):
        remembered.cache_clear()


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    """Its path has a space and accents. The temporary folder is the test's own too."""
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    monkeypatch.setenv("LAYERLOOM_CACHE", str(tmp_path / "Zoë’s café" / "cache"))
    forget_the_cache()
    yield Path(os.environ["LAYERLOOM_CACHE"])
    forget_the_cache()


def start_python(*arguments, **environment):
    paths = os.pathsep.join(filter(None, [str(TESTS), os.environ.get("PYTHONPATH")]))
    environment = {**os.environ, "PYTHONPATH": paths, **{name: str(value) for name, value in environment.items()}}
    return subprocess.Popen(
        [sys.executable, "-X", "utf8", *map(str, arguments)],
        env=environment,
        cwd=TESTS.parent,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    )


def output_of(process):
    output, errors = process.communicate()
    assert process.returncode == 0, output[-5000:] + errors[-5000:]
    return output.strip()


def run_python(*arguments, **environment):
    return output_of(start_python(*arguments, **environment))
