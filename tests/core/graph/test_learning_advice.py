import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core import Conv2d, Dense, Input, Output, ReLU, Sigmoid, analyse, chain
from layerloom.core.graph.fixes import fixes_for

MSE = Output("mse")
ZERO = {"weight_init": "constant"}
STAGE = [Dense(4), Sigmoid()]


@pytest.mark.parametrize(
    ("layers", "cause"),
    [
        ([Dense(4, **ZERO), ReLU(), Dense(2)], "equal-weights"),
        ([Dense(4, weight_scale=0.5, **ZERO), ll.Tanh(), Dense(2)], "equal-weights"),
        ([Conv2d(4, weight_scale=0.0), ReLU(), ll.MaxPool2d(), Dense(2)], "equal-weights"),
        ([Dense(4), ReLU(), Dense(2, **ZERO)], None),
        ([Dense(1, **ZERO), ll.Tanh(), Dense(2)], None),
        ([Dense(4, trainable=False, **ZERO), ReLU(), Dense(2)], None),
        ([*STAGE * 4, Dense(2)], "sigmoid-stack"),
        ([*STAGE * 9], "sigmoid-stack"),
        ([*STAGE * 3, Dense(2)], None),
        ([*STAGE * 4], None),
        ([*[Dense(4), ll.BatchNorm(), Sigmoid()] * 5, Dense(2)], None),
    ],
)
def test_advice_comes_once_and_its_fix_ends_it(layers, cause):
    analysis = analyse(chain(Input((1, 8, 8)), *layers, MSE))
    assert [(problem.cause, problem.is_error) for problem in analysis.problems] == [(cause, False)] * bool(cause)
    for problem in analysis.problems:
        assert analyse(fixes_for(analysis, problem)[0].graph).problems == ()


def test_a_residual_branch_may_end_at_zero():
    graph = chain(Input((4,)), Dense(4), ReLU(), Dense(4, **ZERO))
    assert analyse(graph.add(ll.Add(), "dense2", "input").add(Dense(2), "add1").add(MSE, "dense3")).problems == ()


def test_the_fix_keeps_the_last_sigmoid_and_a_name_that_the_user_gave():
    analysis = analyse(chain(Input((4,)), *STAGE * 5, MSE).rename("sigmoid2", "squash"))
    (fix,) = fixes_for(analysis, *analysis.problems)
    bends = [(node.name, node.layer.kind) for node in fix.graph.nodes if node.layer.family == "Activation"]
    assert bends == [*((name, "relu") for name in ("relu1", "squash", "relu2", "relu3")), ("sigmoid5", "sigmoid")]


def test_equal_units_do_stay_copies_when_nothing_tells_them_apart():
    equal = {"weight_scale": 0.5, **ZERO}
    graph = chain(Input((2,)), Dense(4, **equal), ll.Tanh(), Dense(2, **equal), Output())
    model = ll.train(ll.Project(graph), ll.load_data("sample:moons"), epochs=2, threads=1)
    weight = model.weights[graph.node("dense1").id]["weight"]
    assert np.allclose(weight, weight[0]) and not np.allclose(weight, 0.5)
