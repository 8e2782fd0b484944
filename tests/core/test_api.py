from dataclasses import replace

import numpy as np
import pytest

import layerloom.core
from layerloom.core import (
    DataError,
    Dense,
    Graph,
    GraphError,
    Input,
    Model,
    Output,
    Project,
    SettingError,
    chain,
    data_from_arrays,
    load,
    train,
)
from layerloom.core.layers.registry import layer_kinds
from support.datasets import plane, same_weights, small_network, stripes

X, Y = stripes()
DATA = data_from_arrays(X, Y, validation=0.25)


@pytest.fixture(scope="module")
def trained():
    return train(small_network(), DATA, epochs=15, batch_size=8, learning_rate=0.01)


def test_every_layer_is_public():
    assert {layer.__name__ for layer in layer_kinds().values()} <= set(layerloom.core.__all__)


def test_a_model_learns_and_predicts_the_same_once_saved(trained, tmp_path):
    assert [epoch.epoch for epoch in trained.epochs] == list(range(1, 16))
    assert trained.epochs[-1].loss < trained.epochs[0].loss
    assert (trained.evaluate(DATA).samples, trained.evaluate(DATA).accuracy) == (10, 1)
    trained.save(tmp_path / "a.layerloom")
    assert np.array_equal(load(tmp_path / "a.layerloom").predict(X), trained.predict(X))


def test_predict_takes_every_usual_form(trained):
    expected = trained.predict(X)
    assert np.array_equal(expected.argmax(1), Y)
    for form in (X[:, None], X[..., None], X.reshape(40, 64), X.astype(float), X.tolist(), {"input": X}):
        assert np.allclose(trained.predict(form), expected, atol=1e-6)
    assert np.allclose(trained.predict(X[3]), expected[3:4], atol=1e-6)
    with pytest.raises(DataError, match="its samples are 1×8×7, but 1×8×8 is needed"):
        trained.predict(X[..., :7])


def test_a_sample_that_is_not_finite_keeps_its_row_and_has_no_prediction(trained):
    x = X.astype(float)
    x[1, 0, 0] = np.nan
    assert np.isnan(trained.predict(x)).any(1).tolist() == [row == 1 for row in range(40)]


def test_regression_is_in_the_targets_own_units():
    x, y = plane()
    data = data_from_arrays(x, y, validation=0)
    model = train(chain(Input((3,)), Dense(1), Output("mse")), data, epochs=60, batch_size=8, learning_rate=0.02)
    errors = model.predict(x)[:, 0] - y
    assert np.abs(errors).max() < 5
    assert model.evaluate(data).rmse == pytest.approx(np.sqrt(np.mean(errors**2)), abs=0.01)


def test_a_run_is_fresh_unless_it_continues(trained):
    assert same_weights(train(trained, DATA).weights, trained.weights)
    assert train(trained, DATA, continue_training=True, epochs=1).epochs[0].loss < trained.epochs[0].loss / 5


def test_a_fresh_run_starts_from_given_and_frozen_weights(trained, tmp_path):
    trained.export(tmp_path / "w.npz")
    given = Model(trained.project).with_weights_from(tmp_path / "w.npz")
    first = train(given, DATA, epochs=1)
    assert first.epochs[0].loss < trained.epochs[0].loss / 5
    assert same_weights(train(first, DATA).weights, first.weights)

    conv = trained.project.graph.node("conv1")
    graph = trained.project.graph.replace_layer("conv1", conv.layer.replace(trainable=False))
    frozen = train(Model(replace(trained.project, graph=graph), trained.weights), DATA, epochs=1)
    assert np.array_equal(frozen.weights[conv.id]["weight"], trained.weights[conv.id]["weight"])


def test_several_inputs_and_outputs_go_by_name():
    graph = Graph().add(Input((2,)), name="a").add(Input((3,)), name="b")
    model = Model(Project(graph.add(Output("mse"), "a", name="first").add(Output("mse"), "b", name="second")))
    outputs = model.predict({"b": [[3, 4, 5]], "a": [[1, 2]]})
    assert {name: array.tolist() for name, array in outputs.items()} == {"first": [[1, 2]], "second": [[3, 4, 5]]}
    with pytest.raises(DataError, match="needs a dictionary with the arrays a, b"):
        model.predict([[1, 2]])


def test_train_refuses_a_misfit_and_an_unknown_setting():
    with pytest.raises(GraphError, match="The data has 2 classes, but “dense1” gives 5"):
        train(small_network(5), DATA)
    with pytest.raises(SettingError, match="no setting “lr”"):
        train(small_network(), DATA, lr=0.1)


def test_arrays_or_a_path_in_the_wrong_place_are_refused_with_what_to_use(trained):
    with pytest.raises(DataError, match=r"not tuple\. For arrays, use data_from_arrays"):
        train(small_network(), (X, Y))
    with pytest.raises(DataError, match=r"not ndarray\. For arrays, use data_from_arrays"):
        trained.evaluate(X)
    with pytest.raises(GraphError, match=r"not str\. load\(path\) opens a file"):
        train("a.layerloom", DATA)
