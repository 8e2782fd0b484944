"""Whole networks on the engine: fusion, fan-out, shards, phases and optimisers."""

import numpy as np
import pytest

from layerloom.core import (
    Add,
    Conv2d,
    Dense,
    Dropout,
    Graph,
    Identity,
    Input,
    MaxPool2d,
    Output,
    ReLU,
    Sigmoid,
    Softmax,
    Tanh,
    chain,
)
from layerloom.core.engine.cpu.compiler import all_kernels
from layerloom.core.engine.feed import Feed, Numbers
from layerloom.core.program.optimiser import Optimiser
from support.random_graphs import random_graph
from support.rig import Rig, assert_close


@pytest.mark.parametrize("seed", range(30))
def test_random_graphs_match_the_twins_and_finite_differences(seed):
    Rig(random_graph(seed), samples=1 + seed, seed=seed).assert_engine_matches_twins(np.float64, shards=1 + seed % 3)
    Rig(random_graph(seed), samples=2, seed=seed).assert_gradients_match_differences(per_weight=3)


@pytest.mark.parametrize(
    "tail",
    [(ReLU(),), (MaxPool2d(2),), (ReLU(), MaxPool2d(3, 2, 1)), (MaxPool2d(2), ReLU()), (ReLU(), ReLU())],
    ids=str,
)
def test_what_is_fused_into_a_convolution_matches_the_twins(tail):
    graph = chain(Input((2, 9, 8)), Conv2d(3, 2), Conv2d(11, 3), *tail, Dense(4), Output())
    Rig(graph).assert_engine_matches_twins()


def test_fan_out_adds_gradients():
    graph = (
        chain(Input((1,)), Dense(1, bias=False)).add(Add(3), "dense1", "dense1", "dense1").add(Output("mse"), "add1")
    )
    rig = Rig(graph, samples=1)
    (weight,), (x,), (target,) = rig.trainable, rig.inputs.values(), rig.targets.values()
    w = rig.weights[weight.layer]["weight"]
    assert_close(rig.engine_gradients()[1][weight], 2 * (3 * w * x - target.array) * 3 * x, 1e-6)


@pytest.mark.parametrize("shards", [2, 3, 8, 16])
def test_any_number_of_shards_gives_the_same_gradient(shards):
    graph = chain(Input((2, 12, 12)), Conv2d(24, 3), ReLU(), Dropout(0.5), Dense(30), Tanh(), Dense(4), Output())
    Rig(graph, samples=50).assert_engine_matches_twins(shards=shards)


def test_a_large_batch_goes_through_in_chunks():
    rig = Rig(chain(Input((1, 40, 40)), Conv2d(16, 3), Dropout(0.1), MaxPool2d(19), Dense(3), Output()), samples=37)
    with rig.open() as engine:
        plan = rig.learner(engine).plan
        assert plan.arena.size < 37 * 16 * 38 * 38
    rig.assert_engine_matches_twins(np.float64)


def test_a_prediction_does_not_depend_on_its_batch():
    rig = Rig(random_graph(3), samples=300)
    with rig.open(threads=2) as engine:
        (together,), _ = engine.forward(Feed(rig.feed.inputs), rig.rows, rig.predictions)
        for row in (0, 7, 299):
            (alone,), _ = engine.forward(Feed(rig.feed.inputs), np.array([row]), rig.predictions)
            np.testing.assert_array_equal(alone[0], together[row])


def test_a_softmax_before_cross_entropy_is_not_applied_twice():
    plain = Rig(chain(Input((6,)), Dense(4), Output()))
    drawn = Rig(chain(Input((6,)), Dense(4), Softmax(), Output()))
    np.testing.assert_array_equal(plain.engine_outputs()[0], drawn.engine_outputs()[0])
    assert plain.engine_gradients()[0] == drawn.engine_gradients()[0]
    np.testing.assert_allclose(plain.engine_outputs()[0].sum(1), 1, rtol=1e-6)


def test_cross_entropy_is_exact_at_extreme_scores():
    rig = Rig(chain(Input((3,)), Output()), samples=1)
    next(iter(rig.inputs.values()))[:] = [1e4, -1e4, 0]
    next(iter(rig.targets.values())).array[:] = 1
    assert rig.engine_gradients()[0] == 2e4
    np.testing.assert_allclose(rig.engine_outputs()[0], [[1, 0, 0]], atol=1e-30)


@pytest.mark.parametrize(("layer", "exact"), [(Tanh(), np.tanh), (Sigmoid(), lambda x: np.exp(-np.logaddexp(0, -x)))])
def test_vector_functions_are_accurate_from_tiny_to_huge(layer, exact):
    sizes = np.geomspace(1e-20, 1e6, 2000).astype(np.float32)
    x = np.concatenate([-sizes, [0, np.inf, -np.inf], sizes])
    rig = Rig(chain(Input((len(x),)), layer, Output("mse")), samples=1)
    next(iter(rig.inputs.values()))[:] = x
    np.testing.assert_allclose(rig.engine_outputs()[0][0], exact(x), rtol=1e-6, atol=1e-37)


@pytest.mark.parametrize("layer", [ReLU(), Tanh(), Sigmoid(), MaxPool2d(2), Softmax()], ids=str)
def test_nan_is_never_hidden(layer):
    rig = Rig(chain(Input((1, 2, 2)), Conv2d(2, 1), layer, Output("mse")), samples=2)
    next(iter(rig.inputs.values()))[0, 0, 0, 1] = np.nan
    (outputs,) = rig.engine_outputs()
    assert np.isnan(outputs[0]).any()
    assert np.isfinite(outputs[1]).all()


def test_dropout_drops_its_share_in_training_and_nothing_in_testing():
    rig = Rig(chain(Input((4000,)), Dropout(0.25), Output("mse")), samples=8)
    next(iter(rig.inputs.values()))[:] = 1
    next(iter(rig.targets.values())).array[:] = 0
    np.testing.assert_array_equal(rig.engine_outputs()[0], 1)
    with rig.open() as engine:
        learner = rig.learner(engine)
        kept = np.concatenate([learner.gradients(rig.rows, step)[0].losses.ravel() for step in (0, 1)]) * 0.75**2
    assert kept.mean() == pytest.approx(0.75, abs=0.006)
    assert len(set(kept)) > 10, "each sample and each step has a mask of its own"


@pytest.mark.parametrize("rule", ["sgd", "momentum", "adam"])
def test_an_update_that_threads_share_matches_its_twin(rule):
    rig = Rig(chain(Input((70,)), Dense(150), Tanh(), Dense(3), Output()), samples=9)
    with rig.open(np.float64, threads=2) as engine:
        rig.assert_updates_match_twin(engine, Optimiser(rule), shards=2)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32, np.float64, np.int64, ">f4"])
def test_raw_data_is_converted_and_scaled_as_it_is_gathered(dtype):
    rig = Rig(chain(Input((3, 2, 5)), Output("mse")))
    raw = np.random.default_rng(0).integers(0, 256, (6, 3, 2, 5)).astype(dtype)
    scale, offset = np.reshape([0.5, 2, -1], (3, 1, 1)), 3.0
    with rig.open() as engine:
        feed = Feed({key: Numbers(raw, scale, offset) for key in rig.inputs})
        (fed,), _ = engine.forward(feed, np.array([4, 0, 4]), rig.predictions)
    np.testing.assert_array_equal(fed, raw[[4, 0, 4]] * scale + offset)


def test_a_frozen_prefix_costs_no_backward_pass():
    graph = chain(Input((1, 8, 8)), Conv2d(4, 3, trainable=False), Tanh(), Dense(3), Output())
    rig = Rig(graph)
    with rig.open() as engine:
        layers = [instruction.layer for instruction in rig.learner(engine).plan.listing(len(rig.rows))]
    assert layers.count(graph.node("conv1").id) == layers.count(graph.node("tanh1").id) == 1


def test_no_shape_compiles_anything(monkeypatch):
    for kernel in all_kernels():
        kernel.address(np.dtype(np.float32))
        monkeypatch.setattr(kernel, "_compile", lambda dtype: pytest.fail("a kernel was compiled"))
    for seed in range(100, 105):
        assert np.isfinite(Rig(random_graph(seed)).engine_gradients()[0])


def test_an_empty_graph_has_no_program():
    with pytest.raises(ValueError, match="no input"):
        Rig(Graph())


@pytest.mark.parametrize(
    ("convolution", "pool"),
    [
        (Conv2d(20, 3, padding=1), MaxPool2d(3)),
        (Conv2d(6, 5), MaxPool2d(3, 2, 1)),
        (Conv2d(9, (4, 3), stride=(1, 2), padding=2, dilation=(2, 1), bias=False), MaxPool2d((3, 2))),
        (Conv2d(5, 5, padding=2, trainable=False), MaxPool2d(2)),
    ],
)
@pytest.mark.parametrize("first", [True, False])
def test_the_backward_pass_over_a_pools_winners_matches_the_twins(convolution, pool, first):
    graph = Graph().add(Input((7, 11, 10))).add(Identity() if first else Conv2d(7, 1), "input", name="source")
    graph = graph.add(convolution, "source", name="tested").add(ReLU(), "tested").add(pool, "relu1")
    graph = graph.add(Output("mse"), "pool1").add(Output("mse"), "source")
    rig = Rig(graph, samples=9)
    with rig.open() as engine:
        kernels = {each.kernel.name for each in rig.learner(engine).plan.listing(len(rig.rows))}
    assert ("winners_to_filters" in kernels) == convolution.trainable
    assert ("winners_to_image" in kernels) == (not first)
    rig.assert_engine_matches_twins()
    rig.assert_engine_matches_twins(np.float64, shards=2)


@pytest.mark.parametrize(
    ("shape", "convolution", "after"),
    [
        ((16, 8, 8), Conv2d(16, 3, padding=1), Tanh()),
        ((13, 11, 15), Conv2d(41, 3, padding=(1, 2), bias=False), Identity()),
        ((50, 14, 10), Conv2d(27, 3), ReLU()),
    ],
)
def test_winograd_matches_the_twins(shape, convolution, after):
    graph = chain(Input(shape), Conv2d(shape[0], 1), convolution, after, Output("mse")).add(Output("mse"), "conv1")
    rig = Rig(graph, samples=29)
    with rig.open() as engine:
        kernels = [each.kernel.name for each in rig.learner(engine).plan.listing(len(rig.rows))]
    assert {"add_tiles_to_filters", "tiles_to_blocks"} <= set(kernels)
    assert (kernels.index("tiles_to_blocks") < kernels.index("judge")) == (after != ReLU())
    rig.assert_engine_matches_twins(np.float64, shards=2)
    twins = rig.twin_gradients()[1]
    for weight, gradient in rig.engine_gradients()[1].items():
        assert_close(gradient, twins[weight], 2e-5, weight.name)
