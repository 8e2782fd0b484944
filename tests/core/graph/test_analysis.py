import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from layerloom.core import (
    Add,
    Concat,
    Conv2d,
    Dense,
    Graph,
    GraphError,
    Input,
    LayerloomError,
    MaxPool2d,
    Output,
    ReLU,
    Wire,
    analyse,
    chain,
    judge_connection,
)
from layerloom.core.data.schema import InputSchema, Schema, TargetSchema
from layerloom.core.graph.memory import require_memory
from layerloom.core.templates.networks import lenet5
from support.layer_cases import CASES


def told(graph, schema=None):
    return [
        (problem.layer and graph.node(problem.layer).name, problem.severity, problem.message)
        for problem in analyse(graph, schema).problems
    ]


def schema_of(shape, target=(3,), classes=("a", "b", "c")):
    return Schema((InputSchema("x", shape),), (TargetSchema("y", target, classes),))


def test_lenet5_has_its_known_shapes_and_size():
    graph = lenet5()
    analysis = analyse(graph)
    shapes = [analysis.facts[graph.node(name).id].shapes[0] for name in ("conv1", "pool1", "conv2", "pool2", "output")]
    assert shapes == [(6, 28, 28), (6, 14, 14), (16, 10, 10), (16, 5, 5), (10,)]
    assert analysis.parameters == 61_706
    assert analysis.facts[graph.node("conv2").id].multiply_adds == 240_000
    assert not analysis.problems


def test_frozen_weights_are_not_counted():
    assert analyse(chain(Input((3,)), Dense(5, trainable=False), Dense(2), Output())).parameters == 12


def test_a_mismatch_between_layers_states_both_shapes_once_and_sits_on_its_wire():
    graph = chain(Input((1, 8, 8)), Dense(7), Conv2d(), ReLU(), Output())
    ((layer, severity, message),) = told(graph)
    assert (layer, severity) == ("conv1", "error")
    assert message.startswith("“dense1” gives 7, but “conv1” needs channels×height×width, such as 1×28×28. Move it")
    assert analyse(graph).problems[0].wire == graph.wires_into("conv1")[0]
    assert analyse(graph).shape_on(graph.wires_into("relu1")[0]) is None


@pytest.mark.parametrize(("merge", "needs"), [(Add(), "needs 1×8×8, like"), (Concat(), "needs 4×8×8, to join")])
def test_a_merge_names_the_branch_that_differs(merge, needs):
    graph = chain(Input((1, 8, 8)), Conv2d(4)).add(merge, "input", "conv1", name="merge").add(Output("mse"), "merge")
    ((_, _, message),) = told(graph)
    assert f"“conv1” gives 4×6×6, but “merge” {needs}" in message
    assert "Change the" in message


def test_a_pool_that_does_not_fit_is_an_error():
    assert told(chain(Input((2, 3, 9)), MaxPool2d(4), Output("mse"))) == [
        (
            "pool1",
            "error",
            "“input” gives 2×3×9, but “pool1” needs at least 2×4×4 for its 4×4 window. "
            "Make the window 3×4 or smaller, add padding, or shrink less before it.",
        )
    ]


def test_a_pool_that_leaves_pixels_over_is_advice():
    graph = chain(Input((2, 7, 6)), MaxPool2d(2), Output("mse"))
    ((layer, severity, message),) = told(graph)
    assert (layer, severity) == ("pool1", "advice")
    assert message.startswith("The 2×2 window doesn't divide 2×7×6: only the first 6×6 pixels are used. To use them")
    assert analyse(graph).program().objectives[0].prediction.shape == (2, 3, 3)


def test_data_that_does_not_fit_the_input_states_both_shapes():
    assert told(chain(Input((1, 28, 28)), Dense(3), Output()), schema_of((3, 32, 32))) == [
        ("input", "error", "The data's samples are 3×32×32, but “input” expects 1×28×28. Set its shape to 3×32×32.")
    ]


@pytest.mark.parametrize(("shape", "fits"), [((24,), True), ((4, 6), True), ((1, 6, 4), False)])
def test_an_input_may_flatten_the_data_but_not_scramble_it(shape, fits):
    assert (not told(chain(Input(shape), Dense(3), Output()), schema_of((1, 4, 6)))) == fits


def test_targets_must_suit_the_output():
    graph = chain(Input((4,)), Dense(10), Output())
    assert told(graph, schema_of((4,)))[0][2] == (
        "The data has 3 classes, but “dense1” gives 10. Set the last dense layer to 3 units."
    )
    assert "Set the loss of “output” to mse" in told(graph, schema_of((4,), (10,), None))[0][2]
    assert told(graph, schema_of((4,), (1,), ("only",)))[0][2].startswith("Every sample has the same class")
    amounts = chain(Input((4,)), Dense(10), Output("mse"))
    assert told(amounts, schema_of((4,), (1,), None))[0][2].endswith("Set the last dense layer to 1 unit.")


def test_an_incomplete_graph_yields_problems():
    assert [(layer, severity) for layer, severity, _ in told(Graph())] == [(None, "error")] * 2
    graph = Graph().add(Input()).add(Add(), "input").add(Output(), "add1")
    assert told(graph) == [("add1", "error", "Nothing feeds input 2 of “add1”. Draw a wire to it from another layer.")]
    with pytest.raises(GraphError, match="Nothing feeds"):
        analyse(graph).program()


def test_layers_outside_the_network_are_advice_and_are_not_run():
    graph = chain(Input((4,)), Dense(3), Output()).add(Dense(9), "dense1").add(Input((2,)))
    assert told(graph) == [
        ("dense2", "advice", "“dense2” leads to no output, so training leaves it out."),
        ("input2", "advice", "“input2” is not connected to the network, so training leaves it out."),
    ]
    program = analyse(graph).program()
    assert [weight.shape for weight in program.weights] == [(3, 4), (3,)]
    assert len(program.inputs) == 1


def test_a_network_too_large_for_memory_is_refused_with_the_figure():
    with pytest.raises(LayerloomError, match=r"needs about 32,000 GB .* Use smaller layers"):
        require_memory(analyse(chain(Input((1_000_000,)), Dense(1_000_000), Output())), 1)


_LAYERS = [layer for layer, _ in CASES] + [Output(), Output("mse")]
_SHAPES = st.lists(st.integers(1, 9), min_size=1, max_size=4).map(tuple)


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.lists(_SHAPES, min_size=1, max_size=2), st.lists(st.sampled_from(_LAYERS), max_size=8), st.randoms())
def test_any_graph_is_analysed_without_an_exception(shapes, layers, random):
    graph = Graph()
    for layer in [*map(Input, shapes), *layers]:
        graph = graph.add(layer)
    for _ in range(40):
        wire = Wire(random.choice(graph.nodes).id, random.choice(graph.nodes).id, *random.choices([0, 0, 1], k=2))
        if judge_connection(graph, wire) is None:
            graph = Graph(graph.nodes, (*graph.wires, wire))
    analysis = analyse(graph, schema_of(shapes[0]))
    assert len(analysis.order) == len(graph.nodes)
    assert analysis.errors or all(node.id in analysis.facts for node in analysis.network)


def test_a_changed_setting_reaches_the_running_order_and_spares_the_old_graph():
    before = chain(Input((4,)), Dense(8), Output("mse"))
    after = before.replace_layer("dense1", Dense(3))
    assert (analyse(before).parameters, analyse(after).parameters) == (40, 15)
    assert after.wiring.order == after.nodes and after.node("dense1").layer == Dense(3)
