import numpy as np
import pytest

from layerloom.core import BatchNorm, Conv2d, Dense, Input, Output, Project, ReLU, chain, data_from_arrays, train
from layerloom.core.training.settings import TrainingSettings
from layerloom.core.training.trainer import Trainer
from support.rig import assert_close

GRAPH = chain(
    Input((2, 5, 6)), Conv2d(9, 3), BatchNorm(momentum=0.3), ReLU(), Dense(7), BatchNorm(), ReLU(), Dense(3), Output()
)
X, Y = np.random.default_rng(0).normal(0.5, 1, (33, 2, 5, 6)).astype(np.float32), np.arange(33) % 3
DATA = data_from_arrays(X, Y, validation=0)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("batch", [11, 31])
def test_running_statistics_follow_pytorch(threads, batch):
    from support.in_torch import TorchNetwork, torch

    settings = TrainingSettings(
        epochs=4, batch_size=batch, optimizer="sgd", learning_rate=0.01, shuffle=False, threads=threads
    )
    with Trainer(Project(GRAPH, training=settings.replace(precision="float64")), DATA) as trainer:
        network = TorchNetwork(GRAPH, trainer.snapshot().weights)
        while not trainer.finished:
            trainer.advance()
        weights = trainer.checkpoint().weights
    optimiser = torch.optim.SGD(network.parameters(), 0.01)
    for first in list(range(0, 33, batch)) * 4:
        optimiser.zero_grad()
        network.loss({GRAPH.nodes[0].id: X[first:][:batch]}, {GRAPH.nodes[-1].id: Y[first:][:batch]}).backward()
        optimiser.step()
    for layer, tensors in network.weights.items():
        for name, tensor in tensors.items():
            assert_close(weights[layer][name], tensor.detach().numpy(), 1e-7, name)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_last_batch_of_one_sample_moves_only_the_statistics_that_it_can_measure(threads):
    settings = TrainingSettings(epochs=1, batch_size=32, threads=threads)
    with Trainer(Project(GRAPH, training=settings), DATA) as trainer:
        trainer.advance(1)
        before = trainer.snapshot().weights
        assert trainer.advance(1).samples == 1
        after = trainer.snapshot().weights
    of_images, of_rows = GRAPH.node("norm1").id, GRAPH.node("norm2").id
    for name in ("running_mean", "running_var"):
        np.testing.assert_array_equal(after[of_rows][name], before[of_rows][name])
        assert (after[of_images][name] != before[of_images][name]).all()
    assert all(np.isfinite(array).all() for arrays in after.values() for array in arrays.values())


def test_a_prediction_does_not_depend_on_its_batch():
    model = train(GRAPH, DATA, epochs=3, batch_size=8, threads=2)
    together = model.predict(X)
    np.testing.assert_array_equal(model.predict(X[4]), together[4:5])
    np.testing.assert_array_equal(model.predict(np.concatenate([X[:2], 100 * X]))[:2], together[:2])
