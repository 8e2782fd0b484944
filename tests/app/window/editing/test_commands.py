import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from layerloom.app.window.document import Document
from layerloom.core.drawing.sizes import COLUMN_PITCH
from layerloom.core.model import Model
from layerloom.core.templates import from_template, template_names
from layerloom.widgets.canvas.canvas import Canvas
from support.drawings import architecture, overlaps
from support.editor import dispose

SHIFT = Qt.KeyboardModifier.ShiftModifier


def pick(user, *names):
    for number, name in enumerate(names):
        user.hand.click(user.hand.body(name), *[SHIFT][:number])


def one_step(user, keys, text=None):
    """Gives the command, and checks that one undo takes it back."""
    before = user.document.project
    user.press(keys)
    if text is not None:
        user.hand.type(text)
    after, selection = user.document.project, user.document.selection
    assert after != before
    user.press("Ctrl+Z")
    assert user.document.project is before
    user.press("Ctrl+Shift+Z")
    user.document.select(selection)
    return after


def menu_at(user, point):
    QTest.mouseClick(user.hand.viewport, Qt.MouseButton.RightButton, pos=point)
    menu = QApplication.activePopupWidget()
    return menu, {action.iconText(): action for action in menu.actions() if action.text()}


def test_resnet8_is_built_by_keyboard_alone_and_trains(user, qtbot):
    hand, document, window = user.hand, user.document, user.window
    template = from_template("resnet8")
    window.files.new_from_template("resnet8")
    user.wait_for_data()
    user.press("Ctrl+A")
    user.press("Del")
    assert not document.project.graph.nodes
    hand.type("input " + "x".join(map(str, template.graph.nodes[0].layer.shape)))
    hand.type("conv 16 3 1 1 no bias, bn, relu")
    hand.type("conv 16 3 1 1 no bias, bn, relu, conv 16 3 1 1 no bias, bn, add relu1, relu")
    for line in ("residual 32 2", "residual 64 2", "gap", "dense"):
        hand.type(line)
    hand.press("Return")
    hand.type("10")
    hand.press("Escape")
    hand.type("output")
    assert architecture(document.project.graph) == architecture(template.graph)
    assert document.analysis.problems == () and not overlaps(document.project)
    user.press("F5")
    qtbot.waitUntil(lambda: window.training.history.loss.training.count >= 2, timeout=240_000)
    user.choose(window.training.actions.stop)
    qtbot.waitUntil(lambda: not window.training.is_running and bool(document.weights), timeout=60_000)
    means = document.weights[hand.id("norm1")]["running_mean"]
    assert np.isfinite(means).all() and means.any()


def test_every_template_opens_legibly_and_wholly_in_view(user):
    canvas = user.window.canvas
    for name in template_names():
        user.document.replace(Model(from_template(name)))
        assert canvas.zoom >= 0.75, name
        assert canvas.visible_area().contains(canvas.drawing.drawn_area()), name


def test_cut_copy_paste_and_duplicate(user):
    hand, count = user.hand, len(user.document.project.graph.nodes)
    pick(user, "conv2", "relu2")
    assert not overlaps(one_step(user, "Ctrl+D"))
    assert ("conv3", "relu5", 0) in hand.wires() and hand.selected() == {"conv3", "relu5"}
    one_step(user, "Ctrl+X")
    assert len(hand.names()) == count
    hand.canvas.zoom_to_fit()
    hand.click(hand.wire_into("pool1"))
    assert not overlaps(one_step(user, "Ctrl+V"))
    assert {("relu1", "conv3", 0), ("relu5", "pool1", 0)} < hand.wires()
    other = Canvas(Document())
    other.operations.paste()
    assert [node.layer for node in other.document.project.graph.nodes] == [hand.layer("conv2"), hand.layer("relu2")]
    dispose(other)
    QApplication.clipboard().setText("a shopping list")
    user.press("Ctrl+V")
    assert hand.scene.refusal[0].startswith("The clipboard holds no layers.")


def test_undoing_a_delete_brings_back_the_weights_which_no_other_layer_inherits(user):
    document, layer = user.document, user.hand.id("dense3")
    document.set_weights({layer: {"bias": np.ones(10, np.float32)}})
    pick(user, "dense3")
    user.press("Ctrl+X")
    user.press("Ctrl+V")
    assert "dense3" in user.hand.names() and document.model().weights == {}
    user.press("Ctrl+Z")
    user.press("Ctrl+Z")
    assert document.model().weights[layer]["bias"].sum() == 10


def test_align_distribute_disconnect_and_connect(user):
    hand = user.hand
    hand.drag(hand.body("conv1"), hand.body("conv1") + QPoint(-25, 30))
    pick(user, "input", "conv1", "relu1")
    corners = [one_step(user, "Alt+Shift+Up").positions[hand.id("conv1")]]
    user.choose(user.window.menus.actions["distribute_across"])
    corners.append(user.document.project.positions[hand.id("conv1")])
    assert corners[0][1] == 0 and corners[0][0] < COLUMN_PITCH and corners[1] == (COLUMN_PITCH, 0)
    pick(user, "relu1")
    one_step(user, "Ctrl+Shift+D")
    assert ("conv1", "pool1", 0) in hand.wires() and not any("relu1" in wire for wire in hand.wires())
    one_step(user, "Ctrl+Shift+J", "conv1")
    one_step(user, "Ctrl+J", "pool1")
    assert {("conv1", "relu1", 0), ("relu1", "pool1", 0)} < hand.wires()


def test_a_block_is_grouped_repeated_found_saved_used_and_removed(user):
    hand, palette = user.hand, user.window.layer_palette
    pick(user, "dense2", "relu4")
    assert one_step(user, "Ctrl+G", "hidden").blocks[0].name == "hidden"
    assert len(one_step(user, "Ctrl+R", "3").blocks[0].layers) == 6
    assert user.document.analysis.problems == ()
    assert one_step(user, "F2", "deep").blocks[0].name == "deep"
    user.choose(user.window.menus.actions["save_block"])
    assert not one_step(user, "Ctrl+Shift+B").blocks[0].collapsed
    assert one_step(user, "Ctrl+B").blocks[0].collapsed
    user.press("Ctrl+F")
    hand.type("dense2_3")
    assert hand.selected() == {"dense2_3"} and hand.viewport.rect().contains(hand.body("dense2_3"))
    assert one_step(user, "Ctrl+Shift+G").blocks == ()
    hand.type("deep")
    assert len(user.document.project.blocks[0].copies) == 3 and not overlaps(user.document.project)
    palette.tree.setFocus()
    palette.tree.setCurrentItem(palette.items["saved:deep"])
    user.press("Del", "Remove")
    assert "saved:deep" not in palette.items and not list(hand.canvas.shelf.folder.iterdir())


def test_notes_are_written_moved_changed_and_deleted(user):
    hand = user.hand
    hand.canvas.setFocus()
    (note,) = one_step(user, "Ctrl+Shift+N", "<b>wider?").notes
    middle = hand.at(hand.scene.sheet.notes[0].centre)
    hand.drag(middle, middle + QPoint(90, 0))
    assert user.document.project.notes[0].position[0] > note.position[0] and note.text == "<b>wider?"
    hand.double_click(hand.at(hand.scene.sheet.notes[0].centre))
    hand.type("one", then="Shift+Return")
    hand.type("two")
    assert user.document.project.notes[0].text == "one\ntwo"
    assert one_step(user, "Del").notes == ()


def test_context_menus_suit_what_was_clicked_and_offer_fixes(user):
    hand = user.hand
    menu, actions = menu_at(user, QPoint(3, 3))
    assert "Add a note" in actions and "Delete" not in actions
    menu.close()
    hand.click(hand.wire_into("relu1"))
    user.press("Del")
    menu, actions = menu_at(user, hand.body("relu1"))
    assert hand.selected() == {"relu1"} and "Rename" in actions and "Ungroup" not in actions
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(menu.actions()[0]).center())
    assert user.document.analysis.errors == ()
