import random

import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core import Conv2d, Dense, Input, Output, analyse, chain
from layerloom.core.data.schema import InputSchema, Scaling, Schema, TargetSchema
from layerloom.core.graph.fixes import fixes_for
from layerloom.core.program.boxes.geometry import Grid
from layerloom.core.program.operations.base import Operation
from layerloom.core.program.values import Value, Weight
from layerloom.core.templates import from_template, template_names
from support.broken_graphs import broken, sound_graphs

MSE, BINARY = Output("mse"), Output("binary-cross-entropy")
CLASSES = TargetSchema("y", (3,), ("a", "b", "c"))
SHARES = TargetSchema("y", (3,))
BEYOND = TargetSchema("y", (3,), beyond_unit=True)
STANDARDISED = TargetSchema("y", (3,), None, Scaling((0.5,), (-2.0,)), beyond_unit=True)


def causes(graph, schema=None):
    analysis = analyse(graph, schema)
    assert analysis.errors == ()
    return [problem.cause for problem in analysis.problems]


@pytest.mark.parametrize(
    ("layers", "advised"),
    [
        ([Dense(64), Dense(10)], True),
        ([Dense(64), ll.Dropout(), Dense(10)], True),
        ([Conv2d(8), ll.BatchNorm(), Conv2d(8)], True),
        ([Conv2d(8), ll.Flatten(), Dense(10)], True),
        ([Dense(64), ll.ReLU(), Dense(10)], False),
        ([Conv2d(8), ll.MaxPool2d(), Conv2d(8)], False),
        ([Conv2d(8, groups="depthwise"), Conv2d(16, 1)], False),
        ([Conv2d(8, (1, 5)), Conv2d(8, (5, 1))], False),
        ([Conv2d(2, 1), ll.BatchNorm(), Conv2d(16, 1)], False),
        ([Dense(4), Dense(64)], False),
        ([Dense(64, trainable=False), Dense(10)], False),
    ],
)
def test_linear_layers_with_nothing_between_are_advised_on_unless_that_is_a_design(layers, advised):
    assert causes(chain(Input((8, 8, 8)), *layers, MSE)) == ["linear-pair"] * advised


def test_a_projection_before_a_sum_is_a_design():
    graph = chain(Input((8, 8, 8)), Conv2d(16, padding=1), Conv2d(8, 1), ll.BatchNorm())
    assert causes(graph.add(ll.Add(), "norm1", "input").add(MSE, "add1")) == []


@pytest.mark.parametrize(
    ("ending", "target", "expected"),
    [
        ([ll.Softmax(), Output()], CLASSES, ["last-activation"]),
        ([ll.ReLU(), Output()], CLASSES, ["last-activation"]),
        ([ll.ReLU(), BINARY], SHARES, ["last-activation"]),
        ([ll.Sigmoid(), BINARY], SHARES, []),
        ([MSE], CLASSES, ["distance-on-classes"]),
        ([ll.Tanh(), MSE], CLASSES, []),
        ([ll.Sigmoid(), MSE], SHARES, []),
        ([ll.Sigmoid(), MSE], BEYOND, ["last-activation"]),
        ([ll.ReLU(), MSE], BEYOND, []),
        ([ll.ReLU(), MSE], STANDARDISED, ["last-activation"]),
        ([ll.Tanh(), MSE], STANDARDISED, ["last-activation"]),
        ([ll.LeakyReLU(), MSE], STANDARDISED, []),
        ([ll.Sigmoid(), ll.Scale(10, -5), MSE], STANDARDISED, []),
        ([ll.Dropout(), Output()], CLASSES, ["last-dropout"]),
        ([ll.Dropout(0), Output()], CLASSES, []),
    ],
)
def test_an_ending_must_suit_the_loss_and_the_target(ending, target, expected):
    assert causes(chain(Input((4,)), Dense(3), *ending), Schema((InputSchema("x", (4,)),), (target,))) == expected


def test_a_softmax_is_called_harmless_only_where_the_loss_looks_through_it():
    plain = analyse(chain(Input((3,)), ll.Softmax(), Output()))
    column = analyse(chain(Input((3, 1)), ll.Softmax(), ll.Flatten(), Output()))
    hidden = analyse(chain(Input((3, 2)), ll.Softmax(), ll.Flatten(), Output()))
    assert [problem.message for problem in column.problems] == [problem.message for problem in plain.problems]
    assert "no harm" in plain.problems[0].message and "there are two" in hidden.problems[0].message


def test_a_cut_wire_brings_one_error_and_one_piece_of_advice():
    graph = chain(Input((4,)), Dense(8), ll.ReLU(), Dense(3), Output())
    assert [problem.message for problem in analyse(graph.disconnect(graph.wires[2])).problems] == [
        "Nothing feeds “dense2”. Draw a wire to it from another layer.",
        "“relu1” is not connected to the network, so training leaves it out, with the rest of its branch.",
    ]


def test_no_template_gets_false_advice():
    projects = {name: from_template(name) for name in template_names()}
    advised = {name: found for name, each in projects.items() if (found := causes(each.graph, each.schema))}
    # Its published design does end in two dense layers with nothing between.
    assert advised == {"cifar10-classic": ["linear-pair"]}


def described(analysis):
    """All that an analysis holds, with each value numbered as it is first met."""
    numbers = {}

    def plain(item):
        if isinstance(item, Value):
            return numbers.setdefault(item, len(numbers)), item.shape, item.type, item.origin
        if isinstance(item, Weight):
            return item.layer, item.name, item.shape, item.initialiser, item.trainable
        if isinstance(item, Grid | Operation):
            return plain(tuple(vars(item).values()))
        if isinstance(item, np.ndarray):
            return item.tolist()
        return [plain(each) for each in item] if isinstance(item, tuple) else item

    lowered = analysis.lowered
    records = [*lowered.operations, *lowered.objectives, *analysis.facts.values()]
    parts = [(type(each), plain(tuple(vars(each).values()))) for each in records]
    return analysis.problems, parts, {key: plain(value) for key, value in lowered.inputs.items()}


@pytest.mark.parametrize("seed", range(3))
def test_an_analysis_built_on_the_last_equals_a_fresh_one(seed):
    chance = random.Random(seed)
    for graph, schema in sound_graphs(seed):
        last = analyse(graph, schema)
        for _ in range(6):
            last = analyse(*broken(graph, schema, chance), last)
            assert described(last) == described(analyse(last.graph, last.schema))
            for fix in fixes_for(last, last.problems[0]) if last.problems else ():
                assert described(analyse(fix.graph, last.schema, last)) == described(analyse(fix.graph, last.schema))


def test_an_edit_lowers_only_the_layers_that_it_touches():
    graph = chain(Input((4,)), *[Dense(4), ll.ReLU()] * 20, MSE)
    before = analyse(graph)
    after = analyse(graph.replace_layer("dense1", Dense(9)), None, before)
    fresh = [node.name for node in after.order if after.facts[node.id] is not before.facts[node.id]]
    assert fresh == ["dense1", "relu1", "dense2", "output"]
