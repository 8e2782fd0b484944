import pytest

from layerloom.core import (
    Add,
    Concat,
    Dense,
    Graph,
    GraphError,
    Input,
    Output,
    ReLU,
    Wire,
    chain,
    graph_traverse,
    judge_connection,
)
from layerloom.core.graph.traverse import execution_order


@pytest.fixture
def graph():
    return chain(Input((4,)), Dense(4), ReLU(), Output("mse")).add(Add())


def names(nodes):
    return [node.name for node in nodes]


def diamonds(count):
    graph = Graph().add(Input((2,)))
    for _ in range(count):
        top = graph.nodes[-1].id
        graph = graph.add(ReLU(), top).add(ReLU(), top)
        graph = graph.add(Add(), graph.nodes[-2].id, graph.nodes[-1].id)
    return graph


@pytest.mark.parametrize(
    ("ends", "refusal"),
    [
        (("relu1", "dense1"), "That would make a loop: “dense1” already leads to “relu1”."),
        (("add1", "add1"), "“add1” can't feed itself."),
        (("output", "add1"), "“output” has no output."),
        (("add1", "input"), "“input” has no input."),
        (("dense1", "add1", 0, 2), "“add1” has no input port 2."),
        (("dense1", "add1", -1, 0), "“dense1” has no output port -1."),
        (("input", "relu1"), "That input of “relu1” is already fed by “dense1”."),
    ],
)
def test_the_judge_the_api_and_the_constructor_refuse_alike(graph, ends, refusal):
    wire = Wire(graph.node(ends[0]).id, graph.node(ends[1]).id, *ends[2:])
    verdict = judge_connection(graph, wire)
    assert verdict.startswith(refusal)
    for attempt in (lambda: graph.connect(*ends), lambda: Graph(graph.nodes, (*graph.wires, wire))):
        with pytest.raises(GraphError) as refused:
            attempt()
        assert str(refused.value) == verdict


def test_an_output_may_feed_many_inputs_and_edits_leave_the_old_graph_alone(graph):
    wired = graph.connect("dense1", "add1").connect("dense1", "add1", target_port=1)
    assert len(wired.wires_out_of("dense1")) == 3
    assert len(graph.wires_out_of("dense1")) == 1
    assert wired.disconnect(*wired.wires_into("add1")) == graph


def test_removing_a_layer_takes_its_wires(graph):
    assert [graph.node(wire.source).name for wire in graph.remove("dense1").wires] == ["relu1"]


def test_fewer_ports_drop_only_the_wires_that_lost_theirs():
    graph = Graph().add(Input((2,))).add(Concat(3), "input", "input", "input")
    assert [wire.target_port for wire in graph.replace_layer("concat1", Concat(2)).wires] == [0, 1]


def test_names_are_unique_and_ids_outlast_them(graph):
    assert names(graph.add(Dense()).add(Input()).nodes[-2:]) == ["dense2", "input2"]
    assert graph.rename("dense1", "hidden").node("hidden").id == graph.node("dense1").id
    with pytest.raises(GraphError, match="already a layer named “relu1”"):
        graph.rename("dense1", "relu1")
    with pytest.raises(GraphError, match="1 to 200 characters"):
        graph.rename("dense1", " ")
    with pytest.raises(GraphError, match="no layer “nowhere”"):
        graph.remove("nowhere")


def test_traverse_is_breadth_first_in_both_directions():
    graph = diamonds(2).add(Dense(), name="apart")
    events = []
    met = graph_traverse(
        graph,
        "add1",
        lambda node: events.append(node.name),
        lambda wire: events.append(f"→{graph.node(wire.target).name}"),
    )
    assert names(met) == ["add1", "relu1", "relu2", "relu3", "relu4", "input", "add2"]
    assert events[:6] == ["add1", "→relu3", "→relu4", "relu1", "→add1", "relu2"]


def test_traverse_meets_each_layer_and_wire_once_in_a_row_of_diamonds():
    graph, layers, wires = diamonds(40), [], []
    graph_traverse(graph, "input", layers.append, wires.append)
    assert sorted(names(layers)) == sorted(names(graph.nodes))
    assert len(wires) == len(set(wires)) == len(graph.wires)


def test_the_order_follows_the_wires_then_age_and_not_the_order_of_wiring():
    graph = Graph().add(Add()).add(ReLU(), name="old").add(ReLU(), name="young").add(Input())
    graph = (
        graph.connect("young", "add1").connect("input", "young").connect("old", "add1", 0, 1).connect("input", "old")
    )
    assert names(execution_order(graph)) == ["input", "old", "young", "add1"]
    assert execution_order(Graph(graph.nodes, graph.wires[::-1])) == execution_order(graph)
