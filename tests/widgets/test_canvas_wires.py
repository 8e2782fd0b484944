from dataclasses import dataclass, replace

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from layerloom.core.layers.activations import ReLU
from layerloom.core.layers.base import Port
from layerloom.widgets.canvas import edits
from layerloom.widgets.canvas.draw_wire import WRONG_SIDE

BELOW = QPointF(440, 200)


def test_wires_show_their_shapes(hand):
    labels = [hand.wire_item(name).label for name in ("conv1", "relu1", "dense1", "output")]
    assert labels == ["1×8×8", "4×6×6", "4×6×6", "3"]


@pytest.mark.parametrize("backwards", [False, True])
def test_a_wire_is_drawn_from_either_end_as_one_undo_step(hand, document, backwards):
    hand.canvas.add_layer("tanh", BELOW)
    before, ends = document.project, [hand.output("conv1"), hand.input("tanh1")]
    hand.drag(*(reversed(ends) if backwards else ends))
    assert {("conv1", "tanh1", 0), ("conv1", "relu1", 0)} <= hand.wires()
    document.undo()
    assert document.project == before
    assert set(hand.scene.wires) == set(before.graph.wires)


def test_a_wire_dropped_on_a_fed_input_replaces_its_wire(hand, document):
    before = hand.wires()
    hand.drag(hand.output("conv1"), hand.input("dense1"))
    assert hand.wires() == before - {("relu1", "dense1", 0)} | {("conv1", "dense1", 0)}
    document.undo()
    assert hand.wires() == before


def test_a_wire_dropped_on_a_box_takes_a_free_input(hand):
    hand.canvas.add_layer("add", BELOW)
    hand.drag(hand.output("conv1"), hand.input("add1", 1))
    hand.drag(hand.output("relu1"), hand.body("add1") + QPoint(0, 15))
    assert {("conv1", "add1", 1), ("relu1", "add1", 0)} <= hand.wires()


def test_a_loop_is_refused_in_words_while_it_is_drawn(hand, document):
    hand.hold(hand.output("dense1"), hand.input("conv1"))
    assert hand.scene.refusal.isVisible()
    assert "would make a loop" in hand.scene.refusal.text
    hand.release(hand.input("conv1"))
    assert document.undo_label is None
    hand.click(QPoint(5, 5))
    assert not hand.scene.refusal.isVisible()


def test_other_refusals(hand, document):
    hand.drag(hand.output("conv1"), hand.output("relu1"))
    assert hand.scene.refusal.text == WRONG_SIDE
    hand.drag(hand.output("conv1"), hand.body("input"))
    assert hand.scene.refusal.text == "“input” has no input."
    hand.drag(hand.output("conv1"), hand.input("conv1"))
    assert hand.scene.refusal.text == "“conv1” can't feed itself."
    assert document.undo_label is None


def test_ports_have_types(hand, document):
    @dataclass(frozen=True)
    class TwoWays(ReLU):
        @property
        def output_ports(self):
            return (Port("out"), Port("places", "index"))

    document.edit(edits.add_layer(document.project, TwoWays(), (380, 170)), "add")
    hand.drag(hand.output("relu2", 1), hand.input("dense1"))
    assert "gives index values" in hand.scene.refusal.text
    hand.drag(hand.output("relu2", 0), hand.input("dense1"))
    assert ("relu2", "dense1", 0) in hand.wires()


def test_a_wire_that_changes_nothing_is_no_edit(hand, document):
    items = len(hand.scene.items())
    hand.drag(hand.output("conv1"), QPoint(500, 550))
    hand.drag(hand.output("conv1"), hand.input("relu1"))
    hand.click(hand.output("conv1"))
    assert document.undo_label is None
    assert len(hand.scene.items()) == items


def test_escape_cancels_a_wire(hand, document):
    items = len(hand.scene.items())
    hand.hold(hand.output("conv1"), hand.input("dense1"))
    QTest.keyClick(hand.canvas, Qt.Key.Key_Escape)
    hand.release(hand.input("dense1"))
    assert document.undo_label is None
    assert len(hand.scene.items()) == items


def test_a_deleted_wire_leaves_a_problem_on_its_layer(hand, document):
    hand.click(hand.wire_into("dense1"))
    assert hand.wire_item("dense1").state == "selected"
    hand.canvas.delete_selection()
    assert ("relu1", "dense1", 0) not in hand.wires()
    note = hand.scene.notes[hand.id("dense1")]
    assert note.isVisible()
    assert "Nothing feeds “dense1”" in note.text
    document.undo()
    assert not hand.scene.notes


def test_a_mismatch_marks_its_wire_and_states_both_shapes(hand, document):
    graph = document.project.graph
    graph = graph.replace_layer("conv1", graph.node("conv1").layer.replace(kernel=9))
    document.edit(replace(document.project, graph=graph), "change")
    assert hand.wire_item("conv1").state == "wrong"
    assert all(shape in hand.scene.notes[hand.id("conv1")].text for shape in ("1×8×8", "1×9×9"))
    assert hand.wire_item("relu1").label == ""
