"""A comparison is fair only if the peers compute the same network."""

import numpy as np
import pytest

from benchmarks.cases import BATCHES, RANDOM, load_case
from layerloom.core import Dropout, analyse
from layerloom.core.program.operations.base import TwinRun
from layerloom.core.program.twin import run_twins
from layerloom.core.weights import complete_weights
from support.rig import assert_close
from support.seeds import quick_ones

NETWORKS = [*(name for name in BATCHES if name != "resnet18"), *RANDOM[:2]]


@pytest.mark.parametrize("name", quick_ones(NETWORKS, ["lenet5", "resnet8"]))
def test_the_peers_networks_give_our_scores(name):
    torch, jax = (pytest.importorskip(peer, reason="needs the peers: make peers") for peer in ("torch", "jax"))
    from benchmarks import peer_jax, peer_torch

    graph = load_case(name).project.graph
    for node in graph.nodes:
        if isinstance(node.layer, Dropout):
            graph = graph.replace_layer(node.id, Dropout(1e-12))
    analysis = analyse(graph)
    program, weights = analysis.program(), complete_weights(analysis, {}, 0)
    ((key, value),) = program.inputs.items()
    x = np.random.default_rng(0).standard_normal((3, *value.shape), np.float32)
    run = TwinRun({each: weights[each.layer][each.name] for each in program.weights}, training=True)
    ours = run_twins(program, run, {key: x}).values[program.objectives[0].scores]

    assert_close(peer_torch.Network(analysis, weights)(torch.tensor(x)).detach().numpy(), ours, 1e-4)
    in_jax = jax.jit(lambda parameters: peer_jax.forward(analysis, parameters, x, jax.random.key(0)))
    assert_close(np.asarray(in_jax(peer_jax.convert_weights(graph, weights))), ours, 1e-4)
