from dataclasses import replace

import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core.data.dataset import Split
from layerloom.core.graph.analysis import analyse
from layerloom.core.prediction.inference import bare_schema
from layerloom.core.results.network import Network, Runner
from layerloom.core.results.projection import principal_components, project_layer, telling_layer
from layerloom.core.weights import complete_weights


def assert_same_as_svd(points, shares, rows, tolerance):
    left, strengths, _ = np.linalg.svd(rows - rows.mean(0, np.float64), full_matrices=False)
    expected = (left * strengths)[:, :2]
    expected *= np.sign((expected * points).sum(0))
    np.testing.assert_allclose(points, expected, atol=tolerance * abs(expected).max())
    np.testing.assert_allclose(shares, (strengths**2 / (strengths**2).sum())[:2], rtol=tolerance)


@pytest.mark.parametrize(("samples", "size", "rank"), [(30, 5, 5), (10, 300, 300), (300, 200, 200), (300, 200, 3)])
@pytest.mark.parametrize("scale", [1, 1e30])
def test_the_projection_is_that_of_an_svd(samples, size, rank, scale):
    random = np.random.default_rng(0)
    rows = random.normal(size=(samples, rank)) * np.arange(1, rank + 1) ** -0.3 @ random.normal(size=(rank, size))
    rows = ((rows + 5) * scale).astype(np.float32)
    assert_same_as_svd(*principal_components(rows), rows, 1e-3)


def test_outputs_with_no_second_direction_or_no_spread_lie_on_a_line_or_a_point():
    points, shares = principal_components(np.array([[1.0], [2.0], [6.0]]))
    np.testing.assert_allclose(points, [[-2, 0], [-1, 0], [3, 0]])
    assert shares == pytest.approx((1, 0))
    for rows in (np.zeros((4, 3)), np.ones((4, 3)), np.zeros((0, 3))):
        assert not principal_components(rows)[0].any()


def test_a_layer_is_projected_and_keeps_the_signs_of_the_moment_before():
    analysis = analyse(ll.chain(ll.Input((4,)), ll.Dense(6), ll.ReLU(), ll.Dense(2), ll.Output()))
    first, relu = analysis.network[1].id, analysis.network[2].id
    network = Network(analysis, bare_schema(analysis), complete_weights(analysis, {}, 0))
    x = np.random.default_rng(0).normal(size=(60, 4)).astype(np.float32)
    split = Split({analysis.inputs[0].name: x}, {}, np.arange(59, 9, -1))
    assert telling_layer(analysis) == relu
    projection = project_layer(Runner(), network, relu, split)
    hidden = np.maximum(x[split.rows] @ network.weights[first]["weight"].T + network.weights[first]["bias"], 0)
    assert_same_as_svd(projection.points, projection.shares, hidden, 1e-4)
    before = replace(projection, points=projection.points * (1, -1))
    np.testing.assert_array_equal(project_layer(Runner(), network, relu, split, before).points, before.points)
