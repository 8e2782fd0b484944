import numpy as np
import pytest

from layerloom.core import SAMPLE, Dense, Input, LayerloomError, Output, Softmax, analyse, chain, data_from_arrays
from layerloom.core.templates import describe_template, fit_to_data, from_template, template_names
from support.datasets import plane


@pytest.mark.parametrize("name", template_names())
def test_every_template_is_ready_to_train_on_its_sample(name):
    project = from_template(name)
    assert analyse(project.graph, project.schema).problems == ()
    assert project.data.source.startswith("sample:")
    assert describe_template(name)


@pytest.mark.parametrize(
    ("name", "parameters", "batch_size"), [("mlp", 235_146, 64), ("lenet5", 61_706, 64), ("convnet", 421_642, 128)]
)
def test_the_templates_that_scripts_name(name, parameters, batch_size):
    project = from_template(name)
    training = project.training
    assert (analyse(project.graph).parameters, project.data.source) == (parameters, SAMPLE)
    assert (training.batch_size, training.optimizer, training.learning_rate) == (batch_size, "adam", 0.001)


def test_fitting_sets_the_input_the_last_layer_and_the_loss():
    graph = from_template("mlp", data_from_arrays(*plane())).graph
    layers = [graph.node(name).layer for name in ("input", "dense2", "dense3", "output")]
    assert layers == [Input((3,)), Dense(128), Dense(1), Output("mse")]


def test_fitting_looks_through_activations_and_keeps_ids():
    graph = chain(Input((2,)), Dense(9), Softmax(), Output("mse"))
    fitted = fit_to_data(graph, data_from_arrays(np.zeros((6, 4)), [0, 1, 2] * 2).schema)
    assert [node.layer for node in fitted.nodes] == [Input((4,)), Dense(3), Softmax(), Output("cross-entropy")]
    assert fitted.wires == graph.wires


def test_an_unknown_template():
    with pytest.raises(LayerloomError, match=r"There is no template “vgg”\. The templates are mlp, lenet5"):
        from_template("vgg")
