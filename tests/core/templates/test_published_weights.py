"""The two classic templates against the weights that tiny-dnn published, and their known answers."""

import numpy as np
import pytest

from layerloom.core import load, load_data
from support.commands import refusal, run, run_json


@pytest.fixture
def lenet(shared, tmp_path):
    run("new", "lenet5-classic", tmp_path / "p.layerloom")
    return tmp_path / "p.layerloom", shared / "data/tiny-dnn/lenet-2015.txt"


def test_lenet_gives_its_known_answer(lenet):
    assert "connections of “conv2” are set to “all”" in run("weights", *lenet, "--connect-all").stderr
    # A black picture is −1 all over, but only if the border is too.
    answer = load(lenet[0]).predict(np.zeros((1, 1, 28, 28), np.uint8))
    known = [-0.6743, 0.5884, -0.5863, -0.8567, -0.9579, 0.1824, -0.7924, -0.0483, -0.9841, -0.9258]
    np.testing.assert_allclose(answer[0], known, atol=1e-4)


def test_lenet_reads_digits_as_measured_with_and_without_the_table(shared, lenet):
    test = load_data(shared / "data/mnist").test
    x, y = test.inputs["x"], test.targets["y"]
    rows = np.concatenate([np.flatnonzero(y == digit)[:100] for digit in range(10)])
    (warning,) = run_json("weights", *lenet)["notes"]
    assert "36 kernels for “conv2”" in warning and "--connect-all" in warning
    assert np.sum(load(lenet[0]).predict(x[rows]).argmax(1) == y[rows]) == 558
    with pytest.warns(UserWarning, match="connect_all=True"):
        load(lenet[0]).with_weights_from(lenet[1])
    run("weights", *lenet, "--connect-all")
    assert np.sum(load(lenet[0]).predict(x[rows]).argmax(1) == y[rows]) == 991


def test_cifar10_gives_its_known_answer(shared, tmp_path):
    path = tmp_path / "p.layerloom"
    run("new", "cifar10-classic", path)
    assert run_json("weights", path, shared / "data/tiny-dnn/cifar10.txt")["notes"] == []
    scores = np.log(load(path).predict(np.full((1, 3, 32, 32), 127.5, np.float32))[0])
    known = np.array([1.6706, -2.9395, 2.1717, 1.3361, 2.1819, -0.0856, -0.6914, -0.9878, 2.5397, -2.7312])
    np.testing.assert_allclose(scores, known - np.logaddexp.reduce(known), atol=2e-4)


def test_a_preview_or_the_wrong_file_changes_nothing(shared, lenet):
    before = lenet[0].read_bytes()
    assert "numbers 169 to 2,584" in run("weights", *lenet, "--dry-run", "--connect-all").stdout
    message = refusal("weights", lenet[0], shared / "data/tiny-dnn/cifar10.txt")
    assert "145,578 numbers, but the network needs 52,012 (51,946 in the pooling layout of 2015)" in message
    assert lenet[0].read_bytes() == before
