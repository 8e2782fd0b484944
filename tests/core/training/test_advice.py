"""Divergence, hints and the learning-rate finder."""

from dataclasses import replace

import numpy as np
import pytest

from layerloom.core import LSTM, Dense, Input, Output, Project, ReLU, Sigmoid, Tanh, chain, data_from_arrays, load_data
from layerloom.core.training import guard
from layerloom.core.training.diagnosis import RolledBackError
from layerloom.core.training.rate_finder import RATES, RateSweep, sweep_rates
from layerloom.core.training.settings import TrainingSettings
from support.datasets import plane, same_weights
from support.sessions import go, open_session, plainly, wish

PLANE = data_from_arrays(*plane(), validation=0.2)
DEEP = chain(Input((3,)), Dense(8), Dense(8), Dense(1), Output("mse"))


def by_sgd(graph=DEEP, **settings):
    usual = {"optimizer": "sgd", "learning_rate": 0.01, "epochs": 20, "batch_size": 16, "threads": 1}
    return Project(graph, training=TrainingSettings(**usual | settings))


def divergence(session):
    with pytest.raises(RolledBackError) as caught:
        go(session)
    session.recorder.wait()
    return caught.value


def in_numpy(weights, data, rate, first_step):
    """Plain descent on DEEP in float32. Gives each step's loss, until one is not finite."""
    layers = [[weights[node.id]["weight"].copy(), weights[node.id]["bias"].copy()] for node in DEEP.nodes[1:-1]]
    x = data.schema.inputs[0].scaling.apply(*data.train.inputs.values())
    y = data.schema.targets[0].scaling.apply(next(iter(data.train.targets.values())).reshape(-1, 1))
    losses = []
    with np.errstate(all="ignore"):
        while not losses or np.isfinite(losses[-1]):
            rows = data.train.rows.reshape(-1, 16)[(first_step + len(losses)) % 4]
            values = [np.float32(x[rows])]
            for weight, bias in layers:
                values.append(values[-1] @ weight.T + bias)
            errors = values[-1] - np.float32(y[rows])
            losses.append(np.mean(errors**2))
            gradient = errors / 8
            for layer, value in zip(layers[::-1], values[-2::-1], strict=True):
                layer[:], gradient = (
                    (layer[0] - rate * gradient.T @ value, layer[1] - rate * gradient.sum(0)),
                    gradient @ layer[0],
                )
    return np.array(losses)


@pytest.mark.parametrize("anchors", [False, True])
def test_a_run_that_diverges_goes_back_to_its_last_good_step_and_the_remedy_works(tmp_path, monkeypatch, anchors):
    if anchors:
        monkeypatch.setattr(guard, "_ANCHOR_SECONDS", 0)
        monkeypatch.setattr(guard, "_ANCHOR_SHARE", np.inf)
    project = by_sgd(shuffle=False)
    steering = [wish(project, step=30, learning_rate=3.0)]
    with open_session(project, tmp_path, data=PLANE) as session:
        losses = in_numpy(go(session, 30), PLANE, np.float32(3), 30)
        session.steer(steering[0])
        error, run = divergence(session), session.recorder.run
        good = 30 + np.flatnonzero(losses <= 2 * max(session.trainer.first_loss, 1))[-1]
        assert (error.diagnosis.step, error.good_step, session.trainer.step) == (30 + len(losses), good, good)
        assert "the learning rate, 3, is too high" in str(
            error
        ) and f"“{DEEP.node(error.diagnosis.layer).name}”" in str(error)
        assert same_weights(run.checkpoint().weights, plainly(project, good, PLANE, steering))
        assert len(run.steps()) == good == max(run.timeline().steps) and len(run.epochs()) == good // 4
        steering = [each for each in steering if each.step < good] + [
            wish(project, step=good, **error.diagnosis.remedy)
        ]
        session.steer(steering[-1])
        assert same_weights(go(session), plainly(project, None, PLANE, steering))
    assert len(run.steps()) == 80 and [each.epoch for each in run.epochs()] == list(range(1, 21))
    assert run.epochs()[-1].loss < 0.01


def test_huge_starting_weights_are_traced_to_the_first_layer_that_overflows(tmp_path):
    graph = chain(Input((3,)), *(Dense(8, weight_scale=1e25) for _ in range(3)), Dense(1), Output("mse"))
    with open_session(by_sgd(graph), tmp_path, data=PLANE) as session:
        error = divergence(session)
    assert str(error).startswith("Training diverged at step 1: the outputs of “dense2” were the first")
    assert (error.diagnosis.cause, error.diagnosis.remedy, error.good_step) == ("weights", {}, 0)
    assert session.recorder.run.record().ending == "diverged"


def test_a_bad_sample_is_named(tmp_path):
    ((name, x),) = PLANE.train.inputs.items()
    x, row = x.copy(), PLANE.train.rows[40]
    x[row, 1] = 1e30
    data = replace(PLANE, train=replace(PLANE.train, inputs={name: x}))
    with open_session(by_sgd(shuffle=False), tmp_path, data=data) as session:
        error = divergence(session)
    assert (error.diagnosis.step, error.diagnosis.cause) == (3, "data")
    assert f"sample {row + 1} has an input of 1e+30" in str(error)


def test_a_recurrent_network_is_told_to_clip(tmp_path):
    x = np.random.default_rng(0).normal(size=(40, 5, 2))
    project = by_sgd(chain(Input((5, 2)), LSTM(4), Dense(1), Output("mse")), learning_rate=1e4)
    with open_session(project, tmp_path, data=data_from_arrays(x, x.sum((1, 2)))) as session:
        assert divergence(session).diagnosis.remedy == {"learning_rate": 0.1, "clip": 1}


def test_a_result_that_is_ruined_but_finite_is_rolled_back_too(tmp_path):
    project = by_sgd(chain(Input((3,)), Dense(1), Output("mse")), epochs=3, batch_size=80, learning_rate=50)
    with open_session(project, tmp_path, data=PLANE) as session:
        error = divergence(session)
        assert "step 3: the loss grew from" in str(error) and "“dense1”" in str(error) and error.good_step == 0
        session.steer(wish(project, **error.diagnosis.remedy))
        assert same_weights(
            go(session), plainly(by_sgd(project.graph, epochs=3, batch_size=80, learning_rate=0.1), None, PLANE)
        )


def hints(folder, project, data):
    with open_session(project, folder, data=data) as session:
        go(session)
        return {hint.kind: hint.text for hint in session.take_hints()}


def test_overfitting_is_noticed(tmp_path):
    random = np.random.default_rng(0)
    data = data_from_arrays(random.normal(size=(120, 20)), random.integers(0, 2, 120) > 0, validation=0.5)
    project = by_sgd(chain(Input((20,)), Dense(64), ReLU(), Dense(2), Output()), optimizer="adam")
    assert hints(tmp_path, project, data).keys() == {"overfitting"}


def test_a_stalled_loss_is_noticed_and_a_healthy_run_gets_no_hint(tmp_path):
    graph = chain(Input((3,)), Dense(8), Tanh(), Dense(1), Output("mse"))
    assert hints(tmp_path, by_sgd(graph, learning_rate=1e-9, epochs=100), PLANE).keys() == {"stalled"}
    assert hints(tmp_path, by_sgd(graph, learning_rate=0.05, epochs=600), PLANE) == {}


def test_a_stalled_loss_is_put_down_to_a_flaw_in_the_design(tmp_path):
    graph = chain(Input((2,)), *[Dense(8), Sigmoid()] * 8, Dense(2), Output())
    said = hints(tmp_path, by_sgd(graph, epochs=10), load_data("sample:xor"))["stalled"]
    assert said.startswith("The loss has stalled. Each of 8 sigmoids")


def test_coming_down_from_a_huge_loss_to_a_guess_is_not_taken_for_learning(tmp_path):
    graph = chain(Input((2,)), Dense(2, weight_scale=30.0), Output())
    assert hints(tmp_path, by_sgd(graph, learning_rate=0.1, epochs=20), load_data("sample:xor")).keys() == {"stalled"}


def test_a_dead_layer_is_named(tmp_path):
    graph = chain(Input((3,)), Dense(8), ReLU(), Dense(8, bias_scale=-50.0), ReLU(), Dense(1), Output("mse"))
    assert hints(tmp_path, by_sgd(graph, epochs=1), PLANE)["dead"].startswith("“relu2” is dead: 100%")


def test_the_finder_stops_where_theory_says_that_descent_blows_up():
    project = by_sgd(chain(Input((3,)), Dense(1), Output("mse")), batch_size=64)
    start = plainly(project, 0, PLANE)
    x = PLANE.schema.inputs[0].scaling.apply(*PLANE.train.inputs.values())[PLANE.train.rows]
    limit = 1 / np.linalg.eigvalsh(x.T @ x / 64).max()
    sweep = sweep_rates(project, PLANE, start)
    assert limit / 20 < sweep.suggestion < limit / 2 and limit < sweep.rates[-1] < 8 * limit
    assert same_weights(start, plainly(project, 0, PLANE))
    assert sweep_rates(project, PLANE, start, lambda so_far: len(so_far.rates) < 20).suggestion is None


def test_the_finder_is_not_misled_by_a_lucky_batch():
    losses = 0.3 + 0.02 * np.sin(np.arange(100)) + np.maximum(0, np.log10(RATES[:100] / 0.003))
    losses[12] = 0.27
    assert RateSweep(RATES[:100], losses).suggestion == 0.0003
