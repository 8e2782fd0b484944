"""Comparing, checking gradients, the training options, and networks that are too large."""

import re
import tracemalloc

import numpy as np
import pytest

from layerloom.core import Dense, GraphError, Input, Model, Output, Project, Upsample, chain, load, load_data
from layerloom.core.engine.cpu.learner import Learner
from layerloom.core.runs.reading import list_runs, runs_folder
from layerloom.core.training.settings import TrainingSettings
from support.commands import refusal, run, run_json
from support.datasets import save_npz, stripes


def test_compare_takes_a_project_or_weights(project):
    run("export", project, "start.safetensors")
    load(project).save("start.layerloom")
    assert run("compare", project, "start.layerloom").stdout == "All 4 arrays agree within 1e-06.\n"
    run("train", project, "--epochs", 1)
    for other in ("start.layerloom", "start.safetensors"):
        result = run_json("compare", project, other, status=1)
        assert (result["same"], result["differences"][0]["name"]) == (False, "conv1.weight")
        assert result["differences"][0]["largest"] == pytest.approx(0.001, 0.01)  # Adam's first step
        assert refusal("compare", project, other) == f"{project} and {other} differ in 4 of 4 arrays."
        assert run_json("compare", project, other, "--tolerance", 0.002)["same"]
    assert refusal("compare", project, "gone.npz") == "gone.npz: there is no such file."
    run("compare", project, project, "--tolerance", "nan", status=2)


def test_right_gradients_pass(project):
    before = project.read_bytes()
    results = run_json("check", project, "--gradients")["gradients"]
    assert [(each["layer"], each["passed"]) for each in results] == [("conv1", True)] * 2 + [("dense1", True)] * 2
    assert "All gradients agree with finite differences" in run("check", project, "--gradients").stdout
    assert project.read_bytes() == before


@pytest.mark.parametrize(
    "spoil",
    [lambda g: g * 1.001, lambda g: g * 0, lambda g: g[:, :, ::-1], lambda g: g + 0.01 * (g == g.flat[5])],
    ids=["scaled", "lost", "flipped", "one number"],
)
def test_a_wrong_gradient_is_caught_and_named(project, monkeypatch, spoil):
    right = Learner.gradients

    def wrong(*arguments):
        verdicts, gradients = right(*arguments)
        return verdicts, {weight: spoil(each) if each.ndim == 4 else each for weight, each in gradients.items()}

    monkeypatch.setattr(Learner, "gradients", wrong)
    results = run_json("check", project, "--gradients", status=1)["gradients"]
    assert [each["passed"] for each in results] == [False, True, True, True]
    assert refusal("check", project, "--gradients").endswith("is that of “conv1.weight”.")


def test_a_broken_network_has_no_gradients_to_check():
    Model(Project(chain(Input((2,)), Dense(2)))).save("p.layerloom")
    assert run_json("check", "p.layerloom", "--gradients", status=1)["gradients"] is None


def test_every_training_setting_is_an_option(project):
    usage = run("train", "--help").stdout
    assert all(f"--{field.name.replace('_', '-')} " in usage for field in TrainingSettings.fields())
    options = "--schedule step --step-epochs 1 --weight-decay 0.1 --clip 2 --precision float64 --no-shuffle --epochs 2"
    assert "--momentum has no effect" in run("train", project, *options.split(), "--momentum", 0.5).stderr
    assert list_runs(runs_folder(project))[-1].project().training == TrainingSettings(
        schedule="step",
        step_epochs=1,
        weight_decay=0.1,
        clip=2,
        precision="float64",
        shuffle=False,
        epochs=2,
        momentum=0.5,
    )
    assert "must be a number above 0, or “off”" in run("train", project, "--clip", 0, status=2).stderr
    run("train", project, "--resume", "--no-shuffle", status=2)


def test_train_says_when_it_stopped_early(project):
    save_npz("noise.npz", x=stripes()[0], y=np.random.default_rng(0).integers(2, size=40))
    options = ["--data", "noise.npz", "--epochs", "500", "--learning-rate", "0.02", "--early-stopping", "2"]
    result = run_json("train", project, *options)
    kept = result["kept_epoch"]
    assert (result["stopped_early"], len(result["epochs"])) == (True, kept + 2)
    assert run_json("evaluate", project)["loss"] == pytest.approx(result["epochs"][kept - 1]["validation_loss"])
    assert run_json("train", project, "--resume")["kept_epoch"] == kept
    said = f"Stopped early, after epoch {kept + 2} of 500. Kept the weights of epoch {kept}, the best."
    assert said in run("train", project, *options).stdout


def test_a_run_that_blows_up_at_its_end_leaves_the_project_as_it_was(project):
    before = project.read_bytes()
    assert "diverged" in refusal("train", project, "--epochs", 1, "--learning-rate", 1e6)
    assert "diverged" in refusal("train", project, "--resume")
    assert project.read_bytes() == before


def test_scoring_one_class_gives_no_advice_about_training(project):
    run("train", project, "--epochs", 1)
    assert run("evaluate", project, "--data", save_npz("one.npz", x=stripes(4)[0], y=["down"] * 4)).stderr == ""


@pytest.mark.parametrize(
    "command",
    ["check", "check --gradients", "train", "evaluate", "predict stripes.npz", "export w.npz", "compare p.layerloom"],
)
def test_a_huge_network_is_refused_with_the_figure_before_anything_is_allocated(project, command):
    data = load_data("stripes.npz")
    graph = chain(Input((1, 8, 8)), Dense(1_000_000), Dense(1_000_000), Dense(2), Output())
    Model(Project(graph, data=data.recipe, schema=data.schema)).save(project)
    name, *rest = command.split()
    tracemalloc.start()
    try:
        message, peak = refusal(name, project, *rest), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert re.match(r"p\.layerloom: .* needs about \d+,\d{3}\.\d GB of memory, and this computer has", message)
    assert peak < 100e6


def test_huge_values_are_refused_too():
    model = Model(Project(chain(Input((1, 8, 8)), Upsample(1000), Upsample(1000), Output("mse"))))
    with pytest.raises(GraphError, match=r"Running this network needs about 256,000\.3 GB"):
        model.predict(np.zeros((1, 1, 8, 8)))


def test_check_profiles_the_layers_on_the_projects_data(project):
    profile = run_json("check", project, "--profile")["profile"]
    assert [layer["name"] for layer in profile["layers"]] == ["input", "conv1", "dense1", "output"]
    parts = [profile["optimiser_seconds"], *(layer["seconds"] for layer in profile["layers"])]
    assert profile["seconds"] == pytest.approx(sum(parts))
    assert re.search(r"\(total\) +[\d,.]+ +100\.0%", run("check", project, "--profile").stdout)
    Model(Project(load(project).project.graph)).save("no-data.layerloom")
    assert refusal("check", "no-data.layerloom", "--profile").startswith("no-data.layerloom: the project has no data")
    Model(Project(chain(Input((2,)), Dense(2)))).save("broken.layerloom")
    assert run_json("check", "broken.layerloom", "--profile", status=1)["profile"] is None
