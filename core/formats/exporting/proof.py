"""Running an export beside the engine."""

import math
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.progress import report_progress
from layerloom.core.data.wording import counted
from layerloom.core.formats.exporting.job import Job, NotCheckedError, Rendered, Writer
from layerloom.core.formats.exporting.samples import engine_outputs, samples_for

TOLERANCE = 1e-4

_MOST_SAMPLES = 32
_MOST_MULTIPLY_ADDS = 4e9


@dataclass(frozen=True)
class Check:
    """`passed` is None if nothing was checked. `difference` is the largest, in the outputs' own units."""

    message: str
    passed: bool | None = None
    difference: float | None = None
    samples: int = 0


def not_checked(reason: str) -> Check:
    return Check(f"Not checked. {reason}")


def prove(job: Job, writer: Writer, rendered: Rendered, runner: str) -> Check:
    if not (writer.run or writer.read_back):
        return not_checked("This format holds nothing that can be run.")
    with tempfile.TemporaryDirectory(prefix="layerloom-export-") as scratch:
        try:
            _copy(rendered.files, Path(scratch))
            if writer.run:
                return _run(job, writer, rendered, runner, Path(scratch))
            return _read_back(job, writer, Path(scratch) / job.path.name)
        except NotCheckedError as reason:
            return not_checked(str(reason))


def compare(ours: Sequence[Array], theirs: Sequence[Array]) -> tuple[float, bool]:
    """The largest difference, and whether each output is within the tolerance, which grows with values above 1."""
    largest, passed = 0.0, True
    for wanted, given in zip(ours, theirs, strict=True):
        if wanted.shape != given.shape:
            return math.inf, False
        with np.errstate(invalid="ignore"):
            gaps = np.nan_to_num(np.abs(wanted.astype(np.float64) - given), nan=math.inf, posinf=math.inf)
        gaps[(wanted == given) | (np.isnan(wanted) & np.isnan(given))] = 0
        gap, size = float(gaps.max(initial=0)), float(np.abs(wanted[np.isfinite(wanted)]).max(initial=1))
        largest, passed = max(largest, gap), passed and gap <= TOLERANCE * size
    return largest, passed


def _copy(files: Mapping[str, bytes], folder: Path) -> None:
    try:
        for name, content in files.items():
            (folder / name).write_bytes(content)
    except OSError as error:
        raise NotCheckedError(f"A copy can't be written in {folder.parent}: {error.strerror}.") from None


def _run(job: Job, writer: Writer, rendered: Rendered, runner: str, folder: Path) -> Check:
    assert writer.run
    report_progress("Choosing samples")
    samples = samples_for(job, max(2, min(_MOST_SAMPLES, int(_MOST_MULTIPLY_ADDS / (1 + job.analysis.multiply_adds)))))
    report_progress(f"Checking with {runner}")
    theirs = writer.run(job, folder, samples.inputs)
    ours = rendered.expected(samples.inputs) if rendered.expected else engine_outputs(job, samples.inputs)
    difference, passed = compare(ours, theirs)
    count = len(samples.inputs[0])
    on = f"with {runner} on {counted(count, 'random sample' if samples.made_up else 'real sample')}"
    against = "Layerloom's int8 arithmetic" if job.int8 else "Layerloom's predictions"
    if passed:
        message = f"Checked {on}: the largest difference from {against} is {difference:.2g}."
    else:
        message = f"The check {on} failed: it differs from {against} by as much as {difference:.2g}."
    return Check(f"{message} {samples.made_up or ''}".strip(), passed, difference, count)


def _read_back(job: Job, writer: Writer, path: Path) -> Check:
    assert writer.read_back
    report_progress("Reading it back")
    found = writer.read_back(path, job.analysis)
    places = [(weight.layer, weight.name) for weight in job.analysis.program().weights]
    ours = [job.weights[layer][name] for layer, name in places]
    difference, passed = compare(ours, [found.get(layer, {}).get(name, np.empty(0)) for layer, name in places])
    if passed:
        return Check(f"Read back: the largest difference from the weights is {difference:.2g}.", True, difference)
    return Check(f"The check failed: read back, the weights differ by as much as {difference:.2g}.", False, difference)
