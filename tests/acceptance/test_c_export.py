"""C for every template, layer case and many random graphs; int8 on Fashion-MNIST; and runs on an emulated Cortex-M4."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core.formats.c_out.obstacles import obstacles
from layerloom.core.formats.exporting.samples import samples_for
from layerloom.core.formats.exports import export_model
from layerloom.core.templates.catalogue import template_data
from support.c_programs import (
    SANITISED,
    STRICT,
    assert_int8_matches,
    assert_matches_engine,
    command,
    job_for,
    model_of,
    needs_gcc,
    run,
    side_by_side_graph,
)
from support.cortex_m4 import CORTEX_M4, needs_emulator, on_cortex_m4
from support.layer_cases import CASES, case_graph, case_name
from support.random_graphs import random_graph, varied_graph

pytestmark = [pytest.mark.acceptance, pytest.mark.timeout(3600), needs_gcc]

FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")
DETECTORS = ("yolo-tiny", "region-proposals")


def briefly_trained(template):
    """On a part of its sample, for about as much work whatever its size."""
    data = template_data(template)
    project = ll.from_template(template, data)
    count = int(np.clip(3e9 / ll.analyse(project.graph).multiply_adds, 64, 2000))
    rows = np.random.default_rng(0).permutation(data.train.rows)[:count]
    part = replace(data, train=replace(data.train, rows=np.sort(rows)), validation=None)
    return ll.train(project, part, epochs=3), data


@pytest.mark.parametrize("template", [name for name in ll.template_names() if name not in DETECTORS])
def test_a_trained_template_matches_the_engine(template, tmp_path):
    model, data = briefly_trained(template)
    worst = assert_matches_engine(model, tmp_path, data, (*SANITISED, "-O1"), samples=4)
    print(f"{template}: the largest difference is {worst:.1e}.")
    if template == "resnet18":  # Compiling its 170 MB once is enough.
        return
    command("gcc", *STRICT, "-O2", "model.c", "model_test.c", "-lm", folder=tmp_path)
    command("./a.out", folder=tmp_path)
    if not obstacles(model.analysis, True):
        report = export_model(model, tmp_path / "model.c", int8=True, data=lambda: data)
        print(f"{template}: {report.quantised}")
        assert report.check.passed
        command("gcc", *SANITISED, "model.c", "model_test.c", "-lm", folder=tmp_path)
        command("./a.out", folder=tmp_path)


@pytest.mark.parametrize("case", list({layer.kind: (layer, shapes) for layer, shapes in CASES}.values()), ids=case_name)
def test_each_kind_of_layer_compiles_alone_with_nothing_unused(case, tmp_path):
    model = model_of(case_graph(*case, stems=False))
    assert_matches_engine(model, tmp_path, flags=STRICT)
    if not obstacles(model.analysis, True):
        assert_int8_matches(model, tmp_path, STRICT)


def test_every_layer_case_matches_behind_a_trainable_layer(tmp_path):
    graph = side_by_side_graph([case_graph(*case) for case in CASES])
    print(f"{len(CASES)} cases: the largest difference is {assert_matches_engine(model_of(graph), tmp_path):.1e}.")


@pytest.mark.parametrize("first", range(0, 100, 10))
def test_random_graphs_match(first, tmp_path):
    graphs = [draw(seed, 16) for seed in range(first, first + 10) for draw in (random_graph, varied_graph)]
    worst = assert_matches_engine(model_of(side_by_side_graph(graphs), first), tmp_path)
    print(f"Random graphs: the largest difference is {worst:.1e}.")
    in_int8 = [graph for graph in graphs if not obstacles(ll.analyse(graph), True)]
    assert_int8_matches(model_of(side_by_side_graph(in_int8), first), tmp_path)


@pytest.mark.skipif(not FASHION_MNIST.is_dir(), reason="needs Debian's package dataset-fashion-mnist")
def test_int8_convnet_loses_under_one_point_on_fashion_mnist(tmp_path):
    data = ll.load_data(FASHION_MNIST)
    model = ll.train(ll.from_template("convnet", data), data, epochs=3)
    report = export_model(model, tmp_path / "model.c", int8=True)
    figures = report.quantised
    print(f"{figures}, with {report.ram_bytes:,} bytes of RAM and {report.flash_bytes:,} of flash.")
    assert report.check.passed and (figures.split, figures.samples) == ("test", 10_000)
    assert figures.before == pytest.approx(model.evaluate(data).accuracy)
    assert figures.before > 0.87 and figures.before - figures.after < 0.01
    (pictures,), (labels,) = data.test.inputs.values(), data.test.targets.values()
    rows = pictures[data.test.rows].reshape(10_000, -1).astype(np.float32)
    in_c = run(tmp_path / "model.c", rows, (*STRICT, "-O2")).argmax(1)
    assert (in_c == labels[data.test.rows]).mean() == pytest.approx(figures.after)


@pytest.mark.skipif(not shutil.which("arm-none-eabi-gcc"), reason="needs Debian's package gcc-arm-none-eabi")
@pytest.mark.parametrize("int8", [False, True])
def test_keyword_spotting_builds_for_cortex_m4_at_its_stated_sizes(int8, tmp_path):
    data = template_data("keyword-spotting")
    model = ll.train(ll.from_template("keyword-spotting", data), data)
    report = export_model(model, tmp_path / "model.c", int8=int8)
    assert report.check.passed
    compiler = "arm-none-eabi-gcc", *STRICT, *CORTEX_M4
    for level in ("-O2", "-Os"):
        command(*compiler, level, "-fstack-usage", "-c", "model.c", folder=tmp_path)
        listed = command("arm-none-eabi-size", "-A", "model.o", folder=tmp_path).decode()
        sizes = {name: int(size) for name, size in re.findall(r"^\.(text|data|bss|rodata)\s+(\d+)", listed, re.M)}
        frames = [line.split("\t") for line in (tmp_path / "model.su").read_text().splitlines()]
        stack = sum(int(size) for _, size, _ in frames)
        print(f"{level}: stated {report.ram_bytes}, {report.flash_bytes}; {sizes}; stack {stack}; {report.quantised}")
        assert report.ram_bytes == pytest.approx(sizes["bss"] + sizes["data"], rel=0.05)
        assert report.flash_bytes == pytest.approx(sizes["rodata"] + sizes["data"], rel=0.05)
        assert stack < 1024 and {kind for _, _, kind in frames} == {"static"}
    command(*compiler, "--specs=nosys.specs", "model.o", "model_test.c", "-lm", folder=tmp_path)


_FIRMWARE = """
#include <stdio.h>
#include "model.h"
int main(void)
{{
    static {type} input[{macro}_INPUT_SIZE], output[{macro}_OUTPUT_SIZE];
    FILE *from = fopen("inputs.bin", "rb"), *to = fopen("outputs.bin", "wb");
    while (fread(input, sizeof input, 1, from) == 1) {{
        {function}(input, output);
        fwrite(output, sizeof output, 1, to);
    }}
    return fclose(to);
}}
"""


def run_on_cortex_m4(folder, rows):
    """As `run`: floats go to the whole function, and int8 to the integer one."""
    names = ("int8_t", "MODEL_INT8", "model_run_int8") if rows.dtype == np.int8 else ("float", "MODEL", "model_run")
    (folder / "firmware.c").write_text(_FIRMWARE.format(**dict(zip(("type", "macro", "function"), names, strict=True))))
    rows.tofile(folder / "inputs.bin")
    on_cortex_m4("firmware.c", "model.c", folder=folder)
    return np.fromfile(folder / "outputs.bin", rows.dtype).reshape(len(rows), -1)


@needs_emulator
@pytest.mark.parametrize("int8", [False, True])
@pytest.mark.parametrize("template", ["sensor-conv1d", "keyword-spotting"])
def test_an_emulated_cortex_m4_gives_the_hosts_answers(template, int8, tmp_path):
    model, data = briefly_trained(template)
    path = tmp_path / "model.c"
    export_model(model, path, int8=int8, data=lambda: data, check=False)
    assert on_cortex_m4("model.c", "model_test.c", folder=tmp_path).strip() == b"model: passed"

    (samples,) = samples_for(job_for(model, path, data), 16).inputs
    rows = samples.reshape(16, -1)
    on_host, on_board = run(path, rows, STRICT), run_on_cortex_m4(tmp_path, rows)
    print(f"{template}, int8={int8}: the largest difference is {np.abs(on_board - on_host).max():.1e}.")
    assert len(np.unique(on_host, axis=0)) > 8
    # Another logf can tip one input onto the next integer.
    np.testing.assert_allclose(on_board, on_host, rtol=0, atol=0.02 if int8 else 1e-5)
    if int8:
        size = int(re.search(r"INT8_INPUT_SIZE (\d+)", path.with_suffix(".h").read_text())[1])
        noise = np.random.default_rng(0).normal(0, np.geomspace(4, 200, 16)[:, None], (16, size))
        integers = noise.clip(-128, 127).astype(np.int8)
        assert np.array_equal(run_on_cortex_m4(tmp_path, integers), run(path, integers, STRICT, compiled=True))
