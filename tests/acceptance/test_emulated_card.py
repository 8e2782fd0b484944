"""The CUDA tests at full size, on the compiled kernels, through a stand-in for the driver."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [pytest.mark.acceptance, pytest.mark.timeout(3600)]


def test_the_cards_tests_pass_on_an_emulated_one(tmp_path):
    from support.emulated_card import build_driver

    build_driver(tmp_path)
    folder = Path(__file__).parents[1] / "core/engine/cuda"
    command = [sys.executable, "-m", "pytest", "--timeout=1800", folder, f"--ignore={folder / 'test_compiling.py'}"]
    done = subprocess.run(command, env=os.environ | {"LAYERLOOM_TEST_CARD": "1", "LD_LIBRARY_PATH": str(tmp_path)})
    assert done.returncode == 0
