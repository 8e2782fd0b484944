"""Runs that another process has, or had until it was killed."""

import random
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from layerloom.core import FileError, Model, load, load_data
from layerloom.core.runs.reading import list_runs
from support.commands import refusal, run, run_json
from support.datasets import same_weights, save_npz, stripes
from support.sessions import go, lively, open_session, plainly, wish

# The real command, with checkpoints so frequent that a kill is likely to land in the writing of one. It gets no
# further than the step that it is given, so that it can't finish while a slow test looks away.
COMMAND = """
import sys, time
from layerloom.app.cli import main
from layerloom.core.training import session
session.CHECKPOINT_SECONDS = 0.01
last, advance = int(sys.argv.pop()), session.Session.advance
def held(self):
    time.sleep(600 if self.trainer.step > last else 0.002)
    return advance(self)
session.Session.advance = held
main()
"""


@contextmanager
def training_past(kept, step):
    command = [sys.executable, "-c", COMMAND, "train", "p.layerloom", "--resume", str(step + 200)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with suppress(FileError):
                    if kept.record().step > step:
                        break
                time.sleep(0.002)
            yield
            assert process.poll() is None, "it ended before it could be killed"
        finally:
            process.kill()


@pytest.fixture
def begun():
    """A long run at its first step, with steering that lies ahead of it."""
    x, y = stripes()
    data = load_data(save_npz("stripes.npz", x=x, y=y), validation=0.25)
    project = replace(lively(epochs=300, threads=1), data=data.recipe, schema=data.schema)
    norm = project.graph.nodes[2].name
    steering = (wish(project, "conv1", norm, step=50, learning_rate=0.003), wish(project, step=600, clip=1.0))
    Model(project).save("p.layerloom")
    with open_session(project, Path("p.runs"), data=data) as session:
        session.trainer.steering = steering
        go(session, 1)
    return project, data, steering, session.recorder.run


def test_a_run_that_is_killed_again_and_again_ends_on_the_same_bits(begun):
    project, data, steering, kept = begun
    moments, before, step = random.Random(7), Path("p.layerloom").read_bytes(), 1
    for first in (100, 700):
        with training_past(kept, max(step, moments.randrange(first, first + 200))):
            time.sleep(moments.uniform(0, 0.03))
        earlier, step = step, kept.checkpoint().step
        assert max(earlier, first) < step < 1200
    assert Path("p.layerloom").read_bytes() == before
    epochs = run_json("train", "p.layerloom", "--resume")["epochs"]
    assert same_weights(load("p.layerloom").weights, plainly(project, None, data, steering))
    assert [each["epoch"] for each in epochs] == [each.epoch for each in kept.epochs()] == list(range(1, 301))
    assert len(kept.steps()) == 1200 and np.isfinite(kept.steps()["loss"]).all()
    assert {0, kept.record().best_step} <= set(kept.timeline().steps) and not list(kept.folder.rglob("*.tmp"))


def test_a_run_that_is_being_trained_cannot_be_resumed(begun):
    project, data, _, kept = begun
    with open_session(project, Path("p.runs"), data=data, run=kept):
        assert "another window or command is using this run" in refusal("train", "p.layerloom", "--resume")


def test_divergence_is_explained_with_its_remedy(project):
    message = refusal("train", project, "--optimizer", "sgd", "--learning-rate", 30, "--loss", "mse", "--epochs", 50)
    assert "” w" in message and "the learning rate, 30, is too high. Train again with --learning-rate 0.1." in message
    assert list_runs(Path("p.runs"))[0].record().ending == "diverged" and load(project).weights == {}


def test_hints_are_given(project):
    result = run("train", project, "--learning-rate", 1e-9, "--epochs", 90, "--batch-size", 8)
    assert "Hint: The loss has stalled" in result.stderr
