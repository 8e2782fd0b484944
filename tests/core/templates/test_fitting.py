import numpy as np
import pytest

from layerloom.core import Dense, Input, Output, Softmax, analyse, chain, data_from_arrays
from layerloom.core.templates import fit_to_data, from_template, template_names
from support.datasets import plane

CLASSES = data_from_arrays(np.zeros((6, 4)), [0, 1, 2] * 2).schema
NUMBERS = data_from_arrays(*plane()).schema
SHARES = data_from_arrays(np.zeros((6, 4)), [[0.0, 1.0], [0.5, 0.5]] * 3, task="regression").schema


def test_fitting_looks_through_activations_and_keeps_ids():
    graph = chain(Input((2,)), Dense(9), Softmax(), Output())
    fitted = fit_to_data(graph, CLASSES)
    assert [node.layer for node in fitted.nodes] == [Input((4,)), Dense(3), Softmax(), Output()]
    assert fitted.wires == graph.wires


@pytest.mark.parametrize(
    ("schema", "last", "before", "after"),
    [
        (CLASSES, Dense(9), "mse", "cross-entropy"),
        (CLASSES, Softmax(), "mse", "mse"),
        (CLASSES, Dense(9), "binary-cross-entropy", "binary-cross-entropy"),
        (NUMBERS, Dense(9), "cross-entropy", "mse"),
        (NUMBERS, Dense(9), "binary-cross-entropy", "mse"),
        (NUMBERS, Dense(9), "huber", "huber"),
        (SHARES, Dense(9), "binary-cross-entropy", "binary-cross-entropy"),
    ],
)
def test_only_a_loss_that_does_not_suit_is_changed(schema, last, before, after):
    fitted = fit_to_data(chain(Input((2,)), Dense(9), last, Output(before)), schema)
    assert fitted.node("output").layer.loss == after


@pytest.mark.parametrize(("weights", "kept"), [((1.0, 2.0), "equal"), ((1.0, 2.0, 3.0), (1.0, 2.0, 3.0))])
def test_class_weights_stay_if_there_is_one_for_each_class(weights, kept):
    fitted = fit_to_data(chain(Input((2,)), Dense(9), Output(class_weights=weights)), CLASSES)
    assert fitted.node("output").layer.class_weights == kept


@pytest.mark.parametrize("name", template_names())
def test_a_network_that_fits_is_left_alone(name):
    project = from_template(name)
    assert fit_to_data(project.graph, project.schema) == project.graph


@pytest.mark.parametrize(
    ("name", "x", "y"),
    [
        ("autoencoder", (3, 16, 24), ()),
        ("unet", (3, 16, 24), (2, 16, 24)),
        ("lenet5-classic", (3, 36, 28), ()),
        ("sensor-conv1d", (6, 64), ()),
        ("lstm", (6, 64), ()),
    ],
)
def test_a_project_is_fitted_to_other_data(name, x, y):
    targets = np.arange(8) % 4 if y == () else np.zeros((8, *y), np.uint8)
    schema = data_from_arrays(np.zeros((8, *x), np.uint8), targets).schema
    graph = from_template(name).graph
    assert analyse(graph, schema).errors
    assert analyse(fit_to_data(graph, schema), schema).problems == ()
