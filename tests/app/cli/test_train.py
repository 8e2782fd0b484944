import shutil
import signal
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from layerloom.core import Dense, Model, from_template, load
from layerloom.core.engine.devices import DeviceError
from layerloom.core.runs.reading import list_runs
from layerloom.core.training import session
from layerloom.core.training.trainer import Trainer
from support.commands import PROGRAM, refusal, run, run_json
from support.datasets import plane, same_weights, save_npz, stripes

OPTIONS = ("--epochs", 6, "--batch-size", 8, "--learning-rate", 0.01, "--threads", 2)


@pytest.fixture
def at_step(monkeypatch):
    """Does something, once, when the next run has taken so many steps."""

    def arrange(step, action):
        advance = Trainer.advance

        def one_step(trainer, most):
            progress = advance(trainer, 1)
            if trainer.step == step:
                monkeypatch.setattr(Trainer, "advance", advance)
                action()
            return progress

        monkeypatch.setattr(Trainer, "advance", one_step)

    return arrange


def press_ctrl_c():
    signal.raise_signal(signal.SIGINT)


def uninterrupted(project, *options):
    shutil.copy(project, "whole.layerloom")
    run("train", "whole.layerloom", *options)
    return load("whole.layerloom").weights


def test_train_reports_stores_and_keeps_a_run(project):
    settings = load(project).project.training
    result = run_json("train", project, *OPTIONS, "--optimizer", "momentum", "--validation", 0.5, "--device", "cpu")
    assert len(result["epochs"]) == 6
    assert {"loss", "accuracy", "validation_accuracy"} <= result["epochs"][0].keys()
    assert result["samples_per_second"] > 0 < result["seconds"]
    stored = load(project)
    assert (stored.untrained_layers, stored.project.training, stored.project.data.validation) == ((), settings, 0.5)
    (kept,) = list_runs(Path("p.runs"))
    assert (kept.finished, kept.project().training.optimizer, len(kept.steps())) == (True, "momentum", 18)
    assert len((kept.folder / "epochs.csv").read_text().splitlines()) == 7
    assert run_json("evaluate", project)["loss"] == pytest.approx(result["epochs"][-1]["validation_loss"], rel=1e-4)


def test_runs_are_fresh_unless_they_continue(project):
    first = run_json("train", project, *OPTIONS)["epochs"]
    weights = load(project).weights
    assert "Epoch 6 of 6: loss" in run("train", project, *OPTIONS).stdout
    assert same_weights(load(project).weights, weights)
    assert run_json("train", project, *OPTIONS, "--continue")["epochs"][0]["loss"] < first[-1]["loss"]
    assert len(list_runs(Path("p.runs"))) == 3


def test_continuing_on_other_data_keeps_the_scaling():
    x, y = plane()
    run("new", "mlp", "a.layerloom", "--data", save_npz("a.npz", x=x, y=y))
    run("train", "a.layerloom", "--epochs", 1)
    schema = load("a.layerloom").project.schema
    run("train", "a.layerloom", "--epochs", 1, "--continue", "--data", save_npz("b.npz", x=x[:30], y=y[:30]))
    assert load("a.layerloom").project.schema == schema
    assert run_json("evaluate", "a.layerloom").keys() == {"split", "samples", "loss", "rmse", "r2"}


def test_the_loss_is_stored_since_predictions_depend_on_it(project):
    run("train", project, "--epochs", 1, "--loss", "mse")
    assert load(project).project.graph.node("output").layer.loss == "mse"


@pytest.mark.parametrize("step", [1, 8, 13])
def test_ctrl_c_then_resume_gives_the_same_weights(project, at_step, step):
    expected, before = uninterrupted(project, *OPTIONS), project.read_bytes()
    at_step(step, press_ctrl_c)
    assert f"Stopped at step {step} of 24" in run("train", project, *OPTIONS, status=130).stderr
    assert project.read_bytes() == before
    assert len(run_json("train", project, "--resume")["epochs"]) == 6
    assert same_weights(load(project).weights, expected)
    assert np.array_equal(*(list_runs(Path(name))[0].steps() for name in ("p.runs", "whole.runs")))
    assert run("train", project, "--resume").stdout == "The last run has finished already.\n"


def test_a_crash_resumes_from_the_periodic_checkpoint(project, at_step, monkeypatch):
    expected = uninterrupted(project, *OPTIONS)
    monkeypatch.setattr(session, "CHECKPOINT_SECONDS", 0)
    at_step(10, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run("train", project, *OPTIONS)
    assert list_runs(Path("p.runs"))[0].checkpoint().step == 9
    run("train", project, "--resume")
    assert same_weights(load(project).weights, expected)


def test_a_killed_process_leaves_the_project_whole_and_a_run_to_resume(project):
    before = project.read_bytes()
    with subprocess.Popen([*PROGRAM, "train", project, "--epochs", "1000000"], stdout=subprocess.PIPE) as process:
        first_line = process.stdout.readline()
        process.kill()
    assert first_line.startswith(b"Epoch 1 of 1000000")
    assert project.read_bytes() == before
    (kept,) = list_runs(Path("p.runs"))
    assert (kept.finished, kept.checkpoint().weights != {}) == (False, True)


def test_resume_needs_a_run_and_its_data(project, at_step):
    assert refusal("train", project, "--resume") == "p.layerloom: there is no run to resume in p.runs."
    at_step(3, press_ctrl_c)
    run("train", project, *OPTIONS, status=130)
    Path("stripes.npz").rename("moved.npz")
    x, y = stripes(seed=1)
    save_npz("stripes.npz", x=x, y=y)
    assert "this is not the data that the run began with" in refusal("train", project, "--resume")
    run("train", project, "--resume", "--data", "moved.npz")
    assert Path(load(project).project.data.source).name == "moved.npz"


def test_diverging_leaves_the_project_as_it_was(project):
    before = project.read_bytes()
    message = refusal("train", project, "--optimizer", "sgd", "--learning-rate", "1e20", "--loss", "mse")
    assert message.startswith("p.layerloom: Training diverged")
    assert project.read_bytes() == before


def test_a_run_whose_folder_is_deleted_goes_on_in_a_new_one(project, at_step, monkeypatch):
    expected = uninterrupted(project, *OPTIONS)
    monkeypatch.setattr(session, "CHECKPOINT_SECONDS", 0)
    at_step(2, lambda: Path("p.runs").rename("bin"))
    assert "The run is now kept in p.runs" in run("train", project, *OPTIONS).stderr
    assert list_runs(Path("p.runs"))[0].finished
    assert same_weights(load(project).weights, expected)


def test_a_layout_saved_during_a_run_is_kept(project, at_step):
    edited = replace(load(project).project, positions={load(project).project.graph.nodes[0].id: (3, 4)})
    at_step(2, lambda: Model(edited).save(project))
    run("train", project, *OPTIONS)
    assert (load(project).project.positions, load(project).untrained_layers) == (edited.positions, ())


def test_a_network_saved_during_a_run_is_kept_and_so_is_the_result(project, at_step):
    expected = uninterrupted(project, *OPTIONS)
    edited = replace(load(project).project, graph=load(project).project.graph.add(Dense(3)))
    at_step(2, lambda: Model(edited).save(project))
    rescue = Path("p.runs", "0001", "result.layerloom")
    assert refusal("train", project, *OPTIONS).endswith(f"The trained network is in {rescue}.")
    assert load(project).project == edited
    assert same_weights(load(rescue).weights, expected)


def test_a_run_does_not_replace_the_weights_that_another_stored_meanwhile(project, at_step):
    ours, theirs = uninterrupted(project, *OPTIONS), uninterrupted(project, *OPTIONS, "--seed", 7)
    at_step(2, lambda: shutil.copy("whole.layerloom", project))
    assert "its weights have changed since the run began" in refusal("train", project, *OPTIONS)
    assert same_weights(load(project).weights, theirs)
    assert same_weights(load("p.runs/0001/result.layerloom").weights, ours)


def test_resume_goes_back_to_the_checkpoint_before_a_damaged_one(project):
    run("train", project, *OPTIONS)
    expected, checkpoint = load(project).weights, Path("p.runs/0001/checkpoint.npz")
    load(project).reset().save(project)
    checkpoint.write_bytes(checkpoint.read_bytes()[:-40])
    assert "cut short. The checkpoint before it, from step" in run("train", project, "--resume").stderr
    assert same_weights(load(project).weights, expected) and list_runs(Path("p.runs"))[0].finished


@pytest.mark.parametrize(
    "options",
    [
        ("--workers", 0),
        ("--workers", 2, "--cluster", "lab"),
        ("--cluster", "http://lab"),
        ("--cluster", ""),
        ("--merge-every", 5),
        ("--device", "tpu"),
    ],
)
def test_a_place_that_makes_no_sense_is_wrong_usage(project, options):
    run("train", project, *options, status=2)


def test_a_card_that_cannot_be_used_is_refused_with_the_reason(project, monkeypatch):
    def no_card():
        raise DeviceError("No NVIDIA driver is installed.")

    monkeypatch.setattr("layerloom.core.engine.devices._card_name", no_card)
    for options in ((), ("--workers", 2)):
        assert refusal("train", project, "--device", "cuda", *options) == "No NVIDIA driver is installed."
    assert not Path("p.runs").exists()


def test_a_run_says_that_it_converged(project):
    printed = run("train", project, "--epochs", 500, "--batch-size", 8, "--convergence", 1).stdout
    assert "Converged, after epoch " in printed
    assert "finished already" in run("train", project, "--resume").stdout


def test_a_loss_is_refused_for_a_detector():
    Model(from_template("yolo-tiny")).save("d.layerloom")
    assert "--loss sets the loss of an Output layer" in refusal("train", "d.layerloom", "--loss", "mse")
