import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from layerloom.core import Dense, Model, load
from layerloom.core.runs.reading import list_runs
from layerloom.core.sweeps.store import list_sweeps
from support.commands import refusal, run, run_json
from support.datasets import same_weights, save_npz, stripes

QUICK = ("--epochs", 2, "--threads", 1, "--batch-size", 8)
RUNS = Path("p.runs")
# The real command with no Dask to be had, and with steps slow enough to be caught at.
COMMAND = """
import sys, time
sys.modules["distributed"] = sys.modules["dask"] = None
from layerloom.app.cli import main
from layerloom.core.sweeps import trial_run
from layerloom.core.training.trainer import Trainer
trial_run.FIRST_SECONDS = trial_run.USUAL_SECONDS = 0
advance = Trainer.advance
Trainer.advance = lambda self: time.sleep(0.2) or advance(self, 1)
main()
"""


def test_a_sweep_leaves_the_project_alone_until_a_trial_is_adopted(project):
    before = project.read_bytes()
    result = run_json("sweep", project, "learning-rate=1e-6,0.05", "conv1.channels=2,4", *QUICK)
    assert project.read_bytes() == before and result["finished"] and result["figure"] == "accuracy"
    assert [trial["settings"] for trial in result["trials"]][1] == {"learning-rate": 1e-6, "conv1.channels": 4}
    best = result["trials"][result["best"] - 1]
    lines = run("sweep", project).stdout.splitlines()
    assert lines[0].split()[:3] == ["Trial", "learning-rate", "conv1.channels"]
    assert lines[1].split()[0] == str(best["trial"]) and lines[-1].startswith(f"Best is trial {best['trial']}")

    assert run_json("sweep", project, "--adopt", "best")["adopted"] == {"trial": best["trial"], "weights": True}
    adopted = load(project)
    assert (adopted.project.training.learning_rate, adopted.project.training.epochs) == (0.05, 10)
    assert run_json("evaluate", project)["loss"] == pytest.approx(best["runs"][0]["loss"])
    assert "not its weights" in run("sweep", project, "--adopt", 1, "--settings-only").stdout
    assert load(project).project.training.learning_rate == 1e-6 and same_weights(load(project).weights, adopted.weights)


def test_weights_are_not_adopted_into_a_network_that_has_changed(project):
    run("sweep", project, "seed=1", *QUICK)
    own = load(project).project
    Model(replace(own, graph=own.graph.replace_layer("dense1", Dense(2, bias=False)))).save(project)
    assert "network has changed" in run("sweep", project, "--adopt", 1).stdout
    assert load(project).project.training.seed == 1 and not load(project).weights


def test_cross_validation_reports_mean_and_spread(project):
    result = run_json("sweep", project, "--folds", 4, *QUICK)
    scores = [fold["accuracy"] for fold in result["folds"]]
    assert [fold["samples"] for fold in result["folds"]] == [10] * 4
    assert (result["mean"], result["spread"]) == pytest.approx((np.mean(scores), np.std(scores, ddof=1)))
    assert f"Accuracy {result['mean']:.1%} ± {result['spread']:.1%}" in run("sweep", project).stdout
    assert "nothing to adopt" in refusal("sweep", project, "--adopt", "best")


def test_train_does_not_resume_a_sweeps_run(project):
    run("sweep", project, "--folds", 2, *QUICK)
    assert "no run to resume" in refusal("train", project, "--resume")
    run("train", project, *QUICK)
    run("sweep", project, "seed=1", *QUICK)
    assert run_json("train", project, "--resume")["run"] == str(RUNS / "0003")
    assert run_json("sweep", project, "--sweep", 1)["method"] is None


def test_what_is_refused(project):
    before = project.read_bytes()
    assert "has no sweep" in refusal("sweep", project, "--resume")
    assert "Did you mean “channels”" in refusal("sweep", project, "conv1.chanels=1,2")
    assert "both a range and one value" in refusal("sweep", project, "epochs=1,2", "--epochs", 3)
    assert "at least 50 samples" in refusal("sweep", project, "--folds", 50)
    assert not RUNS.exists()
    for wrong in (["epochs"], ["--folds", 1], ["--resume", "--folds", 2], ["--epochs", 2], ["--adopt", "x"]):
        run("sweep", project, *wrong, status=2)
    assert "No trial has worked" in refusal("sweep", project, "dense1.units=5,6")
    assert "Trial 2 failed" in refusal("sweep", project, "--adopt", 2)
    assert "no trial 9" in refusal("sweep", project, "--adopt", 9)
    assert "no sweep 4" in refusal("sweep", project, "--sweep", 4)
    assert project.read_bytes() == before


@pytest.mark.skipif(sys.platform == "win32", reason="it has no signals")
@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (9, -9)])
def test_a_sweep_that_is_stopped_or_killed_resumes_even_if_its_data_has_moved(project, sent, status):
    arguments = ["sweep", project, "learning-rate=0.01,0.02,0.03", *QUICK]
    with subprocess.Popen([sys.executable, "-c", COMMAND, *map(str, arguments)]) as process:
        while process.poll() is None and not list_runs(RUNS):
            time.sleep(0.01)
        process.send_signal(sent)
    assert process.returncode == status and list_sweeps([RUNS])[0].can_resume
    x, y = stripes(seed=1)
    assert "not the data" in refusal("sweep", project, "--resume", "--data", save_npz("other.npz", x=x, y=y))
    Path("stripes.npz").rename("moved.npz")
    resumed = run_json("sweep", project, "--resume", "--data", "moved.npz")
    assert len(list_runs(RUNS)) == 3
    whole = run_json(*arguments, "--data", "moved.npz")
    assert [trial["scores"] for trial in resumed["trials"]] == [trial["scores"] for trial in whole["trials"]]
