"""All the kernels: the whole cache, the checking mode, and other processors. Each first compiles for minutes."""

import json
import time

import numpy as np
import psutil
import pytest

from support.kernel_cache import output_of, run_python, start_python
from support.systems import posix_only

pytestmark = [pytest.mark.acceptance, pytest.mark.timeout(3600)]

KERNEL_TESTS = [
    *(f"tests/core/engine/test_{name}.py" for name in ("door", "networks", "threads", "tracing", "vector_maths")),
    "tests/core/layers",
    "tests/core/detection_layers",
    *(
        f"tests/core/training/test_{name}.py"
        for name in ("augmentation", "batch_norm", "losses", "optimisers", "predictor_and_profile")
    ),
]

# A network runs while the build is under way. It has no console, compiles nothing itself, and writes only to the cache.
BUILD = """
import json, os, sys, threading
from layerloom.core import Dense, Input, Output, chain
from layerloom.core.engine import KernelBuild, kernels_ready
from layerloom.core.engine.cpu.native.kernel import Kernel
from support.rig import Rig

def note(event, details):
    if event == "open" and isinstance(details[0], str) and details[2] & (os.O_WRONLY | os.O_RDWR):
        written.append(details[0])

written, console, sys.stdout, sys.stderr, Kernel._compile = [], sys.stdout, None, None, None
sys.dont_write_bytecode = True
sys.addaudithook(note)
before, build, usable = kernels_ready(), KernelBuild(), threading.Event()
waiting = threading.Thread(target=build.wait, args=[usable.set])
waiting.start()
usable.wait()
Rig(chain(Input((3,)), Dense(2), Output())).assert_engine_matches_twins()
early = build.done < build.total
waiting.join()
strays = [path for path in written if not path.startswith(os.path.realpath(os.environ["LAYERLOOM_CACHE"]))]
print(json.dumps([before, kernels_ready(), build.done, build.total, early, strays]), file=console)
"""
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))\n"


def run_kernel_tests(**environment):
    options = "-q", "-x", "-p", "no:cacheprovider", "-W", "error::pytest.PytestUnraisableExceptionWarning"
    # The first test to need the kernels compiles them, so only this file's time limit can be kept.
    print(run_python("-m", "pytest", "--timeout=0", *options, *KERNEL_TESTS, **environment).splitlines()[-1])


@posix_only("a limit on the size of files")
def test_the_whole_cache_outlives_a_kill_two_builds_at_once_damage_and_a_full_disk(tmp_path):
    def build(prelude=""):
        return start_python("-c", prelude + BUILD, LAYERLOOM_CACHE=cache)

    def kernels():
        return sorted(cache.rglob("[!.]*-float32-*"))

    cache = tmp_path / "Zoë’s café"
    with build() as killed:
        while len(kernels()) < 2:
            assert killed.poll() is None
            time.sleep(0.05)
        for process in (*psutil.Process(killed.pid).children(), killed):
            process.kill()
    for before, after, done, total, early, strays in [json.loads(output_of(each)) for each in [build(), build()]]:
        assert (before, after, done, early, strays) == (False, True, total, True, [])
        assert 30 < total < len(kernels())
    assert json.loads(output_of(build())) == [True, True, 0, 0, False, []]

    short, garbage, flipped = (
        next(path for path in kernels() if path.name.startswith(name)) for name in ("judge-", "pick-", "run_steps-")
    )
    short.write_bytes(short.read_bytes()[:-1])
    garbage.write_bytes(np.random.default_rng(0).bytes(5000))
    code = bytearray(flipped.read_bytes())
    code[600] ^= 1
    flipped.write_bytes(code)
    for prelude in (FULL_DISK, ""):
        assert json.loads(output_of(build(prelude)))[:4] == [False, True, 3, 3]
    assert json.loads(output_of(build()))[:4] == [True, True, 0, 0]


def test_no_kernel_leaves_its_buffers():
    run_kernel_tests(LAYERLOOM_CHECK_BOUNDS=1)


def test_the_kernels_pass_on_a_generic_processor():
    run_kernel_tests(NUMBA_CPU_NAME="generic")


@pytest.mark.parametrize("width", ["16", "32", "64"])
def test_every_layer_is_right_and_in_bounds_with_vectors_of_each_width(width):
    code = """
from layerloom.core.engine.cpu.target import VECTOR_BYTES
from support.layer_cases import CASES, case_graph
from support.rig import Rig
for case in CASES:
    Rig(case_graph(*case), samples=11).assert_engine_matches_twins()
print(VECTOR_BYTES)
"""
    assert run_python("-c", code, LAYERLOOM_VECTOR_BYTES=width, LAYERLOOM_CHECK_BOUNDS=1) == width


# What Python, Numba and the C library offer on every system.
PORTABLE = {"memset", "memcpy", "memmove", "bzero", "chkstk"} | {
    name + suffix
    for name in ("exp", "log", "log1p", "asinh", "erfc", "pow", "sqrt", "fmod", "floor")
    for suffix in ("", "f")
}


@pytest.mark.parametrize(
    ("machine", "triples"),
    [("aarch64", ["aarch64-unknown-linux-gnu", "arm64-apple-macosx"]), ("AMD64", ["x86_64-pc-windows-msvc"])],
)
def test_the_kernels_compile_for_other_systems_and_call_nothing_that_those_lack(machine, triples):
    called = json.loads(run_python("-m", "support.other_targets", machine, *triples, NUMBA_CPU_NAME="generic"))
    for triple in triples:
        assert "exp" in called[triple]
        assert {name for name in called[triple] if not name.startswith(("Py", "numba_"))} <= PORTABLE
