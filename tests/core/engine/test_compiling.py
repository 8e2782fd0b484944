"""The kernel cache, and other processors. Each needs a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[2]
PREDICT = """
from layerloom.core import Dense, Input, Output, chain
from support.rig import Rig
Rig(chain(Input((3,)), Dense(2), Output())).assert_engine_matches_twins()
"""


def run(code, **environment):
    environment = {**os.environ, "PYTHONPATH": str(TESTS), **{name: str(value) for name, value in environment.items()}}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_children_fill_an_empty_cache_and_a_damaged_one_is_bypassed(tmp_path):
    build = """
from layerloom.core.engine import KernelBuild, kernels_ready
before, build = kernels_ready(), KernelBuild()
build.wait()
from layerloom.core.engine.cpu.compiler import all_kernels
loaded = all(each.cache_hits for kernel in all_kernels() for each in kernel._compiled.values())
print(before, kernels_ready(), build.done == build.total == len(all_kernels()), loaded)
"""
    assert run(build, LAYERLOOM_CACHE=tmp_path) == ["False", "True", "True", "True"]
    for cached in tmp_path.rglob("*.nb?"):
        cached.write_bytes(cached.read_bytes()[:100])
    ready = "from layerloom.core.engine import kernels_ready; print(kernels_ready())"
    assert run(PREDICT + ready, LAYERLOOM_CACHE=tmp_path) == ["False"]


def test_a_cancelled_build_leaves_the_cache_unfinished(tmp_path):
    code = """
import threading, time
from layerloom.core.engine import KernelBuild, kernels_ready
build = KernelBuild()
waiting = threading.Thread(target=build.wait)
waiting.start()
while not build.done:
    time.sleep(0.01)
build.cancel()
waiting.join()
print(kernels_ready(), build.done < build.total)
"""
    assert run(code, LAYERLOOM_CACHE=tmp_path) == ["False", "True"]


def test_what_a_network_needs_is_compiled_first_and_by_the_children(tmp_path):
    code = f"""
import threading
from layerloom.core.engine import KernelBuild
build, usable = KernelBuild(), threading.Event()
waiting = threading.Thread(target=build.wait, args=[usable.set])
waiting.start()
usable.wait()
{PREDICT}
from layerloom.core.engine.cpu.compiler import all_kernels
loaded = all(each.cache_hits for kernel in all_kernels() for each in kernel._compiled.values())
print(build.done < build.total, loaded)
build.cancel()
waiting.join()
"""
    assert run(code, LAYERLOOM_CACHE=tmp_path) == ["True", "True"]


def test_a_cache_that_cannot_be_written_gives_way_to_a_temporary_one(tmp_path):
    (tmp_path / "file").touch()
    code = "from layerloom.core.engine.cpu.cache import cache_root; print(cache_root().is_dir())"
    assert run(code, LAYERLOOM_CACHE=tmp_path / "file" / "cache") == ["True"]


@pytest.mark.parametrize(
    ("environment", "width"), [({"NUMBA_CPU_NAME": "generic"}, "16"), ({"LAYERLOOM_VECTOR_BYTES": "64"}, "64")]
)
def test_every_layer_is_right_at_other_vector_widths(environment, width):
    code = """
from layerloom.core.engine.cpu.target import VECTOR_BYTES
from support.layer_cases import CASES, case_graph
from support.rig import Rig
for case in CASES:
    Rig(case_graph(*case), samples=11).assert_engine_matches_twins()
print(VECTOR_BYTES)
"""
    assert run(code, **environment) == [width]
