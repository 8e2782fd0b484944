"""Compiling exported C strictly, running it, and networks that hold many cases at once."""

import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core.data.dataset import Dataset, Split
from layerloom.core.formats.c_out import twin, writer
from layerloom.core.formats.c_out.calibration import calibrate
from layerloom.core.formats.c_out.file_names import prefix_of
from layerloom.core.formats.c_out.header import Interface
from layerloom.core.formats.c_out.self_test import side_by_side
from layerloom.core.formats.c_out.source import source
from layerloom.core.formats.exporting.job import Job
from layerloom.core.formats.exporting.samples import engine_outputs, samples_for
from layerloom.core.layers.log_softmax import LogSoftmax
from layerloom.core.weights import complete_weights

_FUSSY = ("-Wshadow", "-Wdouble-promotion", "-Wvla", "-Wfloat-equal", "-Wconversion")
STRICT = ("-std=c99", "-pedantic", "-Wall", "-Wextra", *_FUSSY, "-Werror")
SANITISED = (*STRICT, "-g0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")

needs_gcc = pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")

# The arrays are on the heap at their exact sizes, so that the sanitiser sees a step outside them.
_DRIVER = """
#include <stdio.h>
#include <stdlib.h>
#include "{stem}.h"
int main(void)
{{
    const size_t taken = {macro}_INPUT_SIZE * sizeof({type}), given = {macro}_OUTPUT_SIZE * sizeof({type});
    {type} *input = malloc(taken), *output = malloc(given);
    while (fread(input, taken, 1, stdin) == 1) {{
        {function}(input, output);
        fwrite(output, given, 1, stdout);
    }}
    free(input);
    free(output);
    return 0;
}}
"""


def command(*words, folder, feed=b""):
    done = subprocess.run(words, cwd=folder, input=feed, capture_output=True, timeout=1800)
    assert done.returncode == 0, (done.stderr + done.stdout[:2000]).decode(errors="replace")[:4000]
    return done.stdout


def stirred(model, seed=0):
    """With weights that are all unlike their first values, so that a lost bias or running mean shows."""
    random = np.random.default_rng(seed)

    def stir(array):
        noise = random.uniform(-0.3, 0.3, array.shape) * (np.abs(array).max() or 1)
        return (array + noise).astype(np.float32)

    weights = complete_weights(model.analysis, model.weights, seed)
    return replace(model, weights={key: {n: stir(a) for n, a in own.items()} for key, own in weights.items()})


def job_for(model, path, data=None, int8=False):
    def load():
        if data is None:
            raise ll.LayerloomError("The project has no data.")
        return model.prepare(data)

    weights = complete_weights(model.analysis, model.weights, model.project.training.seed)
    return Job(path, model.project, model.analysis, weights, load, int8)


def write(job):
    rendered = writer.render(job)
    for name, content in rendered.files.items():
        job.path.with_name(name).write_bytes(content)
    return rendered


def run(path, rows, flags=SANITISED, compiled=False):
    """The file's results for rows of floats, or those of its integer function for rows of int8."""
    prefix, integers = prefix_of(path.stem), rows.dtype == np.int8
    macro, function = prefix.upper() + "_INT8" * integers, f"{prefix}_run" + "_int8" * integers
    driver = _DRIVER.format(stem=path.stem, macro=macro, function=function, type="int8_t" if integers else "float")
    path.with_name("driver.c").write_text(driver)
    if not compiled:
        command("gcc", *flags, "-c", path.name, "-o", "driven.o", folder=path.parent)
    command("gcc", *flags, "driver.c", "driven.o", "-o", "driver", "-lm", folder=path.parent)
    results = command("./driver", folder=path.parent, feed=rows.tobytes())
    return np.frombuffer(results, rows.dtype).reshape(len(rows), -1)


def assert_matches_engine(model, folder, data=None, flags=SANITISED, samples=3, inputs=None):
    """Within 1e-4, of an output's largest value where that passes 1. Returns the largest such difference."""
    job = job_for(model, folder / "model.c", data)
    write(job)
    inputs = inputs or samples_for(job, samples).inputs
    results, start, worst = run(job.path, side_by_side(inputs), flags), 0, 0.0
    for each, wanted in zip(job.signature.outputs, engine_outputs(job, inputs), strict=True):
        given, start = results[:, start : start + each.size].reshape(wanted.shape), start + each.size
        size = np.abs(wanted[np.isfinite(wanted)]).max(initial=1)
        np.testing.assert_allclose(given, wanted, rtol=0, atol=1e-4 * size, err_msg=each.name)
        worst = max(worst, np.nanmax(np.abs(given - wanted), initial=0) / size)
    return worst


def assert_int8_matches(model, folder, flags=SANITISED):
    """On random data: the C's integers are the twin's, even for wild inputs, and its floats are near the engine's."""
    random, bare = np.random.default_rng(0), job_for(model, folder / "model.c").signature
    arrays = {each.name: random.standard_normal((24, *each.shape)).astype(np.float32) for each in bare.inputs}
    data = Dataset(bare.schema, Split(arrays, {}, np.arange(24)))
    job = replace(job_for(model, folder / "model.c", int8=True), load_data=lambda: data)
    plan, inputs = calibrate(job), list(arrays.values())
    job.path.write_bytes(source(interface := Interface(plan, "model")))
    job.path.with_suffix(".h").write_text(interface.header(), "utf-8")
    rows = twin.quantise(plan, inputs)
    wild = np.concatenate([rows[:4], random.choice([-128, 127], rows[:2].shape).astype(np.int8)])
    assert np.array_equal(run(job.path, wild, flags), twin.run_integers(plan, wild))
    ours = twin.predict(plan, inputs)
    given = run(job.path, side_by_side(inputs)[:2], flags, compiled=True)
    np.testing.assert_allclose(given, side_by_side(ours)[:2], rtol=1e-4, atol=1e-4)
    for each, quantised, floats in zip(bare.outputs, ours, engine_outputs(job, inputs), strict=True):
        assert np.sqrt(np.mean((quantised - floats) ** 2)) <= 0.05 * np.sqrt(np.mean(floats**2)), each.name


def symbol_sizes(path):
    """The bytes of an object file's variables and of its constants, as its symbols have them."""
    symbols = [line.split() for line in command("nm", "-S", path, folder=path.parent).decode().splitlines()]
    return tuple(
        sum(int(each[1], 16) for each in symbols if len(each) == 4 and each[2] in kinds) for kinds in ("bBdD", "rR")
    )


def side_by_side_graph(graphs):
    """One network that holds them all, each with its own inputs and outputs."""
    whole = ll.Graph()
    for number, graph in enumerate(graphs):
        for node in ll.analyse(graph).order:
            wires = graph.wires_into(node.id)
            sources = [(f"{graph.node(wire.source).name}_{number}", wire.source_port) for wire in wires]
            whole = whole.add(node.layer, *sources, name=f"{node.name}_{number}")
    return whole


def branching_ends():
    """Outputs that share a value, that are read again, or that are only a part of the input."""
    graph = ll.Graph().add(ll.Input((6,)), name="x").add(ll.Slice(), "x", name="halves")
    graph = graph.add(ll.Dense(4), ("halves", 0), name="a").add(ll.Dense(4), "a", name="b")
    graph = graph.add(ll.Sigmoid(), "a", name="squashed").add(LogSoftmax(), "b", name="logs")
    for last in (("halves", 1), "a", "a", "squashed", "logs", "x"):
        graph = graph.add(ll.Output("mse"), last)
    return graph.add(ll.Output(), "b")


def model_of(graph, seed=0):
    return stirred(ll.Model(ll.Project(graph)), seed)
