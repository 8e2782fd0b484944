import numpy as np
import pytest

from layerloom.core import FileError, Project
from layerloom.core.training.figures import Checkpoint, EpochFigures, Progress
from layerloom.core.training.runs import RunRecorder, list_runs, runs_folder, start_run
from support.datasets import same_weights, small_network


def checkpoint_at(step):
    epochs = (EpochFigures(1, 0.1 + 0.2, None, float("inf"), None, 2.5),)
    return Checkpoint(step, 3, {"ab": {"weight": np.float32([[step]])}}, {"a/b.c": np.float64([0.1, step])}, epochs)


def steps(first, *losses):
    return Progress(first, np.array(losses), None, len(losses), 0.1)


def test_runs_are_numbered_beside_the_project(tmp_path):
    folder, project = runs_folder(tmp_path / "my.net.layerloom"), Project(small_network())
    assert (folder.name, list_runs(folder)) == ("my.net.runs", [])
    runs = [start_run(folder, project, checkpoint_at(0)) for _ in range(2)]
    runs[0].finish()
    assert list_runs(folder) == runs
    assert sorted(entry.name for entry in folder.iterdir()) == ["0001", "0002"]
    assert [(run.finished, run.project()) for run in runs] == [(True, project), (False, project)]


def test_a_checkpoint_comes_back_exactly(tmp_path):
    kept = checkpoint_at(7)
    read = start_run(tmp_path, Project(), kept).checkpoint()
    assert (read.step, read.shards, read.epochs) == (7, 3, kept.epochs)
    assert same_weights(read.weights, kept.weights)
    assert read.state["a/b.c"].tolist() == [0.1, 7]


def test_the_recorder_keeps_a_checkpoint_within_30_seconds(tmp_path):
    run, now = start_run(tmp_path, Project(), checkpoint_at(0)), [0]
    recorder = RunRecorder(run, lambda: checkpoint_at(3), clock=lambda: now[0])
    recorder.record(steps(0, 4, 3))
    assert run.checkpoint().step == 0
    now[0] = 29
    recorder.record(steps(2, 2))
    assert (run.checkpoint().step, run.steps()["loss"].tolist()) == (3, [4, 3, 2])


def test_steps_that_are_taken_again_are_recorded_once(tmp_path):
    run = start_run(tmp_path, Project(), checkpoint_at(0))
    for progress in (steps(0, 4, 3), steps(1, 3, 2)):
        recorder = RunRecorder(run, lambda progress=progress: checkpoint_at(progress.first_step + 2))
        recorder.record(progress)
        recorder.save()
    assert run.steps()["loss"].tolist() == [4, 3, 2]


def test_a_damaged_checkpoint_is_named(tmp_path):
    run = start_run(tmp_path, Project(), checkpoint_at(0))
    path = run.folder / "checkpoint.npz"
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(FileError) as caught:
        run.checkpoint()
    assert str(caught.value) == f"{path}: the file is damaged or cut short."


def test_a_runs_folder_that_cannot_be_made(tmp_path):
    (tmp_path / "a.runs").write_text("in the way")
    with pytest.raises(FileError, match=r"a\.runs: it can't be written"):
        start_run(tmp_path / "a.runs", Project(), checkpoint_at(0))
