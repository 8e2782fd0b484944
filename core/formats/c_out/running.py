"""Compiling an export with the C compiler that is there, and running it."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

import numpy as np
import psutil

from layerloom.core.arrays import Array
from layerloom.core.formats.c_out.file_names import prefix_of
from layerloom.core.formats.c_out.self_test import side_by_side
from layerloom.core.formats.exporting.children import run_child
from layerloom.core.formats.exporting.job import Job, NotCheckedError, RunError

_FLAGS = ("-std=c99", "-O1", "-ffp-contract=off")
_MEMORY_PER_SOURCE_BYTE = 12

_DRIVER = """\
#include <stdio.h>

void {prefix}_run(const float *input, float *output);

int main(void)
{{
    static float input[{inputs}], output[{outputs}];
    FILE *from = fopen("inputs.bin", "rb"), *to = fopen("outputs.bin", "wb");
    if (!from || !to) return 1;
    while (fread(input, sizeof input, 1, from) == 1) {{
        {prefix}_run(input, output);
        if (fwrite(output, sizeof output, 1, to) != 1) return 1;
    }}
    return fclose(to) != 0;
}}
"""


def run_c(job: Job, folder: Path, inputs: Sequence[Array]) -> list[Array]:
    """CC may name a compiler for another processor, so the usual one is tried after it."""
    reason: Exception = NotCheckedError(
        "No C compiler was found. Install gcc or clang, or name one in the variable CC."
    )
    for compiler in _compilers():
        try:
            return _compile_and_run(compiler, job, folder, inputs)
        except (NotCheckedError, RunError) as failure:
            reason = failure
    raise reason


def _compilers() -> Iterator[list[str]]:
    named = []
    with suppress(ValueError):
        named = shlex.split(os.environ.get("CC", ""), posix=os.name == "posix")
    named = [word.strip('"') for word in named]  # On Windows, shlex leaves them round a path with spaces.
    if named and (found := shutil.which(named[0])):
        yield [str(Path(found).absolute()), *named[1:]]
    if found := next(filter(None, map(shutil.which, ("cc", "gcc", "clang"))), None):
        yield [found]


def _compile_and_run(compiler: Sequence[str], job: Job, folder: Path, inputs: Sequence[Array]) -> list[Array]:
    outputs, model = job.signature.outputs, folder / job.path.name
    if model.stat().st_size * _MEMORY_PER_SOURCE_BYTE > psutil.virtual_memory().available:
        raise NotCheckedError("The file is too large to compile in the memory that is free now.")
    rows, sizes = side_by_side(inputs), [each.size for each in outputs]
    work = folder / "check"
    work.mkdir(exist_ok=True)
    rows.tofile(work / "inputs.bin")
    driver = _DRIVER.format(prefix=prefix_of(job.path.stem), inputs=rows.shape[1], outputs=sum(sizes))
    (work / "driver.c").write_text(driver, "ascii")
    program = work / "driver.exe"
    _run(
        [*compiler, *_FLAGS, "-x", "c", str(model), "driver.c", "-o", str(program), "-lm"],
        work,
        "Compiling",
        NotCheckedError,
    )
    _run([str(program)], work, "Running the C", RunError)
    results = np.fromfile(work / "outputs.bin", np.float32).reshape(len(rows), -1)
    parts = np.split(results, list(accumulate(sizes))[:-1], 1)
    return [part.reshape(len(rows), *each.shape) for part, each in zip(parts, outputs, strict=True)]


def _run(command: Sequence[str], folder: Path, doing: str, failure: type[Exception]) -> None:
    status, said = run_child(command, folder, doing)
    if status:
        cause = next((line for line in said if "error" in line), said[-1] if said else "")
        if re.match(re.escape(str(folder.parent)) + r".*:\d+: error: ", cause):  # The file's fault, not the tool's.
            failure, cause = RunError, cause.removeprefix(str(folder.parent) + os.sep)
        raise failure(f"{doing} failed: {Path(command[0]).name} ended with status {status}. {cause[-300:]}".strip())
