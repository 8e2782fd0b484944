"""The kernels compile, with no card."""

import os
import re

import numpy as np
import psutil
import pytest

from layerloom.core.engine.cuda import binaries
from layerloom.core.engine.cuda.geometry import CARD
from layerloom.core.engine.cuda.kernel import Doubles, Variant, every_variant
from layerloom.core.engine.cuda.kernels import feeding, vector_maths
from layerloom.core.engine.devices import DeviceError
from support.ptx import ptx_of

# Every kernel once, the product at its largest tile. Caffe's functions are promised in both precisions.
QUICK = [
    each
    for each in every_variant()
    if each.tile in (None, CARD.tiles[0]) and (each.dtype == np.float32 or each.kernel in vars(vector_maths).values())
]


@pytest.mark.parametrize(
    ("variants", "majors"),
    [(QUICK, [8]), pytest.param(list(every_variant()), [8, 9], marks=pytest.mark.acceptance)],
    ids=["once", "every tile, precision and architecture"],
)
def test_every_kernel_compiles_to_ptx(variants, majors):
    for (variant, major), ptx in ptx_of(variants, majors).items():
        assert f".target sm_{major}0" in ptx
        # The driver is given the arguments by these widths.
        widths = [64 if is_pointer else 8 * dtype.itemsize for is_pointer, dtype in variant.arguments]
        assert [int(bits) for bits in re.findall(r"^\s*\.param \.[uf](\d+) \w+_param_", ptx, re.M)] == widths
        if variant.dtype == np.float32:
            assert ".local" not in ptx, f"{variant.name} keeps an array out of its registers"
            assert ".f64" not in ptx or Doubles in variant.kernel.parameters.values(), f"{variant.name} uses float64"


def test_compiling_can_be_stopped_and_says_why_it_failed(empty_cache, tmp_path, monkeypatch):
    shares, before = [], set(psutil.Process().children())
    assert not binaries.compile_missing(QUICK, (8, 0), shares.append)
    assert shares == [0] and set(psutil.Process().children()) <= before
    monkeypatch.setenv("PYTHONHOME", str(tmp_path))
    with pytest.raises(DeviceError, match=r"can't be compiled: ."):
        binaries.binaries_for(QUICK, (8, 0))


def test_machine_code_is_kept_unless_it_is_damaged(empty_cache):
    variant = Variant(feeding.tick, np.dtype(np.float32))
    entry, binary = binaries.binaries_for([variant], (8, 0))[variant]
    assert binary.startswith(b"\x7fELF") and entry.encode() in binary
    (kept,) = empty_cache.rglob("tick*")
    os.utime(kept, (0, 0))
    assert binaries.binaries_for([variant], (8, 0)) == {variant: (entry, binary)}
    assert not kept.stat().st_mtime
    kept.write_bytes(kept.read_bytes()[:-1])
    assert not binaries.compile_missing([variant], (8, 0), lambda _: False), "it sets about compiling it again"
