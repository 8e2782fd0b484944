"""The labels are random, so a score well above a half can only come from having seen the validation data."""

from dataclasses import replace

import numpy as np
import pytest

from layerloom.core import Dense, Input, Model, Output, Project, Tanh, chain, load, load_data
from layerloom.core.runs.reading import list_runs
from layerloom.core.sweeps.api import sweep
from layerloom.core.training.settings import TrainingSettings
from layerloom.core.training.steering import with_frozen
from support.commands import run
from support.datasets import same_weights, save_npz


class Bench:
    def __init__(self, folder):
        random = np.random.default_rng(0)
        path = save_npz(folder / "noise.npz", x=random.normal(size=(120, 100)), y=np.arange(120) % 2)
        self.data, self.path, self.runs = load_data(path, validation=0.2), folder / "p.layerloom", folder / "p.runs"
        graph = chain(Input((100,)), Dense(16), Tanh(), Dense(2), Output())
        training = TrainingSettings(epochs=20, learning_rate=0.03, threads=1)
        Model(Project(graph, data=self.data.recipe, training=training)).save(self.path)
        self.trunk = graph.node("dense1").id

    def trained(self, *options):
        run("train", self.path, *options)
        return load(self.path)

    def frozen(self, model):
        return replace(model, project=replace(model.project, graph=with_frozen(model.project.graph, [self.trunk])))

    def started_from(self, weights):
        """Whether the latest run had them at its first step."""
        first = list_runs(self.runs)[-1].timeline().weights(0)
        return same_weights({"": first[self.trunk]}, {"": weights[self.trunk]})


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def test_trained_weights_never_reach_a_fold_even_if_they_are_frozen(bench):
    model = bench.frozen(bench.trained())
    result = sweep(model, bench.data, folds=3, runs=bench.runs)
    assert result.best.score < 0.65 and not bench.started_from(model.weights)
    assert "“dense1” were trained in this project" in result.notes[0]
    assert not list_runs(bench.runs)[-1].project().graph.node("dense1").layer.frozen


@pytest.mark.parametrize("options", [(), ("--validation", 0), ("--split-seed", 1), ("--continue",)])
def test_a_trial_keeps_a_frozen_layer_only_if_its_run_shows_that_it_was_fair(bench, options):
    model = bench.frozen(bench.trained(*options))
    sweep(model, bench.data, {"seed": [1]}, runs=bench.runs, epochs=1)
    assert bench.started_from(model.weights) == (not options)


def test_weights_that_left_as_a_file_and_came_back_are_recognised(bench, tmp_path):
    bench.trained().export(tmp_path / "w.safetensors")
    model = bench.frozen(load(bench.path).with_weights_from(tmp_path / "w.safetensors"))
    assert sweep(model, bench.data, folds=3, runs=bench.runs).best.score < 0.65
    unknown = sweep(model, bench.data, folds=3, runs=tmp_path / "elsewhere")
    assert unknown.best.score > 0.8 and "only if those never saw this data" in unknown.notes[0]


def test_a_layer_that_was_given_weights_and_then_tuned_starts_from_the_files(bench):
    given = {bench.trunk: {"weight": np.full((16, 100), 0.01, np.float32), "bias": np.zeros(16, np.float32)}}
    Model(load(bench.path).project, given, given).save(bench.path)
    model = bench.frozen(bench.trained())
    first, second = sweep(model, bench.data, {"dense1.units": [8, 16]}, folds=2, runs=bench.runs, epochs=1).trials
    assert bench.started_from(given) and second.state == "finished"
    assert list_runs(bench.runs)[-1].project().graph.node("dense1").layer.frozen
    assert "frozen weights of “dense1” no longer fit" in first.reason


def test_a_layer_that_was_frozen_from_the_start_stays_so(bench):
    bench.frozen(load(bench.path)).save(bench.path)
    model = bench.trained("--epochs", 1)
    assert len(sweep(model, bench.data, folds=2, runs=bench.runs, epochs=1).notes) == 1
    assert bench.started_from(model.weights)
