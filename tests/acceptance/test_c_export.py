"""C for every template, layer case and many random graphs; int8 on Fashion-MNIST; and a build for Cortex-M4."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core.formats.c_out.obstacles import obstacles
from layerloom.core.formats.exports import export_model
from layerloom.core.templates.catalogue import template_data
from support.c_programs import (
    SANITISED,
    STRICT,
    assert_int8_matches,
    assert_matches_engine,
    command,
    model_of,
    needs_gcc,
    run,
    side_by_side_graph,
)
from support.layer_cases import CASES, case_graph, case_name
from support.random_graphs import random_graph, varied_graph

pytestmark = [pytest.mark.acceptance, pytest.mark.timeout(3600), needs_gcc]

FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")
DETECTORS = ("yolo-tiny", "region-proposals")
CORTEX_M4 = ("-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16")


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
