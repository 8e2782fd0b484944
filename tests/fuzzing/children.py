"""Fuzzing and the limits' tests run in child processes, where a crash or a cap on memory harms nothing else."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

needs_cap = pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on the address space, as on Linux")

# Each thread reserves address space, which counts against the cap.
_FRUGAL = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MALLOC_ARENA_MAX"), "1")


def run_rounds(names, keep, *options):
    """A report for each target, and what the process wrote as errors. After a crash there are too few reports."""
    Path(keep).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        return in_child("fuzzing", *names, *options, "--keep", keep, "--scratch", scratch)


def refuse_excesses(*, slow_too):
    """Asserts that each gets its refusal under the cap, and returns the processor's seconds for each."""
    from fuzzing.excesses.__main__ import EXCESSES

    names = [name for name, each in EXCESSES.items() if slow_too or not each.slow]
    with tempfile.TemporaryDirectory() as scratch:
        reports, errors = in_child("fuzzing.excesses", scratch, *names)
    assert len(reports) == len(names), f"{names[len(reports)]}: {errors}"
    wrong = {name: outcome for name, outcome, _ in reports if EXCESSES[name].refusal not in outcome}
    assert not wrong, wrong
    return {name: seconds for name, _, seconds in reports}


def in_child(module, *arguments):
    path = os.pathsep.join(filter(None, [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")]))
    done = subprocess.run(
        [sys.executable, "-X", "faulthandler", "-m", module, *map(str, arguments)],
        env=os.environ | _FRUGAL | {"PYTHONPATH": path, "PYTHONHASHSEED": "0"},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    return [json.loads(line) for line in done.stdout.splitlines() if line.startswith(("{", "["))], done.stderr[-4000:]
