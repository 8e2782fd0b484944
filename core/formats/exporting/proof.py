"""Running an export beside the engine."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.progress import report_progress
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.exporting.gaps import allowance, box_gap, gap
from layerloom.core.formats.exporting.job import Job, NotCheckedError, Rendered, RunError, Writer
from layerloom.core.formats.exporting.samples import Samples, engine_outputs, samples_for
from layerloom.core.wording import counted

_MOST_SAMPLES = 32
_MOST_MULTIPLY_ADDS = 4e9


@dataclass(frozen=True)
class Check:
    """`passed` is None if nothing was checked. `difference` is the largest, in the outputs' own units."""

    message: str
    passed: bool | None = None
    difference: float | None = None
    samples: int = 0


class FailedCheckError(FileError):
    """The export doesn't give what the engine does, so it was not written."""

    def __init__(self, path: Path, check: Check, way_out: str = "") -> None:
        super().__init__(f"{path} was not written. {check.message} {way_out}".strip())
        self.check = check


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
        except RunError as error:
            return Check(f"The check failed, since {runner} could not run the file: {str(error).rstrip('.')}.", False)


def _copy(files: Mapping[str, bytes], folder: Path) -> None:
    try:
        for name, content in files.items():
            (folder / name).write_bytes(content)
    except OSError as error:
        raise NotCheckedError(f"A copy can't be written in {folder.parent}: {error.strerror}.") from None


def _run(job: Job, writer: Writer, rendered: Rendered, runner: str, folder: Path) -> Check:
    assert writer.run
    samples = _samples(job)
    report_progress(f"Checking with {runner}")
    theirs = writer.run(job, folder, samples.inputs)
    if rendered.expected:
        return _verdict(job, runner, "Layerloom's int8 arithmetic", samples, rendered.expected(samples.inputs), theirs)
    return _verdict(job, runner, "Layerloom's predictions", samples, engine_outputs(job, samples.inputs), theirs)


def _read_back(job: Job, writer: Writer, path: Path) -> Check:
    assert writer.read_back
    report_progress("Reading it back")
    found = writer.read_back(path, job.analysis)
    weights = job.analysis.program().weights
    if all(np.array_equal(job.weights[each.layer][each.name], found[each.layer][each.name]) for each in weights):
        return Check("Checked by reading it back: every weight is the same.", True, 0.0)
    # A format may keep weights in another form, such as two biases as their sum.
    samples = _samples(job)
    ours, theirs = (engine_outputs(each, samples.inputs) for each in (job, replace(job, weights=found)))
    return _verdict(job, "the weights read back", "Layerloom's predictions", samples, ours, theirs)


def _samples(job: Job) -> Samples:
    report_progress("Choosing samples")
    return samples_for(job, max(2, min(_MOST_SAMPLES, int(_MOST_MULTIPLY_ADDS / (1 + job.analysis.multiply_adds)))))


def _verdict(
    job: Job, runner: str, against: str, samples: Samples, ours: Sequence[Array], theirs: Sequence[Array]
) -> Check:
    outputs, count = job.signature.outputs, len(samples.inputs[0])
    gaps = [
        box_gap(wanted, given) if each.boxes else gap(wanted, given, allowance(each, wanted))
        for each, wanted, given in zip(outputs, ours, theirs, strict=True)
    ]
    worst = max(gaps, key=lambda each: (not each.passed, each.largest))
    on = f"with {runner} on {counted(count, f'{samples.kind} sample')}"
    if worst.passed:
        among = f", in values as large as {worst.size:,.0f}" if worst.size >= 10 else ""
        message = f"Checked {on}: the largest difference from {against} is {worst.largest:.2g}{among}."
    else:
        message = f"The check {on} failed: it differs from {against} by as much as {worst.largest:.2g}."
    remarks = filter(None, [*(each.remark for each in gaps), samples.remark])
    return Check(" ".join([message, *remarks]), worst.passed, worst.largest, count)
