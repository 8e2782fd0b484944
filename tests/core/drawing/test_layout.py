import contextlib
import itertools
import random
from dataclasses import replace

import pytest

from layerloom.core.drawing import edits
from layerloom.core.drawing.blocks import repeat, set_collapsed
from layerloom.core.drawing.grouping import MOST_BOXES
from layerloom.core.drawing.outline import Outline
from layerloom.core.drawing.placement import placed, rearranged, with_room
from layerloom.core.drawing.sizes import COLUMN_PITCH
from layerloom.core.errors import GraphError
from layerloom.core.graph.traverse import execution_order
from layerloom.core.layers.activations import ReLU, Tanh
from layerloom.core.layers.merges import Concat
from layerloom.core.project import Project
from layerloom.core.templates import from_template, template_names
from support.drawings import overlaps, typed


def at(project, name):
    return project.positions[project.graph.node(name).id]


@pytest.mark.parametrize("name", template_names())
def test_templates_open_with_few_boxes_and_no_overlap_and_their_blocks_open_without_any(name):
    project = placed(from_template(name))
    assert len(Outline(project.graph, project.blocks).members) <= MOST_BOXES
    assert rearranged(project) == project
    opened = set_collapsed(project, project.blocks, collapsed=False)
    assert overlaps(project) == overlaps(opened) == overlaps(rearranged(replace(project, blocks=()))) == []
    assert set_collapsed(opened, opened.blocks, collapsed=True) == project


def test_blocks_follow_from_names_or_else_from_wiring():
    assert [block.name for block in placed(from_template("resnet8")).blocks] == ["layer1.0", "layer2.0", "layer3.0"]
    project = placed(from_template("transformer"))
    assert [project.graph.node(key).layer.kind for key in project.blocks[0].layers] == [
        "layer-norm",
        "self-attention",
        "add",
    ]
    assert placed(from_template("lenet5")).blocks == ()


def test_a_chain_reads_like_text():
    project = placed(from_template("lenet5"))
    places = [project.positions[node.id][::-1] for node in project.graph.nodes]
    assert places == sorted(places)
    assert len({y for y, _ in places}) > 1


def test_the_longest_path_is_straight_and_a_branch_lies_under_it():
    project = rearranged(typed("input, relu, tanh, sigmoid from input, add tanh1"))
    assert {at(project, name)[1] for name in ("input", "relu1", "tanh1", "add1")} == {0}
    assert at(project, "sigmoid1")[0] == COLUMN_PITCH and at(project, "sigmoid1")[1] > 0


def test_branches_and_tall_layers_get_room_and_placed_layers_stay():
    before = typed("input, conv, relu")
    graph = before.graph.add(Concat(12), "conv1").add(ReLU(), "conv1").add(ReLU(), "conv1")
    project = placed(Project(graph, before.positions))
    assert not overlaps(project)
    assert before.positions.items() <= project.positions.items()


def test_an_edit_moves_no_automatically_placed_layer():
    project = from_template("mlp")
    after = edits.delete(project, [project.graph.nodes[1].id])
    assert len(after.positions) == len(project.graph.nodes) - 1
    assert after.positions.items() <= placed(project).positions.items()


@pytest.mark.parametrize("opened", [False, True])
def test_a_layer_that_a_fix_puts_into_any_wire_gets_room_and_joins_the_block_around_it(opened):
    before = placed(from_template("resnet8"))
    before = set_collapsed(before, before.blocks, collapsed=not opened)
    blocks = Outline(before.graph, before.blocks).block_of
    for wire in before.graph.wires:
        graph = (
            before.graph.disconnect(wire).add(Tanh(), wire.source).connect("tanh1", wire.target, 0, wire.target_port)
        )
        after = with_room(replace(before, graph=graph))
        assert overlaps(after) == []
        if wire.source in blocks and blocks[wire.source] is blocks.get(wire.target):
            assert Outline(graph, after.blocks).block_of[graph.node("tanh1").id].name == blocks[wire.source].name


def test_an_insertion_pushes_its_row_along_and_nothing_else():
    before = placed(from_template("lenet5"))
    after = typed("dropout", before, after="conv1")
    assert at(after, "dropout1") == at(before, "relu1")
    assert at(after, "relu1") == (at(before, "relu1")[0] + COLUMN_PITCH, 0)
    assert [at(after, name) for name in ("conv1", "pool2")] == [at(before, name) for name in ("conv1", "pool2")]


def rows_of(project):
    """The layers' names as they are read, row by row."""
    ordered = sorted(project.graph.nodes, key=lambda node: project.positions[node.id][::-1])
    rows = itertools.groupby(ordered, lambda node: project.positions[node.id][1])
    return [[node.name for node in row] for _, row in rows]


@pytest.mark.parametrize("after", ["input", "relu1", "relu2", "dense3"])
def test_a_long_chain_that_is_typed_into_a_row_wraps_and_still_reads_like_text(after):
    project = typed(", ".join(["dense 8, sigmoid"] * 6), placed(from_template("spirals")), after)
    rows = rows_of(project)
    assert [name for row in rows for name in row] == [node.name for node in execution_order(project.graph)]
    assert max(map(len, rows)) <= 6 and len(rows) <= 5 and not overlaps(project)


def test_a_row_that_the_user_made_long_stays_one_row():
    project = from_template("lenet5")
    positions = {node.id: (at * COLUMN_PITCH, 0) for at, node in enumerate(project.graph.nodes)}
    assert len(rows_of(typed("dropout, tanh", replace(project, positions=positions), "conv1"))) == 1


@pytest.mark.parametrize("seed", range(6))
def test_whatever_is_typed_opened_or_repeated_covers_nothing(seed):
    chance, project = random.Random(seed), typed("input 4x8x8, relu, tanh, output")
    for _ in range(20):
        block = chance.choice([*project.blocks, None, None, None])
        if block is None:
            names = [node.name for node in project.graph.nodes if node.outputs]
            text = chance.choice(["relu", "concat 4", "residual 8", f"tanh from {chance.choice(names)}"])
            project = typed(text, project, after=chance.choice(names))
        elif chance.random() < 0.7:
            project = set_collapsed(project, [block], collapsed=not block.collapsed)
        else:
            with contextlib.suppress(GraphError):
                project = repeat(project, block, chance.randint(1, 2))
        assert overlaps(project) == []
