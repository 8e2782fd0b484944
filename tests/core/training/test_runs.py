import errno
import os
import shutil
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from layerloom.core import Dense, FileError, Project, ReLU
from layerloom.core.data.dataset import DataRecipe
from layerloom.core.runs import timeline
from layerloom.core.runs.checkpoint_file import read_checkpoint, write_checkpoint
from layerloom.core.runs.differences import differences
from layerloom.core.runs.folders import delete_run, folders_for, last_run
from layerloom.core.runs.listing import list_entries, move_runs
from layerloom.core.runs.lock import BusyError
from layerloom.core.runs.reading import Run, list_runs, runs_folder
from layerloom.core.runs.untitled import UntitledFolder
from layerloom.core.training import session as sessions
from layerloom.core.training.figures import Checkpoint, EpochFigures, Steer
from layerloom.core.training.trainer import Trainer
from support.datasets import same_weights
from support.sessions import DATA, STEPS_PER_EPOCH, go, lively, open_session, plainly


def kept(folder, project=None, until=None):
    with open_session(project or lively(epochs=2), folder) as session:
        go(session, until)
        session.finished = until is None
    return session.recorder.run


def fill_the_disk(patch):
    def refuse(handle):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    patch.setattr(os, "fsync", refuse)


def test_runs_are_numbered_beside_the_project(tmp_path):
    folder = runs_folder(tmp_path / "my.net.layerloom")
    assert (folder.name, list_runs(folder)) == ("my.net.runs", [])
    runs = [kept(folder), kept(folder, until=3)]
    assert list_runs(folder) == runs and sorted(entry.name for entry in folder.iterdir()) == ["0001", "0002"]
    assert [(entry.name, entry.state) for entry in list_entries([folder])] == [
        ("Run 2", "stopped"),
        ("Run 1", "finished"),
    ]
    assert runs[0].project() == lively(epochs=2)


def test_a_run_holds_the_figures_of_plain_training_and_changes_no_bit(tmp_path):
    project, figures = lively(), []
    with Trainer(project, DATA) as trainer:
        while not trainer.finished:
            figures.append(trainer.advance())
        run = kept(tmp_path, project)
        assert same_weights(run.checkpoint().weights, trainer.snapshot().weights)
    assert np.array_equal(run.steps()["loss"], np.float32(np.concatenate([each.losses for each in figures])))
    np.testing.assert_allclose(run.rates(40), 0.0005 * (1 + np.cos(np.pi * np.arange(40) / 40)), rtol=1e-6)
    assert [replace(each, seconds=0) for each in run.epochs()] == [replace(each, seconds=0) for each in trainer.epochs]


def test_a_checkpoint_comes_back_exactly(tmp_path):
    epochs, steering = (
        (EpochFigures(1, 0.1 + 0.2, None, float("inf"), None, 2.5),),
        (Steer(3, 0.1 + 0.2, "off", ("ab",)),),
    )
    written = Checkpoint(7, 3, {"ab": {"weight": np.float32([[7]])}}, {"a/b.c": np.float64([0.1, 7])}, epochs, steering)
    write_checkpoint(tmp_path / "c.npz", written)
    read = read_checkpoint(tmp_path / "c.npz")
    assert (read.step, read.shards, read.epochs, read.steering) == (7, 3, epochs, steering)
    assert same_weights(read.weights, written.weights) and read.state["a/b.c"].tolist() == [0.1, 7]


def test_a_checkpoint_is_kept_within_30_seconds(tmp_path, monkeypatch):
    with open_session(lively(), tmp_path) as session:
        go(session, 2)
        session.recorder.wait()
        assert session.recorder.run.checkpoint().step == 0
        clock = time.monotonic
        monkeypatch.setattr(time, "monotonic", lambda: clock() + 25)
        go(session, 3)
        session.recorder.wait()
        assert session.recorder.run.checkpoint().step == len(session.recorder.run.steps()) == 3


def test_figures_that_got_ahead_of_the_checkpoint_are_recorded_once(tmp_path):
    project = lively()
    early, whole = kept(tmp_path, project, 6), kept(tmp_path, project)
    for name in ("steps.f32", "rates.f32", "epochs.csv"):
        (early.folder / name).write_bytes((whole.folder / name).read_bytes()[:-3])
    with open_session(project, tmp_path, run=early) as session:
        go(session)
    assert np.array_equal(early.steps(), whole.steps())
    assert [each.loss for each in early.epochs()] == [each.loss for each in whole.epochs()]


def test_what_is_held_and_rewritten_does_not_grow_with_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr(sessions, "CHECKPOINT_SECONDS", 0.02)
    with open_session(lively(epochs=300), tmp_path) as session:
        go(session)
        assert len(session.trainer.epochs) <= 2
    run = session.recorder.run
    assert len(run.checkpoint().epochs) <= 2 and [each.epoch for each in run.epochs()] == list(range(1, 301))


def test_checkpoints_come_early_at_first_and_never_over_20_seconds_apart(tmp_path, monkeypatch):
    clock, saved = SimpleNamespace(monotonic=lambda: second, perf_counter=time.perf_counter), []
    monkeypatch.setattr(sessions, "time", clock)
    second = 0
    with open_session(lively(epochs=300), tmp_path) as session:
        monkeypatch.setattr(session.recorder, "save", lambda checkpoint: saved.append(second))
        while (second := second + 1) < 80:
            session.advance(1)
        assert saved == [4, 8, 16, 32, 52, 72]


def test_a_damaged_checkpoint_is_named_and_a_damaged_run_is_listed(tmp_path):
    run = kept(tmp_path)
    path = run.folder / "checkpoint.npz"
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(FileError) as caught:
        run.checkpoint()
    assert str(caught.value) == f"{path}: the file is damaged or cut short."
    (run.folder / "run.json").write_text("{")
    (entry,) = list_entries([tmp_path])
    assert entry.state == "damaged" and "run.json: it is damaged" in entry.problem


def test_only_one_writer_has_a_run(tmp_path):
    with open_session(lively(), tmp_path) as session:
        run = session.recorder.run
        assert list_entries([tmp_path])[0].state == "running"
        with pytest.raises(BusyError), open_session(lively(), tmp_path, run=run):
            pass
        with pytest.raises(BusyError):
            delete_run(run)
    delete_run(run)
    assert list(tmp_path.iterdir()) == []


def test_a_run_that_cannot_be_beside_its_project_goes_to_the_users_folder(tmp_path):
    (tmp_path / "a.runs").write_text("in the way")
    with open_session(lively(), *folders_for(tmp_path / "a.layerloom")) as session:
        go(session, 5)
    assert "a.runs: it can't be written" in session.recorder.news[0]
    assert last_run(tmp_path / "a.layerloom").checkpoint().step == 5


@pytest.mark.parametrize("full_from", [0, 5])
def test_a_full_disk_stops_nothing_and_the_run_catches_up(tmp_path, monkeypatch, full_from):
    project = lively()
    with monkeypatch.context() as patch:
        if not full_from:
            fill_the_disk(patch)
        with open_session(project, tmp_path / "a", tmp_path / "b") as session:
            go(session, full_from)
            session.save()
            session.recorder.wait()
            fill_the_disk(patch)
            for step in (9, 20):
                go(session, step)
                session.save()
                session.recorder.wait()
            (news,) = session.recorder.news
            assert "training goes on" in news and "no space left" in news
            assert [run.checkpoint().step for run in list_runs(tmp_path / "a")] == [5] * bool(full_from)
            patch.undo()
            go(session)
    run, whole = session.recorder.run, kept(tmp_path / "whole", project)
    assert same_weights(run.checkpoint().weights, plainly(project)) and np.array_equal(run.steps(), whole.steps())
    assert len(run.epochs()) == 10 and {0, run.record().best_step, 40} <= set(run.timeline().steps)


@pytest.mark.parametrize("keep_originals", [False, True])
def test_runs_move_while_one_is_training_and_still_find_their_data(tmp_path, keep_originals):
    old, new = tmp_path / "old", tmp_path / "far" / "away"
    project = replace(lively(), data=DataRecipe(str(tmp_path / "data.npz")))
    kept(old, project).rename("first")
    with open_session(project, old) as session:
        go(session, 7)
        move_runs([old], [new], session.recorder, keep_originals=keep_originals)
        go(session)
    first, second = list_runs(new)
    assert first.name == "first" and first.project() == second.project() == project
    assert np.array_equal(first.steps(), second.steps()) and same_weights(
        second.timeline().weights(2), plainly(project, 2)
    )
    assert [run.checkpoint().step for run in list_runs(old)] == [40, 0] * keep_originals


def test_runs_that_cannot_move_stay(tmp_path):
    run = kept(tmp_path / "old")
    (tmp_path / "new").write_text("in the way")
    with pytest.raises(Exception, match="Some runs are still in"):
        move_runs([tmp_path / "old"], [tmp_path / "new"], None, keep_originals=False)
    assert run.finished


def test_the_runs_of_unsaved_projects_stay_however_old_they_are(tmp_path):
    folders = open_, crashed, closed, old = [UntitledFolder() for _ in range(4)]
    for folder in folders:
        if folder is not crashed:
            folder.claim()
        kept(folder.path, until=1)
    closed.release()
    old.release()
    for path in (old.path / "closed", crashed.path):
        os.utime(path, (0, 0))
    listed = {entry.run.folder.parent: (entry.crashed, entry.is_old) for entry in list_entries([tmp_path])}
    assert listed == {crashed.path: (True, False), closed.path: (False, False), old.path: (False, True)}
    assert open_.path.exists()
    open_.release()


def test_each_moment_is_the_network_as_it_was(tmp_path):
    project = lively(epochs=40)
    moments = kept(tmp_path, project).timeline()
    assert moments.steps[:6] == [0, 1, 2, 3, 4, 5] and moments.steps[-1] == 160 and len(moments.steps) < 50
    with Trainer(project, DATA) as trainer:
        for step in moments.steps:
            assert same_weights(moments.weights(step), go(trainer, step))


@pytest.mark.parametrize("room", [3, 8])
def test_thinning_holds_the_limit_and_keeps_the_start_and_the_best(tmp_path, monkeypatch, room):
    project = lively(epochs=30, learning_rate=0.3, schedule="constant", noise=2.0)
    monkeypatch.setattr(timeline, "MOST_BYTES", room * timeline.size_of(plainly(project, 0)))
    run = kept(tmp_path, project)
    best = STEPS_PER_EPOCH * (1 + int(np.argmin([each.validation_loss for each in run.epochs()])))
    steps = run.timeline().steps
    assert best < 120 and {0, best, 120} <= set(steps) and len(steps) == room
    assert same_weights(run.timeline().weights(best), plainly(project, best))


def test_a_run_of_the_first_format_is_listed_with_its_place(tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "fixtures/format-1/stripes-runs", tmp_path, dirs_exist_ok=True)
    (entry,) = list_entries([tmp_path])
    checkpoint = Run(tmp_path / "0001").checkpoint()
    assert entry.state == "interrupted" and entry.record.step == checkpoint.step
    assert checkpoint.step // entry.record.steps_per_epoch == len(checkpoint.epochs) == len(entry.run.epochs())


def test_differences_name_settings_layers_wires_and_data():
    first = lively()
    graph = (
        first.graph.replace_layer("dense1", Dense(5)).remove("dropout1").add(ReLU(), "relu1").connect("relu2", "dense1")
    )
    second = Project(graph, data=DataRecipe("/a.npz"), training=first.training.replace(seed=3))
    found = {each.what: (each.first, each.second) for each in differences(first, second)}
    assert found["seed"] == ("0", "3") and found["dense1: units"] == ("2", "5") and found["source"] == ("–", "/a.npz")
    assert found["dense1: fed by"] == ("dropout1", "relu2") and found["dropout1"][1] == found["relu2"][0] == "–"
    assert differences(first, replace(first, positions={"a": (1, 2)})) == []
