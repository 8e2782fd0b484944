from pathlib import Path

import pytest

from support.commands import run, run_json

FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")


@pytest.mark.acceptance
@pytest.mark.timeout(3600)
@pytest.mark.skipif(not FASHION_MNIST.is_dir(), reason="needs Debian's package dataset-fashion-mnist")
def test_convnet_passes_90_percent_on_fashion_mnist_in_8_epochs(tmp_path):
    project = tmp_path / "fashion.layerloom"
    run("new", "convnet", project, "--data", FASHION_MNIST)
    training = run_json("train", project, "--epochs", 8)
    scores = run_json("evaluate", project)
    print(f"Test accuracy {scores['accuracy']:.2%}, after {training['seconds']:.0f} s of training.")
    assert (scores["split"], scores["samples"]) == ("test", 10_000)
    assert scores["accuracy"] > 0.9
