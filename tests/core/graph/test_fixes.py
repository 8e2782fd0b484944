"""Every offered fix works, and each kind of fix is offered where a person would expect it."""

import random

import pytest

from layerloom import core as ll
from layerloom.core import Add, Conv2d, Dense, Graph, Input, Output, ReLU, analyse, chain
from layerloom.core.data.schema import InputSchema, Scaling, Schema, TargetSchema
from layerloom.core.graph.fixes import fixes_for
from layerloom.core.layers.missing import missing_kind
from support.broken_graphs import broken, sound_graphs
from support.layer_cases import CASES, case_graph

MSE = Output("mse")


def classes(shape, count=3):
    return Schema((InputSchema("x", shape),), (TargetSchema("y", (count,), tuple("abcdefghij"[:count])),))


def numbers(shape, target, scaling=Scaling(), beyond_unit=False):  # noqa: B008
    return Schema((InputSchema("x", shape),), (TargetSchema("y", target, None, scaling, beyond_unit=beyond_unit),))


def residual(*layers, merge=Add(), shape=(4, 8, 8)):  # noqa: B008
    graph = chain(Input(shape), *layers)
    return graph.add(merge, graph.nodes[-1].id, "input", name="merge").add(MSE, "merge")


def cut(graph, name, port=0):
    return graph.disconnect(graph.wires_into(name)[port])


class NeedsRow(ll.Layer):
    kind = title = "needs-row"

    def lower(self, program, x):
        if len(x.shape) > 1:
            raise ll.MismatchError("a row", "Flatten it.")
        return x


STANDARDISED = numbers((4,), (1,), Scaling((0.1,), (-3.0,)), beyond_unit=True)
MLP = chain(Input((4,)), Dense(8), ReLU(), Dense(3), Output())
TWO_ARRAYS = Schema((InputSchema("input", (4,)), InputSchema("age", (2, 2))), classes((4,)).targets)

EXPECTED = [
    ("Insert a flatten after “conv1”", chain(Input((1, 5, 5)), Conv2d(1, (3, 5)), Output()), classes((1, 5, 5))),
    ("Insert a flatten after “input”", chain(Input((1, 5, 5)), NeedsRow(), MSE), None),
    (
        "Add a dense layer of 3 units after “relu1”",
        chain(Input((1, 5, 5)), Conv2d(), ReLU(), Output()),
        classes((1, 5, 5)),
    ),
    ("Add a dense layer of 3 units after “relu1”", chain(Input((4,)), Dense(8), ReLU(), Output()), classes((4,))),
    ("Match the channels with a 1×1 convolution after “input”", residual(Conv2d(8, 3, padding=1)), None),
    ("Match the shape with a 1×1 convolution of stride 2 after “input”", residual(Conv2d(8, 3, 2, 1)), None),
    (
        "Pad “conv1” and “conv2” to keep the size, and match the shape with a 1×1 convolution of stride 2 "
        "after “input”",
        residual(Conv2d(4), ReLU(), Conv2d(8, 3, 2), shape=(4, 32, 32)),
        None,
    ),
    (
        "Match the shape with a 3×3 convolution of stride 2 after “input”",
        residual(ll.MaxPool2d(3, 2), shape=(4, 31, 31)),
        None,
    ),
    ("Pad “conv1” and “conv2” to keep the size", residual(Conv2d(4), ReLU(), Conv2d(4)), None),
    ("Match the 6 features with a dense layer after “input”", residual(Dense(6, last_axis=True), shape=(5, 4)), None),
    ("Pad “conv1” to keep the size", residual(Conv2d(2), merge=ll.Concat()), None),
    ("Flatten each branch", residual(Dense(2), merge=ll.Concat()), None),
    ("Upsample to 16×16 after “input”", residual(ll.ConvTranspose2d(4, 2, 2)), None),
    ("Pad “pool1” so that its window fits", chain(Input((2, 3, 3)), ll.MaxPool2d(5), MSE), None),
    ("Pad “conv1” so that its filter fits", chain(Input((2, 3, 3)), Conv2d(4, 5), MSE), None),
    (
        "Pad “conv1” so that its filter fits, and use 1 group",
        chain(Input((3, 3, 3)), Conv2d(4, 5, groups=2), MSE),
        None,
    ),
    ("Keep the last, partial window", chain(Input((2, 7, 7)), ll.MaxPool2d(2), MSE), None),
    ("Pad “pool1” to use every pixel", chain(Input((2, 7, 7)), ll.AvgPool2d(2), MSE), None),
    ("Lower the padding to 1", chain(Input((2, 8)), ll.MaxPool1d(2, padding=2), MSE), None),
    ("Lower the output padding to 0", chain(Input((2, 8)), ll.ConvTranspose1d(output_padding=1), MSE), None),
    ("Use 3 groups", chain(Input((6, 8, 8)), Conv2d(12, groups=4), MSE), None),
    ("Set “conv1” to 6 channels", chain(Input((6, 8, 8)), Conv2d(8, groups="depthwise"), MSE), None),
    ("Connect every channel to every filter", chain(Input((3, 8, 8)), Conv2d(2, table=("10", "01")), MSE), None),
    ("Use 3 heads", chain(Input((5, 6)), ll.SelfAttention(4), MSE), None),
    ("Use the 1-D form of “conv1”", chain(Input((3, 20)), Conv2d(4, (1, 5)), MSE), None),
    ("Use the 2-D form of “pool1”", chain(Input((3, 8, 8)), ll.MaxPool1d(), MSE), None),
    ("Remove “flatten1”", chain(Input((1, 8, 8)), ll.Flatten(), Conv2d(), MSE), None),
    ("Reshape to 1×8×8 first", chain(Input((64,)), Conv2d(), MSE), None),
    ("Reshape to 4×4×4", chain(Input((64,)), ll.Reshape((2, 4, 4)), MSE), None),
    ("Read each row of the picture as a step", chain(Input((1, 8, 8)), ll.LSTM(), MSE), None),
    ("Read each pixel as a step, and its channels as features", chain(Input((4, 3, 3)), ll.GRU(), MSE), None),
    ("Swap the last two axes", chain(Input((4, 3, 2)), ll.Permute(), MSE), None),
    ("Work along axis 0", chain(Input((4,)), ll.Softmax(2), MSE), None),
    ("Set “dense2” to 5 units", MLP, classes((4,), 5)),
    ("Set “input” to the data's 2×9", MLP, classes((2, 9))),
    ("Use the mse loss", MLP, numbers((4,), (3,))),
    ("Use the cross-entropy loss", MLP.replace_layer("output", MSE), classes((4,))),
    (
        "Weigh the classes by how rare they are",
        MLP.replace_layer("output", Output(class_weights=(1, 2))),
        classes((4,)),
    ),
    ("Add an Input before “dense1”", MLP.remove("input"), classes((4,))),
    ("Add an Input for “age”, joined before “dense2”", MLP, TWO_ARRAYS),
    ("Add an Output after “dense2”", MLP.remove("output"), classes((4,))),
    ("Add a dense layer of 3 units, then an Output", MLP.remove("output", "dense2"), classes((4,))),
    ("Wire “relu1” to “dense2”", cut(MLP, "dense2"), None),
    ("Wire “input” to “merge”", cut(residual(Conv2d(4, 1), ReLU(), Conv2d(4, 1)), "merge", 1), None),
    ("Wire “input” to “conv1”", cut(residual(Conv2d(4, 1)), "conv1"), None),
    (
        "Insert a flatten, and use the cross-entropy loss",
        chain(Input((1, 5, 5)), Conv2d(3, 5), MSE),
        classes((1, 5, 5)),
    ),
    ("Give “merge” just 2 inputs", residual(ReLU(), merge=Add(3)), None),
    ("Take the places from “pool1”", chain(Input((2, 8, 8)), ll.MaxPool2d(), ll.MaxUnpool(), MSE), None),
    ("Feed “dense2” from “dropout1” instead", MLP.add(ll.Dropout(), "relu1"), None),
    ("Remove “sigmoid1” and the layers that lead only to it", MLP.add(Input((2,))).add(ll.Sigmoid(), "input2"), None),
    ("Remove “tanh1”", MLP.add(ll.Tanh()), None),
    ("Insert a ReLU after “dense1”", chain(Input((4,)), Dense(8), Dense(3), Output()), None),
    ("Insert a ReLU after “norm1”", chain(Input((2, 8, 8)), Conv2d(), ll.BatchNorm(), Conv2d(), MSE), None),
    ("Remove “softmax1”", chain(Input((4,)), Dense(3), ll.Softmax(), Output()), None),
    ("Remove “relu1”", chain(Input((4,)), Dense(1), ReLU(), MSE), STANDARDISED),
    ("Remove “sigmoid1”", chain(Input((4,)), Dense(1), ll.Sigmoid(), MSE), numbers((4,), (1,), beyond_unit=True)),
    ("Move “dropout1” before “dense1”", chain(Input((4,)), Dense(3), ll.Dropout(), Output()), None),
    (
        "Remove “gone1”",
        chain(Input((4,)), missing_kind("gone")(inputs=(ll.Port("a"),), outputs=(ll.Port("b"),)), MSE),
        None,
    ),
]


@pytest.mark.parametrize(("title", "graph", "schema"), EXPECTED, ids=[title for title, _, _ in EXPECTED])
def test_the_first_fix_is_the_expected_one_and_leaves_nothing_wrong(title, graph, schema):
    analysis = analyse(graph, schema)
    fix = fixes_for(analysis, analysis.problems[0])[0]
    assert fix.title == title
    assert analyse(fix.graph, schema).problems == ()


@pytest.mark.parametrize("seed", range(6))
def test_every_offered_fix_removes_its_problem(seed):
    chance, tried, kinds = random.Random(seed), 0, set()
    for graph, schema in sound_graphs(seed):
        for _ in range(6):
            analysis = analyse(*broken(graph, schema, chance))
            for problem in chance.sample(analysis.problems, min(4, len(analysis.problems))):
                for fix in fixes_for(analysis, problem):
                    after = analyse(fix.graph, analysis.schema)
                    assert problem.message not in [each.message for each in after.problems_of(problem.layer)], fix.title
                    if problem.layer:
                        assert problem.cause not in [each.cause for each in after.problems_of(problem.layer)], fix.title
                    if problem.cause == "mismatch" and problem.layer in fix.graph:
                        assert problem.layer in after.facts, fix.title
                    assert problem.is_error or len(after.errors) <= len(analysis.errors), fix.title
                    tried, kinds = tried + 1, kinds | {fix.kind}
    assert tried > 100
    assert len(kinds) > 10


@pytest.mark.parametrize("seed", range(3))
def test_taking_the_first_fix_again_and_again_leads_to_a_network_that_trains(seed):
    chance = random.Random(seed)
    for graph, schema in sound_graphs(seed):
        for _ in range(4):
            analysis, taken = analyse(*broken(graph, schema, chance)), []
            while analysis.errors:
                fixes = next(filter(None, (fixes_for(analysis, error) for error in analysis.errors)), None)
                assert fixes, (taken, analysis.errors)
                taken.append(fixes[0].title)
                assert len(taken) < 40, taken
                analysis = analyse(fixes[0].graph, analysis.schema, analysis)


@pytest.mark.parametrize("shape", [(7,), (6, 7), (6, 2, 7), (2, 3, 4, 5)], ids=str)
def test_every_mismatch_of_every_layer_has_a_fix(shape):
    for layer, _ in CASES:
        analysis = analyse(
            case_graph(layer, [shape] * sum(port.type == "float" for port in layer.input_ports), stems=False)
        )
        for error in analysis.errors:
            assert fixes_for(analysis, error), error.message


def test_an_empty_graph_is_offered_its_ends():
    analysis = analyse(Graph())
    assert [fixes_for(analysis, each)[0].title for each in analysis.errors] == ["Add an Input", "Add an Output"]
