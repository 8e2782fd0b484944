from dataclasses import replace

import numpy as np
import pytest

from layerloom.core import Dense, Input, LayerloomError, Output, Project, Tanh, chain, data_from_arrays
from layerloom.core.training.settings import TrainingSettings
from layerloom.core.training.steering import describe_steering
from layerloom.core.training.trainer import Trainer
from support.datasets import plane, same_weights
from support.sessions import DATA, go, lively, open_session, plainly, wish


def test_steering_matches_pytorch():
    from support.in_torch import TorchNetwork, torch

    data, graph = (
        data_from_arrays(*plane(), validation=0),
        chain(Input((3,)), Dense(4), Tanh(), Dense(1), Output("mse")),
    )
    settings = TrainingSettings(epochs=12, batch_size=80, optimizer="momentum", learning_rate=0.1)
    project = Project(graph, training=settings)
    steering = [
        wish(project, "dense1", step=3, learning_rate=0.02),
        wish(project, step=8, learning_rate=0.05, clip=0.1),
    ]
    network = TorchNetwork(graph, plainly(project, 0, data))
    optimiser = torch.optim.SGD(network.parameters(), 0.1, momentum=0.9)
    x = data.schema.inputs[0].scaling.apply(*data.train.inputs.values())
    y = data.schema.targets[0].scaling.apply(next(iter(data.train.targets.values())).reshape(-1, 1))
    for step in range(12):
        optimiser.param_groups[0]["lr"] = 0.1 if step < 3 else 0.02 if step < 8 else 0.05
        optimiser.zero_grad()
        network.loss({graph.nodes[0].id: x}, {graph.nodes[-1].id: y}).backward()
        for tensor in network.weights[graph.node("dense1").id].values() if 3 <= step < 8 else ():
            tensor.grad = None  # PyTorch then leaves its momentum as it is
        if step >= 8:
            torch.nn.utils.clip_grad_norm_(network.parameters(), 0.1)
        optimiser.step()
    for layer, arrays in plainly(project, data=data, steering=steering).items():
        for name, ours in arrays.items():
            np.testing.assert_allclose(ours, network.weights[layer][name].detach().numpy(), atol=1e-5)


@pytest.mark.parametrize("stop", [6, 9, 17])
def test_a_steered_run_resumes_to_the_same_bits(tmp_path, stop):
    project = lively()
    norm = project.graph.nodes[2].name
    steering = [wish(project, "conv1", norm, step=6, learning_rate=0.01), wish(project, step=17, clip=0.5)]
    with open_session(project, tmp_path) as session:
        frozen = go(session, 6)[project.graph.node("conv1").id]
        session.steer(steering[0])
        go(session, stop)
    with open_session(project, tmp_path, run=session.recorder.run) as session:
        np.testing.assert_equal(go(session, 17)[project.graph.node("conv1").id], frozen)
        session.steer(steering[1])
        assert same_weights(go(session), plainly(project, steering=steering))
    assert describe_steering(project, session.recorder.run.record().steering) == [
        (6, f"learning rate 0.01, froze conv1, froze {norm}"),
        (17, f"learning rate 0.001, clip at 0.5, unfroze conv1, unfroze {norm}"),
    ]


def test_a_layer_that_began_frozen_can_learn_but_not_all_can_be_frozen():
    project = lively()
    project = replace(project, graph=project.graph.replace_layer("dense1", Dense(2, trainable=False)))
    dense = project.graph.node("dense1").id
    with Trainer(project, DATA) as trainer:
        before = go(trainer, 4)[dense]["weight"]
        with pytest.raises(LayerloomError, match="nothing to learn"):
            trainer.steer(wish(project, "conv1", project.graph.nodes[2].name, "dense1"))
        trainer.steer(wish(project))
        assert not np.array_equal(go(trainer, 5)[dense]["weight"], before)
