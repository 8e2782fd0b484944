import numpy as np
import pytest

from layerloom.core import Conv2d, Dense, Input, Output, analyse, chain
from layerloom.core.weights import complete_weights, starting_weights


def drawn(layer, seed=0):
    graph = chain(Input((20, 5, 5)), layer, Output("mse"))
    return complete_weights(analyse(graph), {}, seed)[graph.nodes[1].id]


@pytest.mark.parametrize(("layer", "fans"), [(Dense(300), 500 + 300), (Conv2d(200, 3), 180 + 1800)])
def test_xavier_is_uniform_within_its_bound(layer, fans):
    weights, bound = drawn(layer), np.sqrt(6 / fans)
    assert np.abs(weights["weight"]).max() == pytest.approx(bound, rel=1e-3)
    assert weights["weight"].std() == pytest.approx(bound / np.sqrt(3), rel=0.02)
    assert not weights["bias"].any()


def test_he_is_normal_with_its_spread():
    weight = drawn(Conv2d(200, 3, weight_init="he"))["weight"]
    assert weight.std() == pytest.approx(np.sqrt(2 / 180), rel=0.02)
    assert np.mean(np.abs(weight) < weight.std()) == pytest.approx(0.683, abs=0.01)


def test_the_seed_alone_decides_the_start():
    np.testing.assert_equal(drawn(Dense(3), 1), drawn(Dense(3), 1))
    assert not np.array_equal(drawn(Dense(3), 1)["weight"], drawn(Dense(3), 2)["weight"])


def test_an_edit_keeps_the_weights_that_still_fit():
    graph = chain(Input((4,)), Dense(5), Dense(6), Dense(2), Output())
    before = complete_weights(analyse(graph), {}, 0)
    after = complete_weights(analyse(graph.replace_layer("dense2", Dense(7))), before, 1)
    first, second, third = (node.id for node in graph.nodes[1:4])
    assert after[first]["weight"] is before[first]["weight"]
    assert after[second]["weight"].shape == (7, 5)
    assert after[third]["bias"] is not before[third]["bias"]


def test_a_fresh_run_keeps_frozen_and_given_weights_alone():
    graph = chain(Input((4,)), Dense(5, trainable=False), Dense(6), Dense(2), Output())
    analysis, (frozen, loaded, _) = analyse(graph), (node.id for node in graph.nodes[1:4])
    current, given = complete_weights(analysis, {}, 0), {loaded: complete_weights(analysis, {}, 1)[loaded]}
    np.testing.assert_equal(starting_weights(analysis, current, given), {frozen: current[frozen], **given})
