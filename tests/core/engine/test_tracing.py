import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core.engine.feed import Feed
from layerloom.core.program.operations.base import TwinRun
from layerloom.core.program.twin import run_twins
from support.layer_cases import CASES, case_graph
from support.rig import Rig, assert_close


def twin_trace(rig, seeds=None):
    """Every value and gradient in the test phase, by the NumPy twins."""
    run = TwinRun({each: rig.weights[each.layer][each.name].copy() for each in rig.program.weights}, False, 0, 0)
    done, gradients = run_twins(rig.program, run, rig.inputs), dict(seeds or {})
    for objective in () if seeds else rig.program.objectives:
        target = rig.targets[objective.layer]
        target = (target.array, None) if target.array.ndim == 1 else target.array
        gradient = objective.twin(done.values[objective.scores], target)[1]
        gradients[objective.scores] = gradients.get(objective.scores, 0) + gradient
    for operation, pullback in reversed(done.pullbacks):
        if operation.y in gradients:
            for value, share in zip(operation.inputs, pullback(gradients[operation.y]), strict=True):
                if share is not None:
                    gradients[value] = gradients.get(value, 0) + share
    return done.values, gradients, run.gradients


@pytest.mark.parametrize("case", {type(case[0]): case for case in CASES}.values(), ids=lambda case: case[0].kind)
def test_every_kind_of_layer_hands_its_gradient_back_to_the_input(case):
    rig = Rig(case_graph(*case), samples=3)
    inputs = list(rig.program.inputs.values())
    with rig.open(np.float64) as engine:
        trace = engine.trace(rig.feed, rig.rows, inputs)
    _, gradients, weight_gradients = twin_trace(rig)
    for value in inputs:
        assert_close(trace.gradients[value], gradients.get(value, np.zeros((3, *value.shape))), 1e-10)
    for weight, gradient in trace.weight_gradients.items():
        assert_close(gradient, weight_gradients.get(weight, np.zeros(weight.shape)), 1e-10)


@pytest.mark.parametrize("seeded", [False, True])
def test_each_layers_gradient_is_caught_before_it_is_overwritten(seeded):
    frozen = ll.Conv2d(5, padding=1, trainable=False)
    layers = frozen, ll.BatchNorm(), ll.ReLU(), ll.MaxPool2d(), ll.Dropout(), ll.Dense(7), ll.Tanh(), ll.Dense(3)
    rig = Rig(ll.chain(ll.Input((2, 6, 6)), *layers, ll.Output()), samples=20)
    wanted = [rig.analysis.facts[node.id].values[0] for node in rig.analysis.network[:-1]]
    seeds = {wanted[-1]: np.eye(3)[rig.rows % 3]} if seeded else None
    values, gradients, _ = twin_trace(rig, seeds)
    with rig.open() as engine:
        before = engine.weights()
        for _ in range(2):
            trace = engine.trace(Feed(rig.feed.inputs) if seeded else rig.feed, rig.rows, wanted, seeds)
            for value in wanted:
                assert_close(trace.values[value], values[value], 1e-4)
                assert_close(trace.gradients[value], gradients[value], 1e-4)
        np.testing.assert_equal(engine.weights(), before)


@pytest.mark.parametrize("order", [1, -1])
def test_a_trace_is_right_whatever_the_engine_has_done_before(order):
    """A convolution whose output is wanted isn't fused with its pool, and so reads its weight in another way."""
    layers = ll.Conv2d(7, 1), ll.Conv2d(6, 5), ll.MaxPool2d(3), ll.Dense(3)
    rig = Rig(ll.chain(ll.Input((2, 11, 10)), *layers, ll.Output()))
    x, _, convolved = (rig.analysis.facts[node.id].values[0] for node in rig.analysis.network[:3])

    def assert_traces():
        rig.weights = engine.weights()
        for wanted in ([x], [x, convolved])[::order]:
            assert_close(engine.trace(rig.feed, rig.rows, wanted).gradients[x], twin_trace(rig)[1][x], 1e-10)

    with rig.open(np.float64) as engine:
        learner = rig.learner(engine)
        assert "winners_to_image" in {each.kernel.name for each in learner.plan.listing(len(rig.rows))}
        for step in range(2):
            if order == 1:
                learner.train(rig.rows[None], step, np.full(1, 0.01))
            else:
                learner.apply(learner.gradients(rig.rows)[1], step, 0.01)
            assert_traces()
