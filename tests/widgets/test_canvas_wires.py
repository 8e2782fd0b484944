from dataclasses import dataclass, replace

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from layerloom.core.drawing import edits
from layerloom.core.layers.activations import ReLU
from layerloom.core.layers.base import Port
from layerloom.widgets.canvas.draw_wire import WRONG_SIDE
from support.drawings import overlaps

BELOW = QPointF(440, 200)


def test_wires_show_their_shapes(hand):
    labels = [hand.wire_label(name) for name in ("conv1", "relu1", "dense1", "output")]
    assert labels == ["1×8×8", "4×6×6", "4×6×6", "3"]


@pytest.mark.parametrize("backwards", [False, True])
def test_a_wire_is_drawn_from_either_end_as_one_undo_step(hand, document, backwards):
    hand.canvas.add_layer("tanh", BELOW)
    before, ends = document.project, [hand.output("conv1"), hand.input("tanh1")]
    hand.drag(*(reversed(ends) if backwards else ends))
    assert {("conv1", "tanh1", 0), ("conv1", "relu1", 0)} <= hand.wires()
    document.undo()
    assert document.project == before
    assert set(hand.scene.sheet.line_of) == set(before.graph.wires)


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
    assert hand.scene.refusal
    assert "would make a loop" in hand.scene.refusal[0]
    hand.release(hand.input("conv1"))
    assert document.undo_label is None
    hand.click(QPoint(5, 5))
    assert not hand.scene.refusal


def test_other_refusals(hand, document):
    hand.drag(hand.output("conv1"), hand.output("relu1"))
    assert hand.scene.refusal[0] == WRONG_SIDE
    hand.drag(hand.output("conv1"), hand.body("input"))
    assert hand.scene.refusal[0] == "“input” has no input."
    hand.drag(hand.output("conv1"), hand.input("conv1"))
    assert hand.scene.refusal[0] == "“conv1” can't feed itself."
    assert document.undo_label is None


def test_ports_have_types(hand, document):
    @dataclass(frozen=True)
    class TwoWays(ReLU):
        @property
        def output_ports(self):
            return (Port("out"), Port("places", "index"))

    document.edit(edits.add_layer(document.project, TwoWays(), (380, 170)), "add")
    hand.drag(hand.output("relu2", 1), hand.input("dense1"))
    assert "gives index values" in hand.scene.refusal[0]
    hand.drag(hand.output("relu2", 0), hand.input("dense1"))
    assert ("relu2", "dense1", 0) in hand.wires()


def test_a_wire_that_changes_nothing_is_no_edit(hand, document):
    hand.drag(hand.input("relu1"), hand.input("relu1") + QPoint(6, 0))
    hand.drag(hand.output("conv1"), hand.input("relu1"))
    hand.click(hand.output("conv1"))
    assert document.undo_label is None
    assert not hand.scene.marks.lit_ports


def test_escape_cancels_a_wire(hand, document):
    hand.hold(hand.output("conv1"), hand.input("dense1"))
    QTest.keyClick(hand.canvas, Qt.Key.Key_Escape)
    hand.release(hand.input("dense1"))
    assert document.undo_label is None
    assert not hand.scene.marks.lit_ports


def test_a_deleted_wire_leaves_a_problem_on_its_layer(hand, document):
    hand.click(hand.wire_into("dense1"))
    assert hand.wire_state("dense1") == "selected"
    hand.canvas.delete_selection()
    assert ("relu1", "dense1", 0) not in hand.wires()
    note = hand.remark("dense1")
    assert "Nothing feeds “dense1”" in note.text
    document.undo()
    assert not hand.canvas.remarks()


def test_a_mismatch_marks_its_wire_and_states_both_shapes(hand, document):
    graph = document.project.graph
    graph = graph.replace_layer("conv1", graph.node("conv1").layer.replace(kernel=9))
    document.edit(replace(document.project, graph=graph), "change")
    assert hand.wire_state("conv1") == "wrong"
    hand.click(hand.body("conv1"))
    assert all(shape in hand.remark("conv1").text for shape in ("1×8×8", "1×9×9"))
    assert hand.wire_label("relu1") == ""


def test_the_ports_that_would_take_a_wire_light_up(hand):
    def lit():
        return {(hand.scene.sheet.outline.name_of(port.box), port.is_output) for port in hand.scene.marks.lit_ports}

    hand.hold(hand.output("relu1"), QPoint(500, 550))
    assert lit() == {("dense1", False), ("output", False)}
    hand.press("Escape")
    hand.release(QPoint(500, 550))
    hand.canvas.add_layer("tanh", BELOW)
    hand.drag(hand.output("tanh1"), hand.input("dense1"))
    hand.hold(hand.input("tanh1"), QPoint(500, 550))
    assert lit() == {("input", True), ("conv1", True), ("relu1", True)}


def test_a_wires_end_is_picked_up_and_moved_or_dropped_or_put_back(hand, document):
    before = hand.wires()
    hand.hold(hand.input("relu1"), QPoint(500, 550))
    hand.press("Escape")
    hand.release(QPoint(500, 550))
    assert document.undo_label is None and not hand.scene.marks.lifted_wires
    hand.drag(hand.input("relu1"), hand.input("dense1"))
    assert hand.wires() == {("input", "conv1", 0), ("conv1", "dense1", 0), ("dense1", "output", 0)}
    document.undo()
    hand.drag(hand.input("relu1"), QPoint(500, 550))
    assert hand.wires() == before - {("conv1", "relu1", 0)}
    document.undo()
    assert (hand.wires(), document.undo_label) == (before, None)


def test_a_wire_let_go_over_nothing_asks_for_a_layer_to_end_at(hand, document):
    before = hand.wires()
    hand.drag(hand.output("conv1"), QPoint(500, 450))
    hand.type("add")
    assert hand.wires() == before | {("conv1", "add1", 0)}
    assert (hand.input("add1") - QPoint(500, 450)).manhattanLength() < 15
    hand.drag(hand.input("add1", 1), QPoint(300, 500))
    hand.type("input 4x6x6")
    assert ("input2", "add1", 1) in hand.wires()
    document.undo()
    document.undo()
    assert document.undo_label is None


def test_a_button_on_the_problem_mends_it_in_one_step(hand, document, qtbot):
    hand.click(hand.body("dense1"))
    hand.type("maxpool")
    before = document.project
    qtbot.waitUntil(lambda: bool(hand.remark("pool1").buttons), timeout=30_000)
    hand.click(hand.at(hand.remark("pool1").buttons[0][1].centre))
    assert not document.analysis.problems_of(before.graph.nodes[-1].id)
    assert document.project != before and not overlaps(document.project)
    document.undo()
    assert document.project == before
