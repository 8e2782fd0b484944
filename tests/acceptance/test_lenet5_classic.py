import pytest

from support.commands import run, run_json


@pytest.mark.acceptance
@pytest.mark.timeout(3600)
def test_lenet5_classic_reaches_the_published_accuracy_on_mnist(shared, tmp_path):
    project = tmp_path / "mnist.layerloom"
    run("new", "lenet5-classic", project, "--data", shared / "data/mnist")
    training = run_json("train", project, "--threads", 1)
    scores = run_json("evaluate", project)
    print(f"Test accuracy {scores['accuracy']:.2%}, after {training['seconds']:.0f} s of training.")
    assert (scores["split"], scores["samples"]) == ("test", 10_000)
    assert scores["accuracy"] >= 0.988
