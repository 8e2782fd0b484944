"""Every loss against PyTorch, the twins and finite differences."""

from typing import get_args

import numpy as np
import pytest

from layerloom.core import (
    Dense,
    Dropout,
    Identity,
    Input,
    Model,
    Output,
    Project,
    ReLU,
    Sigmoid,
    Softmax,
    Tanh,
    analyse,
    chain,
    data_from_arrays,
    train,
)
from layerloom.core.program.objective import Loss
from support.rig import Rig, assert_close

CLASS_WEIGHTS = np.array([0.2, 3.0, 1.0, 0.5, 2.0])
SETTINGS = {"delta": 0.4, "epsilon": 0.3, "weight": 0.7}


def assert_right(rig):
    rig.assert_engine_matches_twins()
    rig.assert_engine_matches_twins(np.float64, shards=3)
    rig.assert_gradients_match_differences(per_weight=4)
    rig.assert_gradients_match_pytorch(shards=2)


@pytest.mark.parametrize("loss", get_args(Loss)[1:])
@pytest.mark.parametrize("last", [(), (Sigmoid(),), (Softmax(),)], ids=str)
def test_losses_on_numbers(loss, last):
    assert_right(Rig(chain(Input((3, 6)), Dense(19, last_axis=True), *last, Output(loss, **SETTINGS)), samples=7))


@pytest.mark.parametrize("loss", get_args(Loss))
@pytest.mark.parametrize("last", [(), (Sigmoid(),), (Softmax(),), (Tanh(),)], ids=str)
@pytest.mark.parametrize(("by_class", "smoothing"), [(None, 0), (CLASS_WEIGHTS, 0), (CLASS_WEIGHTS, 0.2)])
def test_losses_on_labels(loss, last, by_class, smoothing):
    graph = chain(Input((6,)), Dense(5), *last, Output(loss, label_smoothing=smoothing, **SETTINGS))
    assert_right(Rig(graph, samples=11, labels=True, class_weights=by_class))


def test_several_outputs_add_up_by_their_weights():
    graph = chain(Input((6,)), Dense(5), Output(weight=0.3)).add(Output("huber", weight=2.5), "dense1")
    assert_right(Rig(graph.add(Dense(2), "dense1").add(Output("mse", weight=0), "dense2"), samples=9))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("size", [30, 1e3, 1e8])
@pytest.mark.parametrize(("loss", "squash"), [("cross-entropy", Softmax()), ("binary-cross-entropy", Sigmoid())])
def test_cross_entropies_are_exact_at_extreme_scores_whatever_is_drawn_before_them(loss, squash, size, dtype):
    tails = [(), (squash,), (squash, Identity())]
    rigs = [Rig(chain(Input((6,)), Dense(5), *tail, Output(loss)), labels=True) for tail in tails]
    for rig in rigs:
        next(iter(rig.inputs.values()))[:] *= size
    rigs[0].assert_gradients_match_pytorch(dtype)
    (plain_loss, plain), outputs = rigs[0].engine_gradients(dtype), rigs[0].engine_outputs(dtype)[0]
    assert plain_loss > size / 20
    for rig in rigs[1:]:
        drawn_loss, drawn = rig.engine_gradients(dtype)
        assert drawn_loss == plain_loss
        np.testing.assert_equal(list(drawn.values()), list(plain.values()))
        np.testing.assert_array_equal(rig.engine_outputs(dtype)[0], outputs)


def test_binary_cross_entropy_of_a_saturated_softmax_stays_finite():
    rig = Rig(chain(Input((6,)), Dense(5), Softmax(), Output("binary-cross-entropy")), labels=True)
    next(iter(rig.inputs.values()))[:] *= 1e4
    loss, gradients = rig.engine_gradients()
    assert 1 < loss < 30
    assert all(np.isfinite(gradient).all() for gradient in gradients.values())


@pytest.mark.parametrize(
    ("last", "levels"),
    [((), (0, 1)), ((Tanh(),), (-0.8, 0.8)), ((ReLU(),), (0.1, 0.9)), ((Tanh(), Dropout()), (-0.8, 0.8))],
    ids=str,
)
def test_mse_on_labels_aims_at_the_last_activations_range(last, levels):
    x, y = np.random.default_rng(0).normal(size=(30, 4)), np.arange(30) % 3
    data = data_from_arrays(x, y, validation=0)
    model = Model(Project(chain(Input((4,)), Dense(3), *last, Output("mse")), schema=data.schema))
    targets = np.where(np.eye(3)[y], levels[1], levels[0])
    assert_close(model.evaluate(data).loss, np.mean((model.predict(x) - targets) ** 2), 1e-5)


@pytest.mark.parametrize("chosen", ["balanced", (1, 5, 0.5)])
def test_class_weights_reach_training_and_scoring(chosen):
    from support.in_torch import TorchNetwork

    x, y = np.random.default_rng(0).normal(size=(30, 4)).astype(np.float32), np.repeat([0, 1, 2], [20, 7, 3])
    graph, data = chain(Input((4,)), Dense(3), Output(class_weights=chosen)), data_from_arrays(x, y, validation=0)
    start = train(graph, data, epochs=1)
    source, dense, output = (node.id for node in graph.nodes)
    network = TorchNetwork(graph, start.weights)
    loss = network.loss(
        {source: x}, {output: y}, {output: [30 / 60, 30 / 21, 30 / 9] if chosen == "balanced" else chosen}
    )
    loss.backward()
    assert_close(start.evaluate(data).loss, loss.item(), 1e-5)
    stepped = train(start, data, continue_training=True, epochs=1, optimizer="sgd", learning_rate=1)
    change = start.weights[dense]["weight"] - stepped.weights[dense]["weight"]
    assert_close(change, network.weights[dense]["weight"].grad.numpy(), 1e-4)


def test_settings_that_do_not_suit_the_data_are_named():
    def problems(output, y):
        schema = data_from_arrays(np.zeros((40, 4)), y).schema
        return [
            (each.severity, each.message) for each in analyse(chain(Input((4,)), Dense(2), output), schema).problems
        ]

    shares, binary = np.random.default_rng(0).random((40, 2)), Output("binary-cross-entropy")
    rare = np.zeros((40, 2))
    rare[:2] = 1
    assert problems(binary, shares) == problems(binary, rare) == []
    assert problems(binary, shares * 2) == [
        (
            "error",
            "Binary cross-entropy needs targets from 0 to 1, but some of those of “output” lie outside. "
            "Set its loss to mse.",
        )
    ]
    assert "once they are standardised" in problems(binary, shares * 100)[0][1]
    assert problems(Output(class_weights=(1, 2, 3)), np.arange(40) % 2) == [
        ("error", "“output” has 3 class weights for the data's 2 classes. Give one each.")
    ]
    assert problems(Output("mse", class_weights="balanced"), shares) == [
        ("advice", "“output” has class weights, but its targets are numbers, not classes.")
    ]
