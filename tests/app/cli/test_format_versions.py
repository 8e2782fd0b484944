"""Files that earlier versions wrote. None of them may ever be made again, or changed.

Commit 84fa9cd wrote format-1-log. The runs of format-1-rich are later, and add frozen.npz and checkpoint-before.npz.
"""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from layerloom.core import Model, load
from layerloom.core.formats.records import FORMAT
from layerloom.core.project import Budget
from layerloom.core.runs.listing import list_entries
from support.commands import run, run_json

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_each_format_has_a_project_and_a_run_among_the_tests(number):
    folder = FIXTURES / f"format-{number}"
    assert folder.is_dir(), f"Add a project and a run of format {number} to {folder}, and test them here."
    assert list(folder.glob("*.layerloom")) and list(folder.glob("*-runs/*/checkpoint.npz"))


def unpack(fixture, name):
    """Git ignores NAME.runs, so the folder has another name there."""
    shutil.copytree(FIXTURES / fixture, ".", dirs_exist_ok=True)
    Path(f"{name}-runs").rename(f"{name}.runs")
    return f"{name}.layerloom"


def assert_predicts(project, data, known, tolerance):
    run("predict", project, data, "--output", "out.npy")
    np.testing.assert_allclose(np.load("out.npy"), np.load(known), atol=tolerance)


def test_an_early_project_and_run_of_format_1_still_work():
    project = unpack("format-1", "stripes")
    assert_predicts(project, "stripes.npz", "predictions.npy", 1e-5)
    assert len(load(project).given) == 1
    assert len(run_json("train", project, "--resume")["epochs"]) == 6
    assert_predicts(project, "stripes.npz", "predictions-after-resuming.npy", 1e-3)


def test_a_rich_project_of_format_1_has_all_that_it_had_and_its_sweep_goes_on():
    path = unpack("format-1-rich", "harvest")
    assert_predicts(path, "harvest.csv", "predictions.npy", 1e-5)
    model = load(path)
    project = model.project
    assert [each.kind for each in project.schema.inputs[0].features] == ["date", "category", "number", "number"]
    assert (model.classes, list(model.given)) == (("juice", "table"), [project.graph.node("dense1").id])
    assert (project.blocks[0].name, project.notes[0].text) == ("middle", "Äpfel: juice or table?")
    assert (project.budget, project.marks[0].text) == (Budget(32768, 65536, True), "0.01, 0.05")
    entries = {entry.name: entry for entry in list_entries([Path("harvest.runs")])}
    states = {name: entry.state for name, entry in entries.items()}
    assert states == {"Trial 1": "finished", "Trial 2": "stopped", "Steered": "stopped"}
    steered = entries["Steered"]
    assert [(each.step, each.learning_rate) for each in steered.record.steering] == [(5, 0.005)]
    timeline, ((layer, given),) = steered.run.timeline(), model.given.items()
    assert timeline.steps == [0, 4, 8, 10] and np.array_equal(timeline.weights(8)[layer]["weight"], given["weight"])
    assert [trial["state"] for trial in run_json("sweep", path, "--resume")["trials"]] == ["finished"] * 2


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_rich_run_of_format_1_resumes_from_either_checkpoint(is_damaged):
    project = unpack("format-1-rich", "harvest")
    if is_damaged:
        Path("harvest.runs/0003/checkpoint.npz").write_bytes(b"")
    assert len(run_json("train", project, "--resume")["epochs"]) == 4
    assert_predicts(project, "harvest.csv", "predictions-after-resuming.npy", 1e-4)


def test_a_log_whose_clock_was_taken_for_an_input_still_has_it_and_all_goes_on():
    path = unpack("format-1-log", "pump")
    assert_predicts(path, "pump.csv", "predictions.npy", 1e-5)
    model = load(path)
    project = model.project
    assert (model.classes, list(model.given)) == (("läuft", "steht"), [project.graph.node("conv1").id])
    assert (project.blocks[0].name, project.notes[0].text) == ("middle", "Läuft die Pumpe?")
    assert (project.budget, project.marks[0].text) == (Budget(8192, 32768, True), "0.01, 0.05")
    entries = list_entries([Path("pump.runs")])
    assert {each.name: each.state for each in entries} == {
        "Run 1": "finished",
        "Trial 1": "finished",
        "Trial 2": "stopped",
        "Steered": "stopped",
    }
    for entry in entries:
        timeline = entry.run.timeline()
        assert len(entry.run.steps()) == entry.record.step and all(map(timeline.weights, timeline.steps))
    assert [trial["state"] for trial in run_json("sweep", path, "--resume")["trials"]] == ["finished"] * 2
    assert len(run_json("train", path, "--resume")["epochs"]) == 4
    assert_predicts(path, "pump.csv", "predictions-after-resuming.npy", 1e-4)
    run("train", path, "--epochs", "1")
    assert [each.column for each in load(path).project.schema.inputs[0].features] == ["uptime_ms", "acc_x", "acc_y"]
    run("new", "sensor-conv1d", "today.layerloom", "--data", "pump.csv", "--window", "8")
    today = load("today.layerloom").project
    assert [each.column for each in today.schema.inputs[0].features] == ["acc_x", "acc_y"] and not today.data.columns


def test_such_a_log_keeps_its_clock_in_a_network_that_was_never_trained():
    path = unpack("format-1-log", "pump")
    Model(replace(load(path).project, schema=None)).save("drawn.layerloom")
    run("train", "drawn.layerloom", "--epochs", "1")
    assert load("drawn.layerloom").project.schema.inputs[0].shape == (3, 8)
