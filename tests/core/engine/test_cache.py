"""The kernel cache, with one tiny kernel. tests/acceptance/test_kernels.py has the whole build."""

import errno
import os
import shutil
import time
from functools import cache

import numpy as np
import pytest

from layerloom.core.engine.cache import Shelf, cache_root
from layerloom.core.engine.cpu import cache as keys
from layerloom.core.engine.cpu import target
from layerloom.core.engine.cpu.kernels.copying import pick
from layerloom.core.engine.cpu.native import machine_code
from layerloom.core.engine.cpu.native.kernel import Kernel
from support.kernel_cache import forget_the_cache
from support.systems import posix_only

SINGLE = np.dtype(np.float32)


@cache
def compiled():
    return pick._compile(SINGLE)


def start():
    """Runs the kernel as a new process would, and says where its code came from."""
    forget_the_cache()
    kernel, asked, picked = Kernel(pick.function), [], np.zeros(2, SINGLE)
    kernel._compile = lambda dtype: asked.append(dtype) or compiled()
    kernel.run(SINGLE, np.array([5, 6, 7], SINGLE), picked, np.array([2, 0], np.int32), 2)
    assert picked.tolist() == [7, 5]
    return "compiler" if asked else "cache"


@pytest.fixture
def kept(empty_cache):
    assert start() == "compiler"
    (path,) = empty_cache.rglob("pick-*")
    return path


def test_a_kernel_is_compiled_once_and_nothing_is_unpickled(kept, monkeypatch):
    for name in ("load", "loads"):
        monkeypatch.setattr(f"pickle.{name}", lambda *_: pytest.fail("something was unpickled"))
    assert start() == "cache"


def flipped(stored):
    code = machine_code.unpacked(machine_code.packed(compiled()))[1]
    at = stored.index(code) + len(code) // 4
    return stored[:at] + bytes([stored[at] ^ 1]) + stored[at + 1 :]


DAMAGE = {
    "empty": lambda stored: b"",
    "cut short": lambda stored: stored[:-1],
    "half written": lambda stored: stored[: len(stored) // 2].ljust(len(stored), b"\0"),
    "garbage": lambda stored: np.random.default_rng(0).bytes(len(stored)),
    "longer": lambda stored: stored + b"\0",
    "one bit of machine code": flipped,
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_kernel_is_compiled_again_and_replaced(kept, damage):
    kept.write_bytes(damage(kept.read_bytes()))
    kept.chmod(0o444)
    assert (start(), start()) == ("compiler", "cache")


@pytest.mark.parametrize("levels", [1, 2, 3])
def test_the_cache_may_be_emptied_while_it_is_in_use(kept, levels):
    shutil.rmtree(kept.parents[levels - 1])
    keys.kernel_shelf().keep("later", b"code")
    assert Shelf(keys.kernel_key()).read("later") == b"code"


def test_a_file_in_the_place_of_the_folder_is_replaced(kept):
    shutil.rmtree(kept.parent)
    kept.parent.touch()
    assert (start(), start()) == ("compiler", "cache")


CHANGES = {
    "system": lambda patch: patch.setattr(target, "HOST", ("another-system", *target.HOST[1:])),
    "model": lambda patch: patch.setattr(target, "HOST", (target.HOST[0], "another-model", target.HOST[2])),
    "features": lambda patch: patch.setattr(target, "HOST", (*target.HOST[:2], "+another")),
    "features asked for": lambda patch: patch.setattr(target, "FEATURES", "+another"),
    "vectors": lambda patch: patch.setattr(target, "VECTOR_BYTES", 2 * target.VECTOR_BYTES),
    "checking": lambda patch: patch.setattr(target, "CHECKING", not target.CHECKING),
    "python": lambda patch: patch.setattr(keys.sys, "version", "another"),
    "numba": lambda patch: patch.setattr(
        keys, "version", lambda name, real=keys.version: real(name) * (name != "numba")
    ),
    "llvm": lambda patch: patch.setattr(
        keys, "version", lambda name, real=keys.version: real(name) * (name == "numba")
    ),
    "numba's settings": lambda patch: patch.setenv("NUMBA_SLP_VECTORIZE", "1"),
    "numba's target": lambda patch: patch.setattr(machine_code, "numba_target", lambda: "another"),
    "sources": lambda patch: patch.setattr(keys, "_SOURCES", keys._SOURCES[1:]),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_code_that_was_made_for_anything_else_is_never_run(kept, change, empty_cache):
    with pytest.MonkeyPatch.context() as patch:
        change(patch)
        assert start() == "compiler"
        (other,) = set(empty_cache.rglob("pick-*")) - {kept}
        shutil.copy(kept, other)
        assert start() == "compiler"
    assert start() == "cache"


def test_the_key_covers_every_module_that_a_kernel_takes_from():
    covered = {path.resolve() for path in keys._SOURCES}
    for source in covered:
        if source.parent.name in ("kernels", "native"):
            lines = source.read_text(encoding="utf-8").splitlines()
            for module in (line.split()[1] for line in lines if line.startswith("from layerloom.core.program")):
                assert source.parents[3].joinpath(*module.split(".")[2:]).with_suffix(".py") in covered


def test_a_full_disk_costs_only_the_keeping(empty_cache, monkeypatch):
    def refuse(handle):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", refuse)
        assert (start(), start()) == ("compiler", "compiler")
        assert not [path for path in empty_cache.rglob("*") if path.is_file()]
    assert (start(), start()) == ("compiler", "cache")


def test_a_cache_that_cannot_be_made_gives_way_to_a_lasting_temporary_one(empty_cache, tmp_path):
    empty_cache.parent.touch()
    assert (start(), start()) == ("compiler", "cache")
    assert cache_root().parent == tmp_path / "temporary"


def test_kernels_run_where_nothing_at_all_can_be_written(empty_cache, tmp_path):
    empty_cache.parent.touch()
    (tmp_path / "temporary").rmdir()
    (tmp_path / "temporary").touch()
    assert (start(), start()) == ("compiler", "compiler")


@posix_only("modes of folders")
@pytest.mark.parametrize("mode", [0o770, 0o1777], ids=oct)
@pytest.mark.parametrize("level", [0, 1])
def test_nothing_is_run_from_a_folder_that_others_can_write_to(kept, level, mode):
    assert kept.parents[level].stat().st_mode & 0o777 == 0o700
    kept.parents[level].chmod(mode)
    assert (start(), start()) == ("compiler", "cache")


@posix_only("owners of files")
def test_nothing_of_another_users_is_run(kept, monkeypatch):
    shelf = Shelf(keys.kernel_key())
    monkeypatch.setattr(os, "getuid", lambda: kept.stat().st_uid + 1)
    assert shelf.read(kept.name) is None
    assert (start(), start()) == ("compiler", "compiler")


@posix_only("modes of folders")
def test_a_temporary_cache_that_was_left_open_is_not_used(empty_cache):
    empty_cache.parent.touch()
    start()
    cache_root().chmod(0o777)
    assert (start(), start()) == ("compiler", "compiler")


def test_shelves_that_are_long_idle_or_too_many_are_removed(empty_cache):
    def age(folder, days):
        os.utime(folder, (time.time() - days * 86_400,) * 2)

    first, idle = Shelf("a" * 16).folder, Shelf("b" * 16).folder
    (notes := first.with_name("notes")).mkdir()
    for folder in (first, idle, notes):
        age(folder, 31)
    Shelf(first.name)
    Shelf("c" * 16)
    assert first.exists() and notes.exists() and not idle.exists()
    for number in range(20):
        age(Shelf(f"{number:016x}").folder, 25 - number)
    left = {folder.name for folder in first.parent.iterdir()}
    assert left == {"notes", "a" * 16, "c" * 16, *(f"{number:016x}" for number in range(6, 20))}
