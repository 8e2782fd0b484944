"""The PyTorch export, and its check, which runs in a process of its own."""

import keyword
import os
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.extras import how_to_install
from layerloom.core.formats.exporting.children import run_child
from layerloom.core.formats.exporting.job import Job, NotCheckedError, Obstacle, Rendered, RunError, Writer
from layerloom.core.formats.exporting.lowered import lacking, lowered_layers
from layerloom.core.formats.exporting.signature import signature_of
from layerloom.core.formats.exporting.weights import as_safetensors
from layerloom.core.formats.torch_out.operations import OPERATIONS
from layerloom.core.formats.torch_out.source import module_source
from layerloom.core.graph.analysis import Analysis

_NO_TORCH = 3
_NEEDED_MODULES = {*sys.stdlib_module_names, "torch", "numpy", "safetensors"}

_CHILD = f"""
import runpy, sys
import numpy as np
try:
    import torch
except Exception as error:
    print(error, file=sys.stderr)
    sys.exit({_NO_TORCH})
torch.set_num_threads(1)
network = runpy.run_path(sys.argv[1])["load"]()
with torch.no_grad():
    outputs = network(*map(torch.from_numpy, np.load("inputs.npz").values()))
np.savez("outputs.npz", *(each.numpy() for each in (outputs if isinstance(outputs, tuple) else [outputs])))
"""


def _render(job: Job) -> Rendered:
    text, stamp, keys = module_source(job)
    arrays = {keys[each]: each.masked(job.weights[each.layer][each.name]) for each in job.analysis.program().weights}
    weights = as_safetensors(arrays, job, stamp=stamp)
    note = f"A script in that folder would import it in place of Python's own “{job.path.stem}”. Choose another name."
    files = {job.path.name: text.encode(), f"{job.path.stem}.safetensors": weights}
    return Rendered(files, notes=(note,) if job.path.stem in _NEEDED_MODULES else ())


def _obstacles(analysis: Analysis, int8: bool) -> list[Obstacle]:
    return lacking(lowered_layers(analysis), OPERATIONS, "PyTorch")


def _usage(path: Path, analysis: Analysis, int8: bool) -> str:
    stem = path.stem
    if stem.isidentifier() and not keyword.iskeyword(stem) and stem not in _NEEDED_MODULES and path.suffix == ".py":
        start = f"import torch\n\nfrom {stem} import load\n\nnetwork = load()"
    else:
        start = f"import runpy\n\nimport torch\n\nnetwork = runpy.run_path({path.name!r})['load']()"
    batches = ", ".join(f"torch.zeros{(1, *each.shape)}" for each in signature_of(analysis).inputs)
    return f"{start}\nwith torch.no_grad():\n    print(network({batches}))  # your samples"


def _run(job: Job, folder: Path, inputs: Sequence[Array]) -> Sequence[Array]:
    if find_spec("torch") is None:
        raise NotCheckedError(f"PyTorch is not installed. {how_to_install('torch')}")
    # Apart from the export, which may be named like a module that the child imports.
    work = folder / "work"
    work.mkdir()
    np.savez(work / "inputs.npz", *inputs)
    command = [sys.executable, "-c", _CHILD, str(folder / job.path.name)]
    status, said = run_child(command, work, "Checking with PyTorch", os.environ | {"OMP_NUM_THREADS": "1"})
    complaint = said[-1] if said else ""
    if status == _NO_TORCH:
        raise NotCheckedError(f"PyTorch can't be loaded: {complaint}")
    if status:
        raise RunError(complaint or f"it ended with the status {status}.")
    with np.load(work / "outputs.npz") as outputs:
        return list(outputs.values())


WRITER = Writer(_render, _usage, _obstacles, _run)
