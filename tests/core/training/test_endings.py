"""How a run ends: early, with its best weights, or by blowing up."""

import numpy as np
import pytest

from layerloom.core import BatchNorm, Dense, DivergedError, Input, Output, Project, ReLU, chain, data_from_arrays, train
from layerloom.core.runs.checkpoint_file import read_checkpoint, write_checkpoint
from layerloom.core.training.settings import TrainingSettings
from layerloom.core.training.trainer import Trainer
from support.datasets import plane, same_weights

# Noisy labels and a wide network: the validation loss falls, then rises.
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(120, 6))
DATA = data_from_arrays(X, X[:, 0] + RANDOM.normal(size=120) > 0, validation=0.5)
GRAPH = chain(Input((6,)), Dense(64), BatchNorm(), ReLU(), Dense(2), Output())
SETTINGS = {"epochs": 200, "batch_size": 20, "learning_rate": 0.003, "threads": 2}


@pytest.fixture(scope="module")
def stopped():
    return train(GRAPH, DATA, early_stopping=3, **SETTINGS)


def test_early_stopping_keeps_the_best_weights(stopped):
    losses = [epoch.validation_loss for epoch in stopped.epochs]
    best = int(np.argmin(losses)) + 1
    assert 1 < best == stopped.kept_epoch == len(losses) - 3
    assert same_weights(stopped.weights, train(GRAPH, DATA, **SETTINGS | {"epochs": best}).weights)
    assert stopped.evaluate(DATA).loss == pytest.approx(min(losses))


def test_the_best_weights_are_kept_when_the_epochs_run_out_first(stopped):
    model = train(GRAPH, DATA, early_stopping=50, **SETTINGS | {"epochs": stopped.kept_epoch + 2})
    assert (len(model.epochs), model.kept_epoch) == (stopped.kept_epoch + 2, stopped.kept_epoch)
    assert same_weights(model.weights, stopped.weights)


def test_without_validation_the_training_loss_is_watched():
    model = train(GRAPH, data_from_arrays(X, X[:, 0] > 0, validation=0), early_stopping=2, **SETTINGS)
    assert model.kept_epoch == np.argmin([epoch.loss for epoch in model.epochs]) + 1 == len(model.epochs) - 2


@pytest.mark.parametrize("steps_past_best", [-4, 0, 4, 9])
def test_the_best_weights_survive_a_resume(stopped, steps_past_best, tmp_path):
    with Trainer(stopped.project, DATA) as trainer:
        while trainer.step < 3 * stopped.kept_epoch + steps_past_best:
            trainer.advance(1)
        write_checkpoint(tmp_path / "c.npz", trainer.checkpoint())
    with Trainer.resume(stopped.project, DATA, read_checkpoint(tmp_path / "c.npz")) as trainer:
        while not trainer.finished:
            trainer.advance()
        assert (trainer.kept_epoch, len(trainer.epochs)) == (stopped.kept_epoch, len(stopped.epochs))
        assert same_weights(trainer.snapshot().weights, stopped.weights)


def test_a_float64_run_resumes_exactly_and_gives_float32_weights(tmp_path):
    project, ends = Project(GRAPH, training=TrainingSettings(**SETTINGS | {"epochs": 3}, precision="float64")), []
    with Trainer(project, DATA) as first:
        first.advance(1)
        write_checkpoint(tmp_path / "c.npz", first.checkpoint())
        with Trainer.resume(project, DATA, read_checkpoint(tmp_path / "c.npz")) as second:
            for trainer in (first, second):
                while not trainer.finished:
                    trainer.advance()
                ends.append(trainer.checkpoint().weights)
            assert second.snapshot().weights[GRAPH.nodes[1].id]["weight"].dtype == np.float32
    assert ends[0][GRAPH.nodes[1].id]["weight"].dtype == np.float64
    assert same_weights(*ends)


@pytest.mark.parametrize(
    ("settings", "fault"),
    [
        ({"epochs": 1, "learning_rate": 1e25}, "step 1: the loss stopped being finite"),
        ({"epochs": 3, "learning_rate": 50}, "step 3: the loss grew from"),
        ({"epochs": 2, "learning_rate": 1e25, "precision": "float64"}, "step 2: the weights outgrew float32"),
    ],
)
def test_weights_that_are_ruined_but_finite_are_never_a_result(settings, fault):
    graph = chain(Input((3,)), Dense(1), Output("mse"))
    with pytest.raises(DivergedError, match=fault):
        train(graph, data_from_arrays(*plane(), validation=0), optimizer="sgd", batch_size=80, **settings)
