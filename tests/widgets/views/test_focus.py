import pytest

from layerloom.core.data.schema import InputSchema, Schema
from layerloom.core.graph.analysis import analyse
from layerloom.core.graph.graph import Graph, chain
from layerloom.core.layers.activations import ReLU
from layerloom.core.layers.convolution import Conv2d
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.ends import Input, Output
from layerloom.core.layers.normalisation import BatchNorm
from layerloom.core.layers.pooling import MaxPool2d
from layerloom.core.layers.shapes import Flatten
from layerloom.widgets.views.focus import default_layer, sample_shape

IMAGE = Input((1, 8, 8))


def test_the_default_is_the_first_layer_with_weights():
    graph = chain(IMAGE, Flatten(), Dense(4), Dense(3), Output())
    assert default_layer(analyse(graph)) == graph.node("dense1").id
    assert default_layer(analyse(Graph())) is None


@pytest.mark.parametrize(
    ("before", "shape"),
    [
        ((), (1, 8, 8)),
        ((Flatten(), ReLU()), (1, 8, 8)),
        ((MaxPool2d(2), Flatten()), (1, 4, 4)),
        ((Conv2d(1), Flatten()), None),
        ((Dense(64),), None),
    ],
)
def test_the_sample_keeps_its_shape_until_the_first_weights(before, shape):
    graph = chain(IMAGE, *before, Dense(3))
    assert sample_shape(analyse(graph), graph.nodes[-1].id, None) == shape


def test_a_flat_input_takes_the_shape_of_the_data():
    graph = chain(Input((64,)), Dense(3), Output())
    schema = Schema((InputSchema("x", (1, 8, 8)),), ())
    assert sample_shape(analyse(graph), graph.node("dense1").id, schema) == (1, 8, 8)


def test_a_scaling_before_the_first_filters_is_passed_over():
    graph = Graph().add(Input((3, 8, 8)), name="input").add(BatchNorm(), "input", name="scaling")
    assert default_layer(analyse(graph)) == graph.node("scaling").id
    graph = graph.add(Conv2d(4), "scaling", name="filters")
    assert default_layer(analyse(graph)) == graph.node("filters").id
