"""`layerloom export`."""

from pathlib import Path

import pytest

from layerloom import core as ll
from layerloom.core.formats.onnx_out import operations
from support.commands import refusal, run, run_json
from support.datasets import save_npz, small_network, stripes
from support.exported import shaken
from support.systems import posix_only


@pytest.fixture(autouse=True)
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x, y = stripes()
    data = ll.load_data(save_npz(tmp_path / "stripes.npz", x=x, y=y))
    shaken(ll.Project(small_network(), data=data.recipe, schema=data.schema)).save("p.layerloom")


def test_it_reports_its_check():
    pytest.importorskip("onnxruntime")
    result = run_json("export", "p.layerloom", "net.onnx")
    assert (result["files"], result["checked"], result["passed"], result["samples"]) == (["net.onnx"], True, True, 4)
    assert result["largest_difference"] < 1e-5
    assert "Wrote net.onnx.\nChecked with onnxruntime" in run("export", "p.layerloom", "net.onnx").stdout
    result = run_json("export", "p.layerloom", "net.py", "--no-check")
    assert (result["files"], result["checked"]) == (["net.py", "net.safetensors"], False)


def test_a_failed_check_is_a_refusal(monkeypatch):
    pytest.importorskip("onnxruntime")
    monkeypatch.setitem(operations.FUNCTIONS, "relu", operations.FUNCTIONS["tanh"])
    said = refusal("export", "p.layerloom", "net.onnx", "--json")
    assert "net.onnx was not written" in said and "--no-check" in said and not Path("net.onnx").exists()


def test_int8_reports_accuracy_and_sizes():
    result = run_json("export", "p.layerloom", "net.c", "--int8", "--no-check")
    assert result["int8"]["measure"] == "accuracy" and 0 <= result["int8"]["after"] <= 1
    assert f"NET_RAM_BYTES {result['ram_bytes']}" in " ".join(Path("net.h").read_text().split())


@posix_only("symbolic links")
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["net.pt"], "must be one of .onnx, .py, .c, .safetensors, .npz, .txt, .json, .svg, .png, .dot"),
        (["net.onnx", "--int8"], "only C"),
        (["net.svg", "--int8"], "only C"),
        (["nowhere/net.c"], "there is no folder nowhere"),
        (["a" * 250 + ".c"], "_test.c: it can't be written: file name too long"),
        (["link.c"], "link.h: writing there would destroy the project"),
    ],
)
def test_refusals(arguments, words):
    Path("link.h").symlink_to("p.layerloom")
    assert words in refusal("export", "p.layerloom", *arguments)
    assert len(list(Path().iterdir())) == 3
