import json
import shutil
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from layerloom.core import (
    Dense,
    FileError,
    Input,
    LayerloomError,
    Model,
    Output,
    Project,
    chain,
    data_from_arrays,
    from_template,
    load_data,
    train,
)
from layerloom.core.cluster.site import Site
from layerloom.core.engine.devices import DeviceError
from layerloom.core.runs.listing import list_entries, move_runs
from layerloom.core.runs.lock import FolderLock
from layerloom.core.runs.reading import list_runs
from layerloom.core.sweeps import stints, trial_run
from layerloom.core.sweeps.api import sweep
from layerloom.core.sweeps.folds import Folds
from layerloom.core.sweeps.record import FoldResult, Trial
from layerloom.core.sweeps.search import Search
from layerloom.core.sweeps.store import list_sweeps, move_sweeps, runs_of
from layerloom.core.training.trainer import Trainer
from support.datasets import plane, same_weights
from support.sweeping import DATA, carry_on, planned, small_model
from support.tables import harvest, save_table


@pytest.fixture
def brief_stints(monkeypatch):
    """Each does as little as it can."""
    for name in ("FIRST_SECONDS", "USUAL_SECONDS", "_LONGEST_SECONDS"):
        monkeypatch.setattr(trial_run, name, 0)


def test_each_trial_of_a_grid_is_the_run_that_train_would_make(tmp_path):
    model = small_model()
    result = sweep(model, DATA, {"learning_rate": [0.1, 0.001], "dense1.units": "2..4:2"}, method="grid", runs=tmp_path)
    choices = [(0.1, 2), (0.1, 4), (0.001, 2), (0.001, 4)]
    for trial, run, (rate, units) in zip(result.trials, list_runs(tmp_path), choices, strict=True):
        plain = train(
            replace(model.project, graph=model.project.graph.replace_layer("dense1", Dense(units))),
            DATA,
            learning_rate=rate,
        )
        assert trial.values == {"learning-rate": str(rate), "dense1.units": str(units)}
        assert same_weights(run.checkpoint().weights, plain.weights) and run.finished
        assert [each.loss for each in run.epochs()] == [each.loss for each in plain.epochs]
        assert len(run.steps()) == 18 and {0, 18} <= set(run.timeline().steps) and run.name == f"Trial {trial.number}"
        assert trial.score == plain.evaluate(DATA).accuracy and trial.parameters == 8 * units + 3
    assert result.model.evaluate(DATA).accuracy == result.best.score == max(each.score for each in result.trials)


def test_a_projects_own_file_is_read_with_the_projects_choices(tmp_path):
    data = load_data(save_table(tmp_path / "a.csv", harvest()), target="site", validation=0.25)
    graph = chain(Input(data.schema.inputs[0].shape), Dense(3), Output())
    result = sweep(Project(graph, data=data.recipe), tmp_path / "a.csv", {"seed": [1]}, epochs=1)
    assert result.model.classes == ("Köln", "North field", "Zürich")


def test_a_large_network_keeps_one_copy_of_its_weights_for_each_run(tmp_path, monkeypatch):
    monkeypatch.setattr(trial_run, "MOST_TIMELINE_BYTES", 100)
    carry_on(planned(tmp_path, small_model(), folds=2))
    assert [path.name for path in tmp_path.rglob("*.npz")] == ["checkpoint.npz"] * 2


def test_cross_validation_of_numbers_gives_the_mean_and_spread_of_plain_runs():
    data, graph = data_from_arrays(*plane(60)), chain(Input((3,)), Dense(1), Output("mse"))
    settings = {"epochs": 2, "batch_size": 8, "threads": 1}
    result = sweep(graph, data, {"learning_rate": [1e-5, 0.1]}, folds=3, **settings)
    folds = Folds(Project(graph), data, 3)
    errors = [
        train(graph, folds.data(n), learning_rate=0.1, **settings).evaluate(folds.data(n)).rmse for n in (1, 2, 3)
    ]
    assert (result.figure, result.best.number, result.model.weights) == ("rmse", 2, {})
    assert (result.best.score, result.best.spread) == pytest.approx((np.mean(errors), np.std(errors, ddof=1)))


def test_failed_trials_say_why_and_the_rest_go_on(tmp_path):
    model = small_model(optimizer="sgd")
    model = Model(replace(model.project, graph=chain(Input((4,)), Dense(8), Dense(8), Dense(3), Output())))
    ranges = {"dense3.units": [5, 3], "dense1+dense2.units": [1_000_000, 8], "learning_rate": [1e30, 0.01]}
    record = carry_on(planned(tmp_path, model, ranges))
    assert [trial.state for trial in record.trials] == ["failed"] * 7 + ["finished"]
    assert "3 classes" in record.trials[3].reason and "memory" in record.trials[5].reason
    assert "diverged" in record.trials[6].reason


def test_an_unexpected_error_fails_one_trial(tmp_path, monkeypatch):
    errors, real = [MemoryError(), ZeroDivisionError("oops")], stints._train

    def faulty(*arguments):
        if errors:
            raise errors.pop()
        return real(*arguments)

    monkeypatch.setattr(stints, "_train", faulty)
    first, second, third = carry_on(planned(tmp_path, small_model(), {"seed": "1,2,3"})).trials
    assert "oops" in first.reason and "memory" in second.reason and third.state == "finished"


@pytest.mark.parametrize(("method", "folds"), [("adaptive", 0), ("random", 2)])
def test_a_sweep_that_is_stopped_again_and_again_ends_the_same(tmp_path, brief_stints, method, folds):
    model = small_model(epochs=2, batch_size=45)
    wish = {"method": method, "folds": folds, "trials": 2 if folds else 7}
    whole, broken = (planned(tmp_path / name, model, {"learning_rate": "1e-4..1"}, **wish) for name in "ab")
    expected, stops = carry_on(whole), 0
    while not broken.record().finished:
        looks, stops = iter(range(3)), stops + 1
        carry_on(broken, until=lambda _, looks=looks: next(looks, 2) == 2)
    assert stops > 3 and broken.record().trials == expected.trials
    for ours, theirs in zip(list_runs(tmp_path / "b"), list_runs(tmp_path / "a"), strict=True):
        assert ours.steps().tobytes() == theirs.steps().tobytes()
        assert same_weights(ours.checkpoint().weights, theirs.checkpoint().weights)


def test_a_run_that_is_damaged_starts_again(tmp_path, brief_stints):
    found = planned(tmp_path, small_model(), {"seed": "1"})
    carry_on(found, until=lambda sweeper: any(sweeper.under_way.values()))
    (tmp_path / "0001" / "checkpoint.npz").write_bytes(b"PK")
    record = carry_on(found)
    assert record.best and runs_of(record, [tmp_path])[1, 0].folder.name == "0002"


@pytest.mark.parametrize("folds", [0, 3])
def test_adaptive_search_prunes_poor_trials_and_their_runs_say_so(tmp_path, folds):
    ranges = {"learning_rate": [1e-9, 1e-8, 1e-7, 1e-6, 0.03, 0.04, 0.05, 0.06]}
    record = carry_on(planned(tmp_path, small_model(epochs=5), ranges, method="adaptive", folds=folds))
    pruned = [trial for trial in record.trials if trial.state == "pruned"]
    assert len({trial.values["learning-rate"] for trial in record.trials}) == record.planned == 8
    assert pruned and float(record.best.values["learning-rate"]) > 0.01
    assert all(len(trial.results) < 3 if folds else trial.results[0].epochs < 5 for trial in pruned)
    states = [entry.state for entry in list_entries([tmp_path])]
    assert states.count("pruned") == (0 if folds else len(pruned))
    assert len(states) == sum(len(trial.results) for trial in record.trials)


def test_adaptive_search_closes_in_on_the_best_where_random_search_does_not(tmp_path):
    model, hits = small_model(), {}
    for method in ("adaptive", "random"):
        record = planned(tmp_path, model, {"learning_rate": "1e-8..1"}, method=method, trials=30).record()
        search, errors = Search(model.project, record), []
        for number in range(1, 31):
            values = search.next_values(record)
            errors.append(abs(np.log10(float(values["learning-rate"])) + 6))
            result = FoldResult(0, 1, 1, {"loss": 0, "rmse": errors[-1]})
            record = record.with_trial(Trial(number, values, "finished", results=(result,)))
        hits[method] = sum(error < 0.5 for error in errors[6:])  # by chance, 3 of these 24
    assert hits["adaptive"] > 6 >= hits["random"]


def test_refusals_write_nothing(tmp_path):
    with pytest.raises(LayerloomError, match="judged on validation data"):
        planned(tmp_path / "runs", small_model(), {"seed": "1,2"}, replace(DATA, validation=None))
    with pytest.raises(LayerloomError, match="from 2 to 100"):
        planned(tmp_path / "runs", small_model(), folds=1)
    assert not (tmp_path / "runs").exists()


def test_one_process_at_a_time(tmp_path):
    found = planned(tmp_path, small_model(), folds=2)
    with closing(FolderLock(found.folder)), pytest.raises(LayerloomError, match="is running this sweep"):
        carry_on(found)


def test_a_sweep_moves_with_its_runs_and_nothing_is_pickled(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    carry_on(planned(old, small_model(), folds=3), until=lambda sweeper: sweeper.record.trials[0].results)
    move_runs([old], [new], None, keep_originals=False)
    move_sweeps([old], [new], keep_originals=False)
    assert carry_on(list_sweeps([new])[0].sweep).finished and len(list_runs(new)) == 3 and not list(old.iterdir())
    assert {path.suffix for path in new.rglob("*.*")} == {".json", ".layerloom", ".npz", ".f32", ".csv", ".txt"}


@pytest.mark.parametrize("change", [{"number": 7}, {"values": {}}, {"results": []}, {"state": "odd"}])
def test_a_damaged_record_is_listed_as_such(tmp_path, change):
    found = planned(tmp_path, small_model(epochs=1), {"seed": "1"})
    carry_on(found)
    shutil.copytree(found.folder, tmp_path / "sweep-0002")
    document = json.loads((found.folder / "sweep.json").read_text())
    document["trials"][0] |= change
    (found.folder / "sweep.json").write_text(json.dumps(document))
    with pytest.raises(FileError, match=r"sweep\.json: it is damaged"):
        found.record()
    assert [entry.record is None for entry in list_sweeps([tmp_path])] == [False, True]


def test_detectors_are_ranked_by_their_boxes():
    shapes = load_data("sample:shapes")
    few = replace(shapes, train=replace(shapes.train, rows=shapes.train.rows[:16]), validation=None)
    result = sweep(from_template("yolo-tiny", shapes), few, folds=2, epochs=1, threads=1)
    assert result.figure == "map50" and [each.samples for each in result.best.results] == [8, 8]
    assert result.best.score == np.mean([each.scores["map50"] for each in result.best.results])


def test_the_device_is_passed_on_and_its_lack_or_failure_fails_no_trial(tmp_path, monkeypatch):
    found, lacks, devices = planned(tmp_path, small_model(epochs=1), folds=2), ["There is no card."], []

    def require(site):
        if lacks:
            raise LayerloomError(lacks.pop())

    def open_trainer(*parts, site):
        devices.append(site.device)
        if len(devices) == 1:
            raise DeviceError("The card failed.")
        return Trainer(*parts)

    monkeypatch.setattr(Site, "require_device", require)
    monkeypatch.setattr(stints, "compile_for", lambda *parts: True)
    monkeypatch.setattr(stints, "Trainer", open_trainer)
    for complaint in ("no card", "card failed"):
        with pytest.raises(LayerloomError, match=complaint):
            carry_on(found, site=Site("cuda"))
    assert carry_on(found, site=Site("cuda")).best and devices == ["cuda"] * 3
