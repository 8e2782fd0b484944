from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint

from layerloom.widgets.palette import layer_mime_data
from support.drawings import overlaps


@pytest.fixture
def block(hand):
    """A residual block after relu1."""
    hand.click(hand.body("relu1"))
    hand.type("residual")
    hand.canvas.zoom_to_fit()
    return "residual1"


def test_a_block_is_one_box_that_is_selected_moved_and_deleted_whole(hand, document, block):
    assert len(hand.scene.sheet.rects) == 6 and document.analysis.problems == ()
    hand.click(hand.body("input"))
    before = document.project.positions
    hand.drag(hand.body(block), hand.body(block) + QPoint(0, 150))
    assert len(document.selection) == 7
    (drop,) = {document.project.positions[key][1] - before[key][1] for key in document.selection}
    assert drop > 100
    hand.canvas.delete_selection()
    assert ("relu1", "dense1", 0) in hand.wires() and document.project.blocks == ()


def test_a_double_click_opens_a_block_and_its_button_collapses_it(hand, document, block):
    before = document.project
    hand.double_click(hand.body(block))
    assert len(hand.scene.sheet.rects) == 12 and not overlaps(document.project)
    hand.click(hand.at(hand.scene.sheet.chevron(hand.box(block))))
    assert len(hand.scene.sheet.rects) == 6 and not overlaps(document.project)
    document.undo()
    document.undo()
    assert document.project == before


def test_a_wire_to_a_collapsed_block_feeds_both_of_its_branches(hand, block):
    hand.drag(hand.output("conv1"), hand.body(block))
    assert {("conv1", "residual1.conv1", 0), ("conv1", "residual1.add", 1)} < hand.wires()
    assert not any(source == "relu1" for source, *_ in hand.wires())


def test_a_block_dropped_on_a_wire_fits_its_shape(hand, document):
    hand.drop(layer_mime_data("block:separable"), hand.wire_into("relu1"))
    assert hand.layer("separable1.depthwise").channels == 4 and document.analysis.errors == ()


def test_a_collapsed_block_shows_its_problems_and_opens_to_reveal_them(hand, document, block):
    graph = document.project.graph.replace_layer("residual1.conv2", hand.layer("residual1.conv2").replace(channels=5))
    document.edit(replace(document.project, graph=graph), "change")
    (problem,) = document.analysis.errors
    assert hand.remark(block).text == problem.message
    hand.canvas.reveal_wire(problem.wire)
    assert hand.scene.marks.wires == {problem.wire} and hand.viewport.rect().contains(hand.body("residual1.add"))
    hand.canvas.reveal(hand.id("residual1.conv2"))
    assert hand.selected() == {"residual1.conv2"} and not document.project.blocks[0].collapsed


def test_enter_goes_into_a_block_and_what_is_typed_there_joins_it(hand, document, block):
    hand.press("Return")
    assert hand.selected() == {"residual1.conv1"}
    hand.type("dropout")
    assert hand.id("dropout1") in document.project.blocks[0].layers and not overlaps(document.project)
