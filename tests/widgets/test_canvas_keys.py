from PySide6.QtCore import QPoint

from layerloom.core.graph.fixes import fixes_for
from support.drawings import overlaps


def test_typing_adds_a_layer_after_the_selected_one_as_one_step(hand, document):
    before = document.project
    hand.click(hand.body("conv1"))
    hand.type("bn, drop 0.1")
    assert {("conv1", "norm1", 0), ("norm1", "dropout1", 0), ("dropout1", "relu1", 0)} < hand.wires()
    assert (hand.layer("dropout1").rate, hand.selected()) == (0.1, {"dropout1"})
    assert hand.canvas.hasFocus() and not overlaps(document.project)
    document.undo()
    assert document.project == before


def test_typing_goes_into_the_selected_wire(hand):
    hand.click(hand.wire_into("output"))
    hand.type("tanh")
    assert {("dense1", "tanh1", 0), ("tanh1", "output", 0)} < hand.wires()


def test_the_search_foretells_the_shape_and_the_arrows_choose(hand):
    hand.click(hand.body("relu1"))
    hand.type("pool 3", then=None)
    assert "4×2×2" in hand.canvas.prompts.search.offers[0].detail
    hand.press("Down", "Return")
    assert hand.layer("pool1").kind == "avg-pool2d"


def test_a_refusal_keeps_the_search_open_and_escape_or_a_click_closes_it(hand, document):
    hand.click(hand.body("relu1"))
    hand.type("dense 0")
    search = hand.canvas.prompts.search
    assert search.isVisible() and "Units must be" in search.footer.text()
    assert hand.canvas.rect().contains(search.geometry())
    hand.press("Escape")
    assert not search.isVisible() and hand.selected() == {"relu1"}
    hand.type("zzz")
    assert "Nothing matches" in search.footer.text()
    hand.click(QPoint(5, 5))
    assert not search.isVisible() and document.undo_label is None


def test_a_double_click_on_nothing_adds_a_layer_there(hand):
    hand.double_click(QPoint(300, 450))
    hand.type("tanh")
    assert (hand.body("tanh1") - QPoint(300, 450)).manhattanLength() <= 2


def test_the_arrows_walk_the_wires_and_reach_a_branch(hand):
    hand.canvas.setFocus()
    hand.press("Right", "Right")
    assert hand.selected() == {"conv1"}
    assert "conv1: Convolution 2-D" in hand.canvas.accessibleDescription()
    hand.type("tanh from conv1")
    hand.press("Left", "Right", "Shift+Right")
    assert hand.selected() == {"relu1", "dense1"}
    hand.press("End", "Left", "Left", "Down")
    assert hand.selected() == {"tanh1"}
    hand.press("Home")
    assert hand.selected() == {"input"}


def test_control_and_an_arrow_moves_the_selection(hand, document):
    hand.click(hand.body("input"))
    hand.press("Ctrl+Down", "Ctrl+Shift+Left")
    assert document.project.positions[hand.id("input")] == (-108, 12)


def test_layers_are_connected_by_name(hand, document):
    hand.click(hand.body("relu1"))
    hand.type("add")
    hand.type("from conv")
    assert {("relu1", "add1", 0), ("conv1", "add1", 1)} < hand.wires()
    hand.type("to conv")
    assert "would make a loop" in hand.canvas.prompts.search.footer.text()
    hand.press("Escape")
    hand.type("to out")
    assert ("add1", "output", 0) in hand.wires() and hand.selected() == {"output"}


def test_after_undo_and_redo_typing_goes_on_where_it_was(hand, document):
    hand.click(hand.body("relu1"))
    hand.type("tanh")
    document.undo()
    assert hand.selected() == {"relu1"}
    document.redo()
    hand.type("gelu")
    assert {("relu1", "tanh1", 0), ("tanh1", "gelu1", 0), ("gelu1", "dense1", 0)} < hand.wires()


def test_a_fix_leaves_a_loose_end_selected(hand, document):
    hand.click(hand.body("relu1"))
    hand.type("conv 9 1 from relu1, add relu1")
    problem = next(each for each in document.analysis.problems if each.cause == "mismatch")
    hand.canvas.operations.mend(next(f for f in fixes_for(document.analysis, problem) if f.kind == "match-channels"))
    assert "conv3" in hand.names() and hand.selected() == {"add1"}


def test_the_search_after_a_layer_does_not_lead_with_what_cannot_go_there(hand):
    hand.click(hand.body("relu1"))
    hand.canvas.prompts.add()
    assert hand.canvas.prompts.search.offers[0].title == "Dense"


def test_an_undo_never_leaves_the_view_on_nothing(hand, document):
    hand.click(hand.body("input"))
    hand.press(*["Ctrl+Shift+Down"] * 12)
    assert hand.canvas.visible_layers() == [hand.id("input")]
    while document.undo_label:
        document.undo()
        assert hand.id("input") in hand.canvas.visible_layers()


def test_a_typed_network_stays_whole_in_view_while_it_fits(hand):
    hand.canvas.setFocus()
    hand.canvas.operations.select_all()
    hand.canvas.delete_selection()
    hand.canvas.zoom_to_fit()
    hand.type("input")
    hand.type("relu, tanh, elu, gelu")
    room = hand.canvas.room()
    assert all(room.left < rect.left and rect.right < room.right for rect in hand.scene.layers.values())
