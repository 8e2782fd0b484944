"""The two classic templates against the weights that tiny-dnn published, and their known answers."""

from dataclasses import replace

import numpy as np

from layerloom.core import Dense, Model, analyse, load_data
from layerloom.core.templates import from_template


def with_weights(project, path):
    """The file holds each layer's weights and then its biases, with a dense layer's as [in][out]."""
    numbers, weights = np.array(path.read_text().split(), np.float32), {}
    analysis = analyse(project.graph)
    for node in analysis.network:
        for weight in analysis.facts[node.id].weights:
            taken, numbers = np.split(numbers, [np.prod(weight.shape)])
            array = taken.reshape(weight.shape[::-1]).T if isinstance(node.layer, Dense) else taken
            weights.setdefault(node.id, {})[weight.name] = np.ascontiguousarray(array.reshape(weight.shape))
    assert not len(numbers)
    return Model(replace(project, training=project.training.replace(threads=1)), weights)


def lenet(shared, **table):
    project = from_template("lenet5-classic")
    graph = project.graph.replace_layer("conv2", project.graph.node("conv2").layer.replace(**table))
    return with_weights(replace(project, graph=graph), shared / "data/tiny-dnn/lenet-2015.txt")


def test_lenet_gives_its_known_answer(shared):
    # A black picture is −1 all over, but only if the border is too. These weights were trained with no table.
    answer = lenet(shared, table="all").predict(np.zeros((1, 1, 28, 28), np.uint8))
    known = [-0.6743, 0.5884, -0.5863, -0.8567, -0.9579, 0.1824, -0.7924, -0.0483, -0.9841, -0.9258]
    np.testing.assert_allclose(answer[0], known, atol=1e-4)


def test_lenet_reads_digits_as_measured_with_and_without_the_table(shared):
    test = load_data(shared / "data/mnist").test
    x, y = test.inputs["x"], test.targets["y"]
    rows = np.concatenate([np.flatnonzero(y == digit)[:100] for digit in range(10)])
    models = lenet(shared, table="all"), lenet(shared)
    assert [np.sum(model.predict(x[rows]).argmax(1) == y[rows]) for model in models] == [991, 558]


def test_cifar10_gives_its_known_answer(shared):
    model = with_weights(from_template("cifar10-classic"), shared / "data/tiny-dnn/cifar10.txt")
    scores = np.log(model.predict(np.full((1, 3, 32, 32), 127.5, np.float32))[0])
    known = np.array([1.6706, -2.9395, 2.1717, 1.3361, 2.1819, -0.0856, -0.6914, -0.9878, 2.5397, -2.7312])
    np.testing.assert_allclose(scores, known - np.logaddexp.reduce(known), atol=2e-4)
