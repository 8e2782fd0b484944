"""Optimisers and schedules against PyTorch's, and the update kernel against its twin."""

from typing import get_args

import numpy as np
import pytest

from layerloom.core import Conv1d, Dense, Input, Output, Project, Tanh, chain, data_from_arrays
from layerloom.core.program.optimiser import Optimiser, OptimiserName
from layerloom.core.training.settings import TrainingSettings
from layerloom.core.training.trainer import Trainer
from support.rig import Rig, assert_close

# Large enough that the update is shared out between threads.
GRAPH = chain(Input((2, 36)), Conv1d(3, 3), Dense(90), Tanh(), Dense(3), Output())
X, Y = np.random.default_rng(0).normal(size=(40, 2, 36)).astype(np.float32), np.arange(40) % 3
DATA = data_from_arrays(X, Y, validation=0, input_shapes=[(2, 36)])
RULES = get_args(OptimiserName)


def torch_optimiser(settings, parameters):
    from support.in_torch import torch

    name, extra = {
        "sgd": ("SGD", {}),
        "momentum": ("SGD", {"momentum": settings.momentum}),
        "nesterov": ("SGD", {"momentum": settings.momentum, "nesterov": True}),
        "adagrad": ("Adagrad", {}),
        "rmsprop": ("RMSprop", {}),
        "adam": ("Adam", {}),
        "adamw": ("AdamW", {}),
        "adamax": ("Adamax", {}),
    }[settings.optimizer]
    if settings.weight_decay != "auto":
        extra["weight_decay"] = settings.weight_decay
    return getattr(torch.optim, name)(parameters, lr=settings.learning_rate, **extra)


def torch_schedule(settings, optimiser, steps_per_epoch):
    from support.in_torch import torch

    schedulers, total = torch.optim.lr_scheduler, settings.epochs * steps_per_epoch
    return {
        "constant": lambda: schedulers.ConstantLR(optimiser, 1),
        "step": lambda: schedulers.StepLR(optimiser, settings.step_epochs * steps_per_epoch, settings.step_factor),
        "cosine": lambda: schedulers.CosineAnnealingLR(optimiser, total),
        "one-cycle": lambda: schedulers.OneCycleLR(optimiser, settings.learning_rate, total, cycle_momentum=False),
    }[settings.schedule]()


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    "extras",
    [
        {"threads": 1},
        {"threads": 2, "precision": "float32"},
        {"threads": 2, "weight_decay": 0.05, "momentum": 0.7, "schedule": "cosine"},
        {"threads": 1, "l1_decay": 0.01, "schedule": "step", "step_epochs": 2},
        {"threads": 3, "clip": 1.5, "weight_decay": 0.02, "l1_decay": 0.003, "schedule": "one-cycle"},
    ],
    ids=["plain", "float32", "decay", "l1", "all"],
)
def test_twenty_steps_follow_pytorch(rule, extras):
    from support.in_torch import TorchNetwork, torch

    settings = TrainingSettings(epochs=5, batch_size=10, optimizer=rule, learning_rate=0.003, shuffle=False)
    settings = settings.replace(**{"precision": "float64", **extras})
    with Trainer(Project(GRAPH, training=settings), DATA) as trainer:
        network, losses = TorchNetwork(GRAPH, trainer.snapshot().weights), []
        while not trainer.finished:
            losses += trainer.advance().losses.tolist()
        weights = trainer.checkpoint().weights
    optimiser, theirs, lengths = torch_optimiser(settings, network.parameters()), [], []
    schedule = torch_schedule(settings, optimiser, 4)
    for rows in np.tile(np.arange(40), 5).reshape(20, 10):
        optimiser.zero_grad()
        theirs.append(network.loss({GRAPH.nodes[0].id: X[rows]}, {GRAPH.nodes[-1].id: Y[rows]}))
        theirs[-1].backward()
        if settings.clip != "off":
            lengths.append(torch.nn.utils.clip_grad_norm_(network.parameters(), settings.clip))
        for parameter in network.parameters():
            parameter.grad += settings.l1_decay * parameter.detach().sign()
        optimiser.step()
        schedule.step()
    assert settings.clip == "off" or max(lengths) > settings.clip
    tolerance = 1e-8 if settings.precision == "float64" else 1e-3
    assert_close(losses, [loss.item() for loss in theirs], tolerance)
    for layer, tensors in network.weights.items():
        for name, tensor in tensors.items():
            assert_close(weights[layer][name], tensor.detach().numpy(), tolerance, name)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("clip", [0, 0.5, 1e6])
def test_the_kernel_matches_its_twin(rule, clip):
    rig, optimiser = Rig(GRAPH, samples=9), Optimiser(rule, 0.8, decay=0.03, l1_decay=0.002, clip=clip)
    with rig.open(np.float64, threads=3) as engine:
        rig.assert_updates_match_twin(engine, optimiser, shards=3)


@pytest.mark.parametrize("schedule", ["constant", "step", "cosine", "one-cycle"])
@pytest.mark.parametrize(("epochs", "steps"), [(1, 1), (1, 2), (3, 1), (1, 4), (7, 13)])
def test_schedules_follow_pytorch(schedule, epochs, steps):
    from support.in_torch import torch

    settings = TrainingSettings(epochs=epochs, optimizer="sgd", schedule=schedule, step_epochs=2, step_factor=0.3)
    optimiser = torch_optimiser(settings, [torch.zeros(1)])
    scheduler, theirs = torch_schedule(settings, optimiser, steps), []
    for _ in range(epochs * steps):
        theirs += scheduler.get_last_lr()
        optimiser.step()
        scheduler.step()
    np.testing.assert_allclose(settings.rates(np.arange(epochs * steps), steps), theirs, rtol=1e-9)


@pytest.mark.parametrize("rule", RULES)
def test_decay_leaves_frozen_weights_and_unconnected_kernels_alone(rule):
    rig = Rig(chain(Input((2, 6)), Conv1d(2, 3, table=("10", "01")), Dense(3, trainable=False), Output()))
    with rig.open(np.float64) as engine:
        rig.learner(engine, 1, Optimiser(rule, decay=0.1, l1_decay=0.1)).train(rig.rows[None], 0, np.ones(1))
        conv, dense = (engine.weights()[rig.graph.node(name).id] for name in ("conv1", "dense1"))
    assert conv["weight"].any(2).tolist() == [[True, False], [False, True]]
    np.testing.assert_equal(dict(dense), rig.weights[rig.graph.node("dense1").id])
