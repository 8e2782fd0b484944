"""C as one of the formats of export."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from layerloom.core.arrays import Array
from layerloom.core.formats.c_out import twin
from layerloom.core.formats.c_out.file_names import header_name, prefix_of, self_test_name
from layerloom.core.formats.c_out.footprint import overruns
from layerloom.core.formats.c_out.header import Interface
from layerloom.core.formats.c_out.obstacles import obstacles
from layerloom.core.formats.c_out.plan import Plan, float_plan, int8_plan
from layerloom.core.formats.c_out.running import run_c
from layerloom.core.formats.c_out.self_test import sample_count, self_test
from layerloom.core.formats.c_out.source import source
from layerloom.core.formats.exporting.job import Job, Quantised, Rendered, Writer
from layerloom.core.formats.exporting.samples import engine_outputs, samples_for
from layerloom.core.formats.exporting.signature import signature_of
from layerloom.core.graph.analysis import Analysis


def render(job: Job) -> Rendered:
    quantised = None
    if job.int8:
        from layerloom.core.formats.c_out.calibration import calibrate, score  # It loads the engine.

        plan = calibrate(job)
        quantised = score(job, plan)
    else:
        plan = float_plan(job.analysis, job.weights)
    interface = Interface(plan, job.path.stem)
    samples = samples_for(job, sample_count(interface))
    integers = _integers(plan, samples.inputs) if job.int8 else ()
    outputs = twin.finish(plan, integers[1]) if integers else engine_outputs(job, samples.inputs)
    files = {
        job.path.name: source(interface),
        header_name(job.path.stem): interface.header().encode(),
        self_test_name(job.path.stem): self_test(interface, samples.inputs, outputs, integers, samples.kind),
    }
    expected = (lambda inputs: twin.finish(plan, _integers(plan, inputs)[1])) if job.int8 else None
    return Rendered(files, plan.ram_bytes, plan.flash_bytes, quantised, _notes(job, plan, quantised), expected)


def sizes(analysis: Analysis, int8: bool) -> tuple[int, int]:
    """The bytes of RAM and of flash, for a network with no obstacles. It needs no weights."""
    plan = int8_plan(analysis, {}) if int8 else float_plan(analysis, {})
    return plan.ram_bytes, plan.flash_bytes


def usage(path: Path, analysis: Analysis, int8: bool) -> str:
    prefix = prefix_of(path.stem)
    macro = prefix.upper()
    lines = [
        f'#include "{header_name(path.stem)}"',
        "",
        f"static float input[{macro}_INPUT_SIZE], output[{macro}_OUTPUT_SIZE];",
    ]
    if signature_of(analysis).window:
        lines += [f"input[{macro}_INPUT_AT(row, column)] = reading;  /* for {macro}_WINDOW_ROWS rows */"]
    lines += [f"{prefix}_run(input, output);  /* one sample of raw values */"]
    if int8:
        lines += [
            "",
            f"static int8_t bytes[{macro}_INT8_INPUT_SIZE], scores[{macro}_INT8_OUTPUT_SIZE];",
            f"{prefix}_quantise(input, bytes);  /* the header says what this does */",
            f"{prefix}_run_int8(bytes, scores);  /* the network alone, with no floats at all */",
        ]
    files = shlex.join([path.name, self_test_name(path.stem)])
    return "\n".join([*lines, "", f"// The self-test: cc -std=c99 {files} -lm && ./a.out"])


def _integers(plan: Plan, inputs: Sequence[Array]) -> tuple[Array, ...]:
    """What the integer function takes and gives for these raw batches."""
    decoded = [twin.decode(each, raw) for each, raw in zip(plan.signature.inputs, inputs, strict=True)]
    rows = twin.quantise(plan, decoded)
    return rows, twin.run_integers(plan, rows)


def _notes(job: Job, plan: Plan, quantised: Quantised | None) -> tuple[str, ...]:
    notes = overruns(plan.ram_bytes, plan.flash_bytes, job.project.budget)
    if job.int8 and not quantised:
        notes.append("What int8 costs was not measured, since the data has no targets for this network.")
    if (header := header_name(job.path.stem)) != f"{job.path.stem}.h":
        notes.append(f"The header is {header}, since the C file's own name would not be safe to include.")
    return tuple(notes)


WRITER = Writer(render, usage, obstacles, run_c, sizes=sizes)
