"""Every operation, loss and optimiser, held to its NumPy twin."""

from typing import get_args

import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core.engine import vector_maths as maths
from layerloom.core.engine.feed import Feed, Numbers
from layerloom.core.program.objective import Loss
from layerloom.core.program.optimiser import Optimiser, OptimiserName
from support.cuda_rig import ON_CARD, SAMPLES, assert_cuda_matches_twins, on_cuda
from support.detectors import BoxRig, proposal_graph, yolo_graph
from support.layer_cases import CASES, case_graph, case_name
from support.random_graphs import random_graph, varied_graph
from support.rig import STEP, Rig, assert_close

PRECISIONS = [np.float32, np.float64] if ON_CARD else [np.float32]
# Each of these repeats a smaller case, and takes the simulator as long as ten.
LARGE = {
    "avg-pool2d-18x4x5",
    "concat-3x4x5+18x4x5",
    "conv-transpose2d-9x3x4",
    "conv2d-17x8x7",
    "conv2d-2x9x11",
    "conv2d-9x5x8",
    "dense-3x5x4",
    "max-pool2d-17x7x5",
    "self-attention-18x32",
}


def repeat(value, is_one):
    """What only repeats another case at a further size is left to acceptance, unless there is a card."""
    return pytest.param(value, marks=[pytest.mark.acceptance] * (is_one and not ON_CARD))


def is_repeat(layer, shapes):
    flatter = any(layer == other and len(shapes[0]) < len(theirs[0]) for other, theirs in CASES)
    return flatter or case_name((layer, shapes)) in LARGE


@pytest.mark.parametrize("dtype", PRECISIONS)
@pytest.mark.parametrize("case", [repeat(case, is_repeat(*case)) for case in CASES], ids=case_name)
def test_every_layer(case, dtype):
    assert_cuda_matches_twins(Rig(case_graph(*case), SAMPLES), dtype)


@pytest.mark.parametrize("make", [random_graph, varied_graph])
@pytest.mark.parametrize("seed", [repeat(seed, seed != 1) for seed in range(20 if ON_CARD else 2)])
def test_random_graphs(make, seed):
    assert_cuda_matches_twins(Rig(make(seed), SAMPLES), np.float64)


@pytest.mark.parametrize("last", [ll.ReLU(), ll.ReLU6(), ll.LeakyReLU(0.3)], ids=lambda layer: layer.kind)
@pytest.mark.parametrize(
    "layer",
    [
        ll.Dense(3),
        ll.Conv2d(3, 2, 2, 1),
        ll.Conv2d(2, 2, groups=2),
        ll.ConvTranspose2d(1, 1, 2),
        ll.BatchNorm(),
        ll.Add(),
    ],
    ids=lambda layer: layer.kind,
)
def test_fused_activations(layer, last):
    graph = ll.Graph().add(ll.Input((2, 3, 4)), name="in").add(ll.Conv2d(2, 1, weight_scale=9), "in", name="stem")
    graph = graph.add(layer, *["stem"] * len(layer.input_ports), name="tested").add(last, "tested", name="last")
    assert_cuda_matches_twins(Rig(graph.add(ll.Output("mse"), "last"), SAMPLES), np.float64)


@pytest.mark.parametrize("labels", [False, True])
@pytest.mark.parametrize("last", [(), (ll.Softmax(),)], ids=len)
@pytest.mark.parametrize("loss", get_args(Loss))
def test_losses(loss, last, labels):
    graph = ll.chain(ll.Input((2,)), ll.Dense(3), *last, ll.Output(loss, weight=0.5, label_smoothing=0.1, delta=0.3))
    assert_cuda_matches_twins(Rig(graph, 3, labels=labels, class_weights=np.array([0.5, 2, 1])), np.float64)


@pytest.mark.parametrize("rule", get_args(OptimiserName))
@pytest.mark.parametrize("clip", [0, 0.1])
def test_optimisers(rule, clip):
    rig = Rig(ll.chain(ll.Input((300 if ON_CARD else 2,)), ll.Dense(3), ll.Output()), SAMPLES)
    optimiser = Optimiser(rule, 0.8, decay=0.03, l1_decay=0.002, clip=clip)
    with on_cuda(rig, np.float64) as engine:
        rig.assert_updates_match_twin(engine, optimiser, steps=3)


@pytest.mark.parametrize("make", [yolo_graph, proposal_graph])
def test_detectors(make):
    assert_cuda_matches_twins(BoxRig(make(picture=(48, 64) if ON_CARD else (12, 16)), SAMPLES), np.float64)


@pytest.mark.parametrize("spread", [0, 1, 1e4, np.nan], ids=["ties", "plain", "huge growth", "no survivors"])
def test_proposals(spread):
    rig = BoxRig(proposal_graph(picture=(48, 64) if ON_CARD else (8, 12)), 3)
    for array in rig.weights[rig.graph.node("scores").id].values():
        array *= spread
    for array in rig.weights[rig.graph.node("deltas").id].values():
        array[2::4] *= spread
        array[3::4] *= spread
    rig.predictions = list(rig.objective.propose.outputs)
    with on_cuda(rig, np.float64) as engine:
        engine._forward_batch = 2
        ours, _ = engine.forward(Feed(rig.feed.inputs), rig.rows, rig.predictions)
    for own, twins in zip(ours, rig.twin_outputs(), strict=True):
        assert_close(own, twins, 1e-9)
    assert ours[2].any() != np.isnan(spread)


@pytest.mark.parametrize("layer", [ll.ReLU(), ll.Tanh(), ll.Sigmoid(), ll.MaxPool2d(2), ll.Softmax()], ids=str)
def test_nan_is_never_hidden(layer):
    rig = Rig(ll.chain(ll.Input((1, 2, 2)), ll.Conv2d(2, 1), layer, ll.Output("mse")), samples=2)
    next(iter(rig.inputs.values()))[0, 0, 0, 1] = np.nan
    with on_cuda(rig) as engine:
        (outputs,), verdicts = engine.forward(rig.feed, rig.rows, rig.predictions)
        assert engine.weights_are_finite()
        rig.learner(engine).train(rig.rows[None], STEP, np.ones(1))
        assert not engine.weights_are_finite()
    assert np.isnan(outputs[0]).any() and np.isfinite(outputs[1]).all()
    assert np.isnan(verdicts.losses.ravel()).tolist() == [True, False]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32, np.float64, np.int64, ">f4"])
def test_raw_data_is_converted_and_scaled(dtype):
    rig = Rig(ll.chain(ll.Input((3, 2)), ll.Output("mse")))
    raw, scale = np.random.default_rng(0).integers(0, 256, (6, 3, 2)).astype(dtype), np.reshape([0.5, 2, -1], (3, 1))
    with on_cuda(rig) as engine:
        (fed,), _ = engine.forward(
            Feed(dict.fromkeys(rig.inputs, Numbers(raw, scale, 3.0))), np.array([4, 0, 4]), rig.predictions
        )
    np.testing.assert_array_equal(fed, raw[[4, 0, 4]] * scale + 3)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("size", [0, 11 * 17 * 19 * 23 if ON_CARD else 23])
def test_caffes_functions(dtype, size):
    """The processor's are held to Caffe's known answers, whose numbers are among these."""
    x, y = np.random.default_rng(1701).standard_normal((2, size)).astype(dtype) * 3
    x[:10], y[:10] = np.array(
        [[0.9, 1, 2.7, 5, -1.5, -2, -0.0, 1e30, -1e30, 0], [0, 2, 1.2, 3, 0, 1, 0, 1, 1, np.nan]]
    )[:, :size]
    assert maths.hamming_distance(x, y, "cuda") == maths.hamming_distance(x, y)
    assert maths.asum(x[10:], "cuda") == pytest.approx(np.abs(x[10:], dtype=np.float64).sum(), rel=1e-12)
    assert maths.scale(-0.37, x, "cuda").tobytes() == maths.scale(-0.37, x).tobytes()
    for function in (maths.sign, maths.sign_bit, maths.absolute, maths.copy):
        assert function(np.append(x, y), "cuda").tobytes() == function(np.append(x, y)).tobytes()
