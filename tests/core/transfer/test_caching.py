"""A frozen prefix is computed once, and training comes out as it would without that."""

from dataclasses import replace

import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core.engine.cpu.engine import Engine
from layerloom.core.templates import from_template, template_data
from layerloom.core.training.settings import TrainingSettings
from layerloom.core.training.steering import steer_of, with_frozen
from layerloom.core.training.trainer import Trainer
from layerloom.core.transfer import caching, features
from layerloom.core.transfer.prefix import cut_after_frozen
from layerloom.core.weights import complete_weights

SAMPLES = 50


def frozen(layer):
    return layer.replace(trainable=False)


def stem():
    return ll.Input((2, 8, 8)), frozen(ll.Conv2d(8, 3, padding=1)), frozen(ll.BatchNorm()), ll.ReLU()


def plain():
    return ll.chain(*stem(), frozen(ll.Conv2d(8, 3)), ll.MaxPool2d(2), ll.Dense(3), ll.Output("cross-entropy"))


def with_dropout():
    rest = ll.Dropout(0.3), frozen(ll.Conv2d(4, 3)), ll.BatchNorm(), ll.Dense(3), ll.Output("cross-entropy")
    return ll.chain(*stem(), *rest)


def with_shortcuts():
    graph = ll.chain(*stem(), frozen(ll.Conv2d(4, 3, padding=1)), ll.Conv2d(2, 1))
    graph = graph.add(ll.Add(), "conv3", "input", name="sum").add(ll.Concat(), "sum", "relu1", name="all")
    return graph.add(ll.Dense(3), "all").add(ll.Output("cross-entropy"), "dense1")


def with_places():
    graph = ll.chain(*stem(), ll.MaxPool2d(2, places=True), ll.Conv2d(8, 1))
    graph = graph.add(ll.MaxUnpool(), "conv2", ("pool1", 1), name="back")
    return graph.add(ll.Dense(3), "back").add(ll.Output("cross-entropy"), "dense1")


def samples(seed=0):
    random = np.random.default_rng(seed)
    return random.integers(0, 256, (SAMPLES, 2, 8, 8), np.uint8), np.arange(SAMPLES) % 3


def project_of(graph, **settings):
    return ll.Project(graph, training=TrainingSettings(epochs=3, batch_size=8, threads=2, **settings))


def finish(trainer, until=None):
    while not trainer.finished and trainer.step != until:
        trainer.advance(until and until - trainer.step)
    return trainer


def trained(project, data, weights=None):
    with finish(Trainer(project, data, weights or {})) as trainer:
        return trainer.snapshot().weights, [(each.loss, each.validation_loss) for each in trainer.epochs]


def assert_same(first, second, tolerance=0.0):
    assert list(first) == list(second)
    for layer, held in first.items():
        for name, array in held.items():
            np.testing.assert_allclose(array, second[layer][name], rtol=0, atol=tolerance)


@pytest.fixture
def data():
    return ll.data_from_arrays(*samples(), validation=0.2, input_shapes=[(2, 8, 8)])


@pytest.fixture(autouse=True)
def computed(monkeypatch):
    """The rows that went through a prefix."""
    rows, forward = [], Engine.forward

    def counting(engine, feed, asked, wanted):
        rows.extend(asked.tolist() if not feed.targets else [])
        return forward(engine, feed, asked, wanted)

    monkeypatch.setattr(Engine, "forward", counting)
    monkeypatch.setattr(features, "_latest", features._Shared())
    return rows


@pytest.mark.parametrize("draw", [plain, with_dropout, with_shortcuts, with_places])
def test_each_sample_is_computed_once_with_the_same_result(draw, data, computed, monkeypatch):
    project = project_of(draw(), optimizer="momentum", learning_rate=0.01)
    weights, losses = trained(project, data)
    assert sorted(computed) == list(range(SAMPLES))
    monkeypatch.setattr(caching, "most_bytes", lambda: 100)
    expected, expected_losses = trained(project, data)
    assert len(computed) == SAMPLES
    assert_same(weights, expected, 1e-5)
    np.testing.assert_allclose(losses, expected_losses, atol=1e-5)


def test_the_cut_comes_before_whatever_learns_or_is_random():
    def prefix(graph):
        cut = cut_after_frozen(ll.analyse(graph).program())
        return cut and list(dict.fromkeys(graph.node(each.layer).name for each in cut.prefix.operations))

    assert prefix(with_dropout()) == ["conv1", "norm1", "relu1"]
    assert prefix(plain().replace_layer("norm1", ll.BatchNorm(affine=False))) == ["conv1"]
    assert prefix(plain().replace_layer("conv1", ll.Conv2d(8, 3, padding=1))) is None
    cheap = ll.Input((2, 8, 8)), frozen(ll.BatchNorm()), ll.Conv2d(8, 3), ll.Output("mse")
    assert prefix(ll.chain(*cheap)) is None
    assert prefix(ll.chain(ll.Input((2, 8, 8)), frozen(ll.Conv2d(64, 1)), ll.Dense(1), ll.Output("mse"))) is None


def test_augmented_samples_are_never_cached(data, computed):
    trained(project_of(plain(), flip="horizontal"), data)
    assert not computed


def test_another_run_or_fold_computes_only_what_differs(data, computed):
    project = project_of(plain())
    first, _ = trained(project, data)
    assert_same(first, trained(project, data)[0])
    x, y = samples()
    x[7] = 255 - x[7]
    trained(project_of(plain()), ll.data_from_arrays(x, y, validation=0.4, input_shapes=[(2, 8, 8)]))
    assert computed[SAMPLES:] == [7]


def test_other_weights_settings_or_scaling_share_nothing(data, computed):
    graph = plain()
    trained(project_of(graph), data)
    source = data.schema.inputs[0]
    halved = replace(source, scaling=replace(source.scaling, scale=(0.5 / 255,)))
    trained(project_of(graph), replace(data, schema=replace(data.schema, inputs=(halved,))))
    graph = graph.replace_layer("norm1", frozen(ll.BatchNorm(epsilon=0.5)))
    trained(project_of(graph), data)
    trained(project_of(graph, seed=1), data)
    assert len(computed) == 4 * SAMPLES


def test_what_is_shared_has_a_limit(data, computed, monkeypatch):
    monkeypatch.setattr(features, "MOST_SHARED_BYTES", 10 * (4 * 8 * 3 * 3 + 200))
    first, second = (trained(project_of(graph), data)[0] for graph in [plain()] * 2)
    assert len(computed) == 2 * SAMPLES - 10
    assert_same(first, second)


def test_a_call_takes_one_step_until_the_cache_is_full(data, computed):
    with Trainer(project_of(plain()), data) as trainer:
        assert not computed
        for step in range(1, 6):
            assert trainer.machine.learner.most_steps == 1
            trainer.advance()
            assert trainer.step == step
        assert trainer.machine.learner.most_steps > 1


def test_resuming_with_an_empty_cache_gives_the_same_bits(data, monkeypatch):
    project = project_of(with_dropout())
    with finish(Trainer(project, data), until=7) as trainer:
        checkpoint = trainer.checkpoint()
        expected = finish(trainer).snapshot().weights
    monkeypatch.setattr(features, "_latest", features._Shared())
    with finish(Trainer.resume(project, data, checkpoint)) as resumed:
        assert_same(resumed.snapshot().weights, expected)


def test_steering_unfreezes_and_freezes_again(data, monkeypatch):
    project = project_of(plain(), optimizer="momentum", learning_rate=0.01)
    conv = project.graph.node("conv2").id

    def steered():
        with finish(Trainer(project, data), until=6) as trainer:
            before = trainer.snapshot().weights[conv]["weight"]
            trainer.steer(replace(steer_of(project), frozen=()))
            finish(trainer, until=9).steer(steer_of(project))
            weights = finish(trainer).snapshot().weights
        assert not np.array_equal(weights[conv]["weight"], before)
        return weights

    cached = steered()
    monkeypatch.setattr(caching, "most_bytes", lambda: 0)
    assert_same(cached, steered(), 1e-5)


def test_loading_other_frozen_weights_and_looking_inside_the_prefix(data):
    project = project_of(plain())
    with finish(Trainer(project, data)) as trainer:
        machine, rows = trainer.machine, np.arange(5)
        other = complete_weights(machine.analysis, {}, seed=5)
        machine.engine.load(other)
        for weight in (machine.program.weights[0], machine.program.weights[-1]):
            other[weight.layer][weight.name] = machine.engine.read_one(weight) + 0.1
            machine.engine.load_one(weight, other[weight.layer][weight.name])
        answer = machine.program.objectives[0].prediction
        inner = machine.analysis.facts[project.graph.node("relu1").id].values[0]
        found = [machine.engine.forward(machine.feed, rows, wanted)[0][0] for wanted in ([answer], [answer, inner])]
    expected = ll.Model(replace(project, schema=data.schema), other).predict(samples()[0][:5])
    np.testing.assert_allclose(found, [expected] * 2, atol=1e-5)


@pytest.mark.parametrize("template", ["yolo-tiny", "region-proposals"])
def test_a_detector_on_a_frozen_body(template, computed, monkeypatch):
    data = template_data(template)
    data = replace(data, train=replace(data.train, rows=data.train.rows[:8]), validation=None)
    graph = from_template(template, data).graph
    graph = with_frozen(graph, [node.id for node in graph.nodes if node.name.startswith(("conv", "norm"))])
    project = project_of(graph, optimizer="sgd")
    weights, _ = trained(project, data)
    assert len(computed) == 8
    monkeypatch.setattr(caching, "most_bytes", lambda: 0)
    assert_same(weights, trained(project, data)[0], 1e-5)
