"""Falling back on the checkpoint before, and keeping frozen weights once."""

from dataclasses import replace

import numpy as np
import pytest

from layerloom.core import Dense, FileError, Input, Model, Output, chain
from layerloom.core.runs import frozen
from layerloom.core.runs.folders import copy_run
from layerloom.core.runs.reading import list_runs
from layerloom.core.sweeps import trial_run
from layerloom.core.sweeps.adopting import adoption
from layerloom.core.training.steering import with_frozen
from support.datasets import same_weights
from support.sessions import go, lively, open_session, plainly, wish
from support.sweeping import carry_on, planned, small_model


def spoil(path):
    content = bytearray(path.read_bytes())
    content[content.index(b"\x93NUMPY") + 130] ^= 1
    path.write_bytes(content)


def keep_at(session, *steps):
    for step in steps:
        go(session, step)
        session.save()
        session.recorder.wait()
    return session.recorder.run


@pytest.mark.parametrize("harm", [spoil, lambda path: path.write_bytes(b""), lambda path: path.unlink()])
@pytest.mark.parametrize("last", [23, None])
def test_a_damaged_checkpoint_gives_way_to_the_one_before_and_the_run_ends_the_same(tmp_path, harm, last):
    project = lively()
    with open_session(project, tmp_path) as session:
        keep_at(session, 5, 10)
        go(session, last or 13)
        session.steer(wish(project, learning_rate=0.02))  # only the damaged one and run.json know of this
        session.recorder.wait()
        run, steering = keep_at(session, last), session.trainer.steering
        session.finished = last is None
    harm(run.folder / "checkpoint.npz")
    checkpoint, setback = run.usable_checkpoint()
    assert setback.startswith(str(run.folder / "checkpoint.npz")) and f"from step {checkpoint.step}," in setback
    assert checkpoint.step == (10 if last else 13)
    with open_session(project, tmp_path, run=run) as session:
        assert len(run.steps()) == checkpoint.step >= max(run.timeline().steps) and not run.finished
        assert same_weights(go(session), plainly(project, steering=steering))
    assert len(run.steps()) == 40 and [each.epoch for each in run.epochs()] == list(range(1, 11))
    assert run.usable_checkpoint()[1] == ""


def test_a_damaged_checkpoint_never_becomes_the_one_before(tmp_path):
    with open_session(lively(), tmp_path) as session:
        run = keep_at(session, 5, 10)
    for _ in range(2):
        spoil(run.folder / "checkpoint.npz")
        with open_session(lively(), tmp_path, run=run) as session:
            assert session.trainer.step == 5
            go(session, 7)


def test_a_sweeps_run_goes_on_from_the_checkpoint_before(tmp_path, monkeypatch):
    for name in ("FIRST_SECONDS", "USUAL_SECONDS", "_LONGEST_SECONDS"):
        monkeypatch.setattr(trial_run, name, 0)
    model, news = small_model(epochs=4), []
    whole, broken = (planned(tmp_path / name, model, {"seed": "1"}, method="adaptive") for name in "ab")
    carry_on(broken, until=lambda sweeper: sum(sweeper.under_way.values()) > 0.5)
    spoil(tmp_path / "b/0001/checkpoint.npz")
    record = carry_on(broken, until=lambda sweeper: news.extend(sweeper.news))
    assert record.trials == carry_on(whole).trials and "The checkpoint before it" in news[0]
    (ours,), (theirs,) = list_runs(tmp_path / "b"), list_runs(tmp_path / "a")
    assert ours.steps().tobytes() == theirs.steps().tobytes()
    spoil(ours.folder / "checkpoint.npz")
    adopted = adoption(model.project, record, record.best, [tmp_path / "b"])
    assert same_weights(adopted.weights, theirs.checkpoint().weights)


def test_frozen_weights_are_kept_once_and_all_comes_back(tmp_path, monkeypatch):
    monkeypatch.setattr(frozen, "LEAST_BYTES", 1)
    project = lively(early_stopping=20)
    project = replace(project, graph=with_frozen(project.graph, wish(project, "conv1").frozen))
    kernel = plainly(project, 0)[project.graph.node("conv1").id]["weight"].tobytes()
    with open_session(project, tmp_path / "a") as session:
        run = keep_at(session, 5, 9)
    assert [path.name for path in run.folder.rglob("*.npz") if kernel in path.read_bytes()] == ["frozen.npz"]
    run = copy_run(run, tmp_path / "b")
    with open_session(project, tmp_path / "b", run=run) as session:
        session.steer(wish(project))  # thawed, it is kept like any other
        expected = go(session)
    assert same_weights(expected, plainly(project, steering=session.trainer.steering))
    assert same_weights(run.checkpoint().weights, expected)
    assert same_weights(run.timeline().weights(3), plainly(project, 3))


@pytest.mark.parametrize("spare", ["weights", "starting weights", "a later run", "other weights"])
def test_damaged_frozen_weights_give_way_to_the_very_same_ones_from_elsewhere(tmp_path, monkeypatch, spare):
    monkeypatch.setattr(frozen, "LEAST_BYTES", 1)
    project, runs = lively(), tmp_path / "v1.2.runs"
    project = replace(project, graph=with_frozen(project.graph, wish(project, "conv1").frozen))
    with open_session(project, runs) as session:
        run = keep_at(session, 5)
    spoil(run.folder / "frozen.npz")
    same, other = plainly(project, 0), plainly(lively(), 1)
    held = (same if spare == kind else other for kind in ("weights", "starting weights"))
    Model(project, *held).save(tmp_path / "v1.2.layerloom")
    if spare == "a later run":
        with open_session(project, runs) as session:
            keep_at(session, 1)
    if spare == "other weights":
        with pytest.raises(FileError, match=r"frozen\.npz.* damaged"):
            run.checkpoint()
        assert len(run.steps()) == 5 and len(run.epochs()) == 1
        return
    assert same_weights(run.timeline().weights(3), plainly(project, 3))
    with open_session(project, runs, run=run) as session:
        assert same_weights(go(session), plainly(project))
    assert same_weights(run.checkpoint().weights, plainly(project))


def test_the_runs_of_a_sweep_share_their_frozen_weights(tmp_path):
    graph = chain(Input((4,)), Dense(512, trainable=False), Dense(512, trainable=False), Dense(3), Output())
    carry_on(planned(tmp_path, Model(replace(small_model(epochs=1).project, graph=graph)), folds=3))
    on_disk = {path.stat().st_ino: path.stat().st_size for path in tmp_path.glob("0*/**/*.npz")}
    assert 1 < sum(on_disk.values()) / (4 * 512 * 512) < 1.5
    assert all(np.isfinite(run.steps()["loss"]).all() and run.checkpoint().step for run in list_runs(tmp_path))
