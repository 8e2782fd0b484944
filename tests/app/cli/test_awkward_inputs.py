"""The cases in ../shared/inputs that are arrays."""

import numpy as np
import pytest

from support.commands import run, run_json

RECIPE = ("--epochs", 30, "--batch-size", 8, "--optimizer", "adam", "--learning-rate", 0.003, "--validation", 0)


@pytest.mark.parametrize(
    ("case", "samples", "named"),
    [
        ("channels-last.npz", 65, []),
        ("nan-in-x.npz", 58, ["sample 7", "sample 40"]),
        ("truncated-idx", 30, ["train-images-idx3-ubyte The file is cut short: 30 of 40"]),
    ],
)
def test_the_report(shared, case, samples, named):
    result = run_json("data", shared / "inputs" / case)
    assert (result["samples"], result["classes"]) == (samples, ["0", "1"])
    for problem, words in zip(result["problems"], named, strict=True):
        assert words in f"{problem['where']} {problem['message']}"


@pytest.mark.parametrize(("case", "shape"), [("channels-last.npz", [3, 16, 24]), ("nan-in-x.npz", [5])])
def test_it_learns(shared, case, shape):
    source = shared / "inputs" / case
    run("new", "mlp", "p.layerloom", "--data", source)
    assert run_json("check", "p.layerloom")["layers"][0]["shape"] == shape
    assert all(np.isfinite(epoch["loss"]) for epoch in run_json("train", "p.layerloom", *RECIPE)["epochs"])
    run("predict", "p.layerloom", source, "--output", "out.npy")
    with np.load(source) as arrays:
        x, y = arrays["x"], arrays["y"].reshape(-1)
    usable = np.isfinite(x.reshape(len(x), -1)).all(1)
    assert (np.load("out.npy").argmax(1) == y)[usable].mean() >= 0.9


def test_batch_norm_copes_with_a_last_batch_of_one(shared):
    run("new", "pictures", "p.layerloom", "--data", shared / "inputs" / "channels-last.npz")
    assert any("batch" in layer["kind"] for layer in run_json("check", "p.layerloom")["layers"])
    epochs = run_json("train", "p.layerloom", "--epochs", 3, "--validation", 0, "--batch-size", 16)["epochs"]
    assert [np.isfinite(epoch["loss"]) for epoch in epochs] == [True] * 3
