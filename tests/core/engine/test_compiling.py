"""Compiling in child processes, with three tiny kernels. tests/acceptance/test_kernels.py has the whole build."""

import errno
import os
import subprocess
import sys

import numpy as np
import pytest

from layerloom.core.engine import KernelBuild, kernels_ready
from layerloom.core.engine.cpu import build as building
from layerloom.core.engine.cpu import compiler
from layerloom.core.engine.cpu.cache import kernel_shelf
from layerloom.core.engine.cpu.kernels.copying import pick
from layerloom.core.engine.cpu.kernels.elementwise import pass_on
from layerloom.core.engine.cpu.kernels.winners import add_picked
from layerloom.core.engine.cpu.native.kernel import Kernel
from layerloom.core.errors import LayerloomError
from support.kernel_cache import forget_the_cache, run_python

SINGLE = np.dtype(np.float32)


@pytest.fixture
def restart(empty_cache, monkeypatch):
    """Gives the kernels of a new process, in which only one child, and never the process itself, may compile."""

    def fresh():
        forget_the_cache()
        kernels = [Kernel(each.function) for each in (pass_on, add_picked, pick)]
        monkeypatch.setattr(compiler, "all_kernels", lambda: kernels)
        return kernels

    monkeypatch.setattr(Kernel, "_compile", lambda *_: pytest.fail("the window would freeze"))
    monkeypatch.setattr(building, "usable_cores", lambda: 1)
    return fresh


def assert_picks(kernel):
    picked = np.zeros(1, SINGLE)
    kernel.run(SINGLE, np.array([5, 6], SINGLE), picked, np.ones(1, np.int32), 1)
    assert picked == 6


def test_children_fill_the_cache_with_no_console_and_mend_it_on_a_full_disk(restart, empty_cache, monkeypatch):
    def started(*arguments, creationflags, **options):
        flags.append(creationflags)
        return popen(*arguments, **options)

    def refuse(handle):
        raise OSError(errno.ENOSPC, "No space left on device")

    flags, popen, kernels, build = [], subprocess.Popen, restart(), KernelBuild()
    with monkeypatch.context() as patch:
        patch.setattr(building, "NO_CONSOLE", 0x08000000)
        patch.setattr(subprocess, "Popen", started)
        for stream in ("stdin", "stdout", "stderr"):
            patch.setattr(sys, stream, None)
        assert not kernels_ready()
        build.wait(lambda: assert_picks(kernels[-1]))
    assert (build.done, build.total, flags) == (3, 3, [0x08000000])
    order = [name.partition("-")[0] for name in kernel_shelf()._held]
    assert order == ["all", "pick", "pass_on", "add_picked"], "what is waited for comes first"

    restart()
    assert kernels_ready()
    (build := KernelBuild()).wait()
    assert build.total == 0

    (damaged,) = empty_cache.rglob("pick-*")
    damaged.write_bytes(damaged.read_bytes()[:100])
    monkeypatch.setattr(os, "fsync", refuse)
    kernels = restart()
    assert not kernels_ready()
    (build := KernelBuild()).wait()
    assert build.done == build.total == 1
    assert_picks(kernels[-1])


def stand_in(monkeypatch, script):
    """For the compiler."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    monkeypatch.setattr(
        building, "_start_compiler", lambda _: subprocess.Popen([sys.executable, "-Sc", script], **pipes)
    )


def test_what_another_process_compiles_meanwhile_is_not_compiled_again(restart, monkeypatch):
    def other_process():
        for kernel in kernels:
            kernel_shelf().keep(kernel.file_name(SINGLE), b"its code")

    kernels, build = restart(), KernelBuild()
    monkeypatch.setattr(Kernel, "address", lambda *_: 0)
    stand_in(monkeypatch, "import sys; print('??', flush=True); sys.exit(bool(sys.stdin.read()))")
    start = building._start_compiler
    monkeypatch.setattr(building, "_start_compiler", lambda precision: other_process() or start(precision))
    build.wait()
    assert build.done == 3


def test_half_an_answer_from_a_child_that_was_killed_is_not_kept(restart, empty_cache, monkeypatch):
    restart()
    stand_in(monkeypatch, "print('??', flush=True); input(); print('?abcd', end=''); raise SystemExit(9)")
    with pytest.raises(LayerloomError, match="could not be compiled: the compiler ended with status 9"):
        KernelBuild().wait()
    assert [path.name for path in empty_cache.rglob("*-float32*")] == ["all-float32"]


def test_a_cancelled_build_leaves_the_cache_unfinished(restart):
    kernels, build = restart(), KernelBuild()

    def cancel():
        build.cancel()
        with pytest.raises(LayerloomError, match="cancelled"):
            kernels[0].address(SINGLE)

    build.wait(cancel)
    assert not kernels_ready() and build.done < build.total


def test_a_child_that_cannot_start_or_has_other_sources_says_so(restart, monkeypatch, tmp_path):
    restart()
    monkeypatch.setattr(building, "kernel_key", lambda: "before an upgrade")
    with pytest.raises(LayerloomError, match="changed since it was started"):
        KernelBuild().wait()
    monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))
    with pytest.raises(LayerloomError, match="gone can't be started"):
        KernelBuild().wait()


@pytest.mark.acceptance
def test_a_network_is_right_on_a_generic_processor():
    code = """
from layerloom.core import Conv2d, Dense, Input, Output, chain
from layerloom.core.engine.cpu.target import FEATURES, VECTOR_BYTES
from support.rig import Rig
Rig(chain(Input((3, 5, 6)), Conv2d(19, 3), Dense(7), Output()), samples=11).assert_engine_matches_twins()
print(VECTOR_BYTES, FEATURES)
"""
    assert run_python("-c", code, NUMBA_CPU_NAME="generic") == "16"
