from dataclasses import replace

import numpy as np
import pytest

from layerloom.core import (
    SAMPLE,
    Conv2d,
    Dense,
    DivergedError,
    Dropout,
    GraphError,
    Input,
    MaxPool2d,
    Output,
    Project,
    ReLU,
    Tanh,
    analyse,
    chain,
    data_from_arrays,
    from_template,
    load_data,
)
from layerloom.core.prediction.inference import evaluate, predict
from layerloom.core.prediction.probe import Probe
from layerloom.core.training.settings import TrainingSettings
from layerloom.core.training.trainer import Trainer
from layerloom.core.weights import complete_weights
from support.rig import assert_close


@pytest.fixture(scope="module")
def fashion():
    return load_data(SAMPLE)


@pytest.fixture(scope="module")
def few(fashion):
    return replace(fashion, train=replace(fashion.train, rows=fashion.train.rows[:203]))


def small(**settings):
    layers = Conv2d(5, 5, 2), ReLU(), MaxPool2d(2), Dropout(0.2), Dense(70), Tanh(), Dense(10)
    return Project(chain(Input(), *layers, Output()), training=TrainingSettings(epochs=2, batch_size=20, **settings))


def finish(trainer, max_steps=None):
    with trainer:
        while not trainer.finished:
            trainer.advance(max_steps)
        return trainer.snapshot().weights, [replace(epoch, seconds=0) for epoch in trainer.epochs]


@pytest.mark.parametrize("name", ["mlp", "lenet5", "convnet"])
@pytest.mark.parametrize(("optimizer", "rate"), [("momentum", 0.01), ("adam", 0.0002)])
def test_twenty_steps_match_pytorch(fashion, name, optimizer, rate):
    from support.in_torch import TorchNetwork, torch

    project = from_template(name)
    settings = TrainingSettings(batch_size=16, optimizer=optimizer, learning_rate=rate, shuffle=False, threads=2)
    losses = []
    with Trainer(replace(project, training=settings), fashion) as trainer:
        start = trainer.snapshot().weights
        while trainer.step < 20:
            losses.extend(trainer.advance(20 - trainer.step).losses)
        trained = trainer.snapshot().weights

    network = TorchNetwork(project.graph, start)
    optimiser = {
        "momentum": torch.optim.SGD(network.parameters(), rate, momentum=0.9),
        "adam": torch.optim.Adam(network.parameters(), rate),
    }[optimizer]
    (x,), (y,) = fashion.train.inputs.values(), fashion.train.targets.values()
    for step, rows in enumerate(fashion.train.rows[: 20 * 16].reshape(20, 16)):
        loss = network.loss({project.graph.nodes[0].id: x[rows] / 255}, {project.graph.nodes[-1].id: y[rows]})
        assert losses[step] == pytest.approx(loss.item(), rel=1e-4)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    for layer, arrays in trained.items():
        for key, ours in arrays.items():
            theirs = network.weights[layer][key].detach().numpy()
            # Measured against how far training moved the weights, which is far stricter than against their size.
            assert np.linalg.norm(ours - theirs) < 0.01 * np.linalg.norm(theirs - start[layer][key])


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_the_same_seed_and_threads_give_the_same_bits_however_the_steps_are_taken(few, threads):
    project = small(threads=threads)
    np.testing.assert_equal(finish(Trainer(project, few)), finish(Trainer(project, few), max_steps=1))


def test_another_seed_gives_other_weights(few):
    assert finish(Trainer(small(seed=1), few))[1] != finish(Trainer(small(seed=2), few))[1]


@pytest.mark.parametrize("stop", [0, 7, 11, 15])
def test_a_checkpoint_resumes_to_the_same_bits_on_another_number_of_threads(few, stop):
    project = small(threads=3)
    with Trainer(project, few) as trainer:
        while trainer.step < stop:
            trainer.advance(stop - trainer.step)
        checkpoint = trainer.checkpoint()
    elsewhere = replace(project, training=project.training.replace(threads=1))
    np.testing.assert_equal(finish(Trainer.resume(elsewhere, few, checkpoint)), finish(Trainer(project, few)))


def test_an_epoch_sees_every_sample_once_and_its_figures_agree_with_evaluate(few):
    project = replace(small(), graph=small().graph.replace_layer("dropout1", Dropout(0)))
    project = replace(project, training=project.training.replace(optimizer="sgd", learning_rate=1e-30))
    weights, epochs = finish(Trainer(project, few))
    analysis = analyse(project.graph)
    training, validation = (evaluate(analysis, weights, few.schema, split) for split in (few.train, few.validation))
    assert (epochs[0].loss, epochs[0].accuracy) == pytest.approx((training.loss, training.accuracy))
    assert (epochs[1].validation_loss, epochs[1].validation_accuracy) == pytest.approx(
        (validation.loss, validation.accuracy)
    )


def test_a_frozen_layer_keeps_its_weights_and_passes_gradients_on(few):
    project = small()
    project = replace(project, graph=project.graph.replace_layer("dense1", Dense(70, trainable=False)))
    start = complete_weights(analyse(project.graph), {}, 0)
    weights, _ = finish(Trainer(project, few))
    frozen, before = project.graph.node("dense1").id, project.graph.node("conv1").id
    np.testing.assert_equal(weights[frozen], start[frozen])
    assert not np.array_equal(weights[before]["weight"], start[before]["weight"])


def test_snapshots_are_read_only_and_probing_them_changes_nothing(few):
    project = small()
    with Trainer(project, few) as trainer:
        probe, first = Probe(analyse(project.graph), few.schema), trainer.snapshot()
        while not trainer.finished:
            trainer.advance(3)
            probe.outputs(trainer.snapshot().weights, few.train, 0)
        np.testing.assert_equal(trainer.snapshot().weights, finish(Trainer(project, few))[0])
    np.testing.assert_equal(first.weights, complete_weights(analyse(project.graph), {}, 0))
    assert not any(array.flags.writeable for arrays in first.weights.values() for array in arrays.values())


def test_the_probe_shows_each_layer_unfused_even_in_a_broken_graph(few):
    graph = small().graph.replace_layer("dense1", MaxPool2d(100))
    analysis = analyse(graph)
    outputs = Probe(analysis, few.schema).outputs(complete_weights(analysis, {}, 0), few.train, 3)
    shown = {graph.node(key).name: arrays[0] for key, arrays in outputs.items()}
    assert list(shown) == ["input", "conv1", "relu1", "pool1", "dropout1"]
    assert_close(shown["input"], few.train.inputs["x"][few.train.rows[3]] / 255, 1e-6)
    assert shown["conv1"].min() < 0
    np.testing.assert_array_equal(shown["relu1"], np.maximum(shown["conv1"], 0))


def test_regression_is_learned_and_reported_in_the_targets_own_units():
    x = np.random.default_rng(0).standard_normal((400, 3)).astype(np.float32)
    y = 5000 + 300 * x[:, 0] - 100 * x[:, 2]
    data, graph = data_from_arrays(x, y), chain(Input((3,)), Dense(1), Output("mse"))
    weights, epochs = finish(Trainer(Project(graph, training=TrainingSettings(epochs=60, learning_rate=0.03)), data))
    predicted = predict(analyse(graph), weights, data.schema, {"x": x})["output"][:, 0]
    np.testing.assert_allclose(predicted, y, atol=5)
    rows, scores = data.validation.rows, evaluate(analyse(graph), weights, data.schema, data.validation)
    assert scores.rmse == pytest.approx(np.sqrt(np.mean((predicted[rows] - y[rows]) ** 2)), abs=1e-3)
    assert scores.r2 > 0.999
    assert epochs[-1].accuracy is None


def test_divergence_is_reported_with_its_step(few):
    graph = chain(Input(), Dense(50), ReLU(), Dense(10), Output("mse"))
    with pytest.raises(DivergedError, match=r"diverged at step \d+: .* well below 1000"):
        finish(Trainer(Project(graph, training=TrainingSettings(optimizer="sgd", learning_rate=1000)), few))


def test_data_that_does_not_fit_is_refused(few):
    with pytest.raises(GraphError, match="The data's samples are 1×28×28"):
        Trainer(Project(chain(Input((3, 8, 8)), Dense(10), Output())), few)
