"""The CUDA engine under test: in Numba's simulator at tiny sizes, or with LAYERLOOM_TEST_CARD=1 on a card."""

import os

import numpy as np

from layerloom.core.engine import open_engine_on
from layerloom.core.engine.feed import Feed
from layerloom.core.program.optimiser import Optimiser
from support.rig import SEED, STEP, assert_close

ON_CARD = os.environ.get("LAYERLOOM_TEST_CARD") == "1"
SAMPLES = 37 if ON_CARD else 2


def on_cuda(rig, dtype=np.float32):
    return open_engine_on("cuda", rig.program, rig.weights, dtype=dtype)


def assert_cuda_matches_twins(rig, dtype=np.float32):
    tolerance = 1e-4 if dtype == np.float32 else 1e-10
    with on_cuda(rig, dtype) as engine:
        outputs, _ = engine.forward(Feed(rig.feed.inputs), rig.rows, rig.predictions)
        verdicts, gradients = rig.learner(engine).gradients(rig.rows, STEP)
    for ours, twins in zip(outputs, rig.twin_outputs(), strict=True):
        assert_close(ours, twins, tolerance)
    loss, twin_gradients = rig.twin_gradients()
    assert_close(verdicts.total[0], loss, tolerance)
    assert set(gradients) == set(rig.trainable)
    for weight, gradient in gradients.items():
        assert_close(gradient, twin_gradients.get(weight, np.zeros(weight.shape)), tolerance, weight.name)


def trained_on(device, rig, batches, optimiser=None, feed=None, share=slice(None), dtype=np.float64):
    """The verdicts, weights and optimiser's memory after a step on each of the batches, as one list of arrays."""
    with open_engine_on(device, rig.program, rig.weights, 1, dtype) as engine:
        learner = engine.learner(
            feed or rig.feed, optimiser or Optimiser("sgd"), batch=batches.shape[1], shards=1, seed=SEED
        )
        calls = [slice(at, at + learner.most_steps) for at in range(0, len(batches), learner.most_steps)]
        verdicts = [
            learner.train(batches[call], STEP + call.start, np.full(len(batches[call]), 0.02), share) for call in calls
        ]
        weights, state = engine.weights(), learner.state()
    return [
        np.concatenate([each.losses for each in verdicts], 1),
        np.concatenate([each.hits for each in verdicts], 1),
        *(weights[each.layer][each.name] for each in rig.program.weights),
        *(state[each] for each in rig.trainable),
    ]


def assert_devices_train_alike(rig, batches, **choices):
    tolerance = 1e-4 if choices.get("dtype") == np.float32 else 1e-9
    for ours, theirs in zip(*(trained_on(each, rig, batches, **choices) for each in ("cuda", "cpu")), strict=True):
        assert_close(ours, theirs, tolerance)
