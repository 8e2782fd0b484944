import numpy as np
import pytest

from layerloom.core import (
    Add,
    BatchNorm,
    Conv2d,
    Dense,
    Dropout,
    GlobalAvgPool,
    GraphError,
    Input,
    MaxPool2d,
    Output,
    Power,
    ReLU,
    Scale,
    analyse,
    chain,
)
from layerloom.core.training.gradient_check import check_gradients
from support.layer_cases import CASES
from support.random_graphs import varied_graph
from support.rig import Rig
from support.seeds import seeds

SEEDS = range(90)


def failures(graph, seed=0):
    analysis = analyse(graph)
    checks = list(check_gradients(analysis, {}, seed))
    assert sum(check.size for check in checks) == analysis.parameters > 0
    return [check for check in checks if not check.passed]


@pytest.mark.parametrize("seed", seeds(30, len(SEEDS)))
def test_varied_graphs_pass_the_twins_and_the_check(seed):
    graph = varied_graph(seed)
    Rig(graph, samples=3 + seed % 17, seed=seed).assert_engine_matches_twins(np.float64, shards=1 + seed // 3 % 3)
    assert failures(graph, seed) == []


def test_the_varied_graphs_branch_and_hold_every_kind_of_layer():
    graphs = [varied_graph(seed) for seed in SEEDS]
    assert {node.layer.kind for graph in graphs for node in graph.nodes} >= {layer.kind for layer, _ in CASES}
    assert all(any(len(graph.wires_out_of(node.id)) > 1 for node in graph.nodes) for graph in graphs)


@pytest.mark.parametrize("seed", range(3))
def test_a_deep_residual_network_passes(seed):
    graph = chain(Input((3, 12, 12)), Conv2d(8, 3, padding=1), ReLU(), MaxPool2d(2))
    for _ in range(8):
        start = graph.nodes[-1].id
        for layer in (Conv2d(8, 3, padding=1), BatchNorm(), ReLU(), Dropout(0.2), Conv2d(8, 3, padding=1), BatchNorm()):
            graph = graph.add(layer, graph.nodes[-1].id)
        graph = graph.add(Add(), start, graph.nodes[-1].id)
        graph = graph.add(ReLU(), graph.nodes[-1].id)
    for layer in (GlobalAvgPool(), Dense(10), Output()):
        graph = graph.add(layer, graph.nodes[-1].id)
    assert failures(graph, seed) == []


@pytest.mark.parametrize("seed", range(3))
def test_a_deep_dense_network_passes(seed):
    assert (
        failures(chain(Input((9,)), *[Dense(16), BatchNorm(), ReLU(), Dropout()] * 10, Dense(3), Output()), seed) == []
    )


def test_a_loss_that_is_not_finite_is_said_to_be_so():
    with pytest.raises(GraphError, match="the loss is not finite on random samples"):
        failures(chain(Input((4,)), Scale(-1), Power(0.5), Dense(2), Output()))
