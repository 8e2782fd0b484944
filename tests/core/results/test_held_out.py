import shutil
from dataclasses import replace

import numpy as np
import pytest

from layerloom.core import Conv2d, Dense, GlobalAvgPool, Input, Model, Output, ReLU, chain, load_data
from layerloom.core.engine.cpu.engine import Engine
from layerloom.core.errors import LayerloomError
from layerloom.core.results.classes import NO_ANSWER, ClassResults
from layerloom.core.results.held_out import judge_held_out
from layerloom.core.runs.reading import list_runs
from layerloom.core.transfer import features
from support.own_data import cell_folder
from support.sweeping import blobs, carry_on, planned, small_model
from support.tables import save_table


def table(folder, seed=0):
    rows = [[f"p{row // 6}", *x, "xyz"[y]] for row, (x, y) in enumerate(zip(*blobs(seed=seed), strict=True))]
    return save_table(folder / "t.csv", [["patient", *"abcd", "kind"], *rows])


def cross_validated(folder, model, data):
    sweep = planned(folder / "runs", model, data=data, folds=3)
    return sweep, carry_on(sweep, data).trials[0].results


@pytest.mark.parametrize("settings", [{}, {"early_stopping": 1, "learning_rate": 1.0, "epochs": 8}])
def test_each_sample_is_answered_once_and_as_its_fold_was_scored(tmp_path, settings):
    data = load_data(table(tmp_path), target="kind", group="patient")
    sweep, scored = cross_validated(tmp_path, small_model(**settings), data)
    found = judge_held_out(sweep, data, [tmp_path / "runs"])
    assert sorted(found.split.rows) == list(range(120))
    assert [found.group(index) for index in range(120)] == [f"p{row // 6}" for row in found.split.rows]
    assert len({(found.group(index), found.folds[index]) for index in range(120)}) == 20
    np.testing.assert_array_equal(found.results.truth, found.split.rows % 3)
    right = found.results.truth == found.results.answers
    assert [right[found.folds == each.fold].mean() for each in scored] == pytest.approx([each.score for each in scored])


def test_a_group_gets_its_commonest_answer_and_the_surer_one_in_a_tie():
    groups, truth = np.array([7, 7, 7, 2, 2, 5, 5, 9]), np.array([0, 0, 0, 1, 1, 1, 1, 0])
    answers = np.array([0, 1, 0, 0, 1, NO_ANSWER, 0, NO_ANSWER])
    results = ClassResults(("a", "b"), truth, answers, np.array([0.5, 1, 0.5, 0.6, 0.9, np.nan, 0.7, np.nan]))
    voted = results.voted(groups)
    assert (voted.truth.tolist(), voted.answers.tolist()) == ([1, 1, 0, 0], [1, 0, 0, NO_ANSWER])
    assert voted.confidence == pytest.approx([1 / 2, 1 / 2, 2 / 3, 0])
    assert results.voted(groups % 2) is None


def test_16_bit_pictures_go_through_frozen_layers_once_for_all_folds_and_their_answers(tmp_path, monkeypatch):
    data, folders = load_data(cell_folder(tmp_path / "cells", side=8)), [tmp_path / "runs"]
    frozen = [Conv2d(8, 3, trainable=False), ReLU(), Conv2d(8, 3, trainable=False), GlobalAvgPool()]
    graph = chain(Input((1, 8, 8)), *frozen, Dense(2), Output())
    rows, forward = [], Engine.forward

    def counting(engine, feed, asked, wanted):
        rows.extend(asked.tolist() * (len(feed.inputs) == 1))  # the head alone gets the frozen results as well
        return forward(engine, feed, asked, wanted)

    monkeypatch.setattr(Engine, "forward", counting)
    monkeypatch.setattr(features, "_latest", features._Shared())
    sweep, passes = planned(folders[0], Model(replace(small_model().project, graph=graph)), data=data, folds=3), []
    scored = carry_on(sweep, data, until=lambda sweeper: passes.append(sweeper.first_pass)).trials[0].results
    assert passes[0] == 0 and passes[-3:] == [None] * 3
    recalled = judge_held_out(sweep, data, folders).results
    assert sorted(rows) == list(range(40))
    features.shared_results(b"another network")
    afresh = judge_held_out(sweep, data, folders)
    assert len(rows) == 80 and np.ptp(recalled.confidence) > 0.01
    np.testing.assert_allclose(recalled.confidence, afresh.results.confidence, atol=1e-6)
    truth = afresh.results.truth == afresh.results.answers
    losses = -np.log(np.where(truth, afresh.results.confidence, 1 - afresh.results.confidence))
    own = [losses[afresh.folds == each.fold].mean() for each in scored]
    assert own == pytest.approx([each.scores["loss"] for each in scored], abs=1e-5)


def test_numbers_are_in_their_own_units_whatever_each_fold_scaled_them_by(tmp_path):
    data = load_data(table(tmp_path), target="a", group="patient")
    graph = chain(Input(data.schema.inputs[0].shape), Dense(1), Output("mse"))
    sweep, scored = cross_validated(tmp_path, Model(replace(small_model().project, graph=graph)), data)
    found = judge_held_out(sweep, data, [tmp_path / "runs"])
    errors = found.results.misses(0)
    own = [np.sqrt(np.mean(errors[found.folds == each.fold] ** 2)) for each in scored]
    assert own == pytest.approx([each.score for each in scored], rel=1e-4)


def test_it_reads_the_data_that_was_used_or_says_what_is_gone(tmp_path):
    data, folders = load_data(table(tmp_path), target="kind", group="patient"), [tmp_path / "runs"]
    sweep, _ = cross_validated(tmp_path, small_model(), data)
    resplit = load_data(tmp_path / "t.csv", target="kind", group="patient", validation=0, split_seed=3)
    first, second = (judge_held_out(sweep, each, folders).results for each in (data, resplit))
    np.testing.assert_array_equal(first.confidence, second.confidence)
    table(tmp_path, seed=1)
    with pytest.raises(LayerloomError, match="data has changed"):
        judge_held_out(sweep, None, folders)
    shutil.rmtree(list_runs(folders[0])[1].folder)
    with pytest.raises(LayerloomError, match="run of fold 2 has been deleted"):
        judge_held_out(sweep, data, folders)
