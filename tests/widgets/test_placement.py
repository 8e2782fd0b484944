import itertools

import pytest

from layerloom.core.layers.activations import ReLU
from layerloom.core.layers.merges import Concat
from layerloom.core.project import Project
from layerloom.core.templates import from_template, template_names
from layerloom.widgets.canvas import edits
from layerloom.widgets.canvas.geometry import layer_box
from layerloom.widgets.canvas.placement import placed


def overlaps(project):
    boxes = [layer_box(node.layer).translated(*project.positions[node.id]) for node in project.graph.nodes]
    return any(one.intersects(other) for one, other in itertools.combinations(boxes, 2))


@pytest.mark.parametrize("name", template_names())
def test_templates_are_placed_without_overlap(name):
    assert not overlaps(placed(from_template(name)))


def test_a_chain_reads_like_text():
    project = placed(from_template("lenet5"))
    places = [project.positions[node.id][::-1] for node in project.graph.nodes]
    assert places == sorted(places)
    assert len({y for y, _ in places}) == 3


def test_branches_and_tall_layers_get_room_and_placed_layers_stay(document):
    graph = document.project.graph.add(Concat(12), "conv1").add(ReLU(), "conv1").add(ReLU(), "conv1")
    project = placed(Project(graph, document.project.positions))
    assert not overlaps(project)
    assert document.project.positions.items() <= project.positions.items()


def test_an_edit_moves_no_automatically_placed_layer():
    project = from_template("mlp")
    after = edits.delete(project, [project.graph.nodes[1].id])
    assert len(after.positions) == len(project.graph.nodes) - 1
    assert after.positions.items() <= placed(project).positions.items()
