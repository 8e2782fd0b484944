from collections import Counter

from PySide6.QtCore import QPoint, QRect
from PySide6.QtGui import QAction

from layerloom.app.window.shell.preferences import restore_theme
from layerloom.widgets.theme import DARK, current_theme, themes
from support.editor import type_into


def names(user):
    return [node.name for node in user.document.project.graph.nodes]


def test_the_first_network_and_every_panel_are_in_view_on_a_small_laptop(user):
    window = user.window
    assert (window.width(), window.height()) == (1366, 740)
    for panel in (window.layer_palette, window.canvas, window.inspector, window.views.views):
        assert window.rect().contains(QRect(panel.mapTo(window, QPoint()), panel.size()))
        assert min(panel.width(), panel.height()) >= 150
    assert window.canvas.visible_area().contains(window.canvas.drawing.drawn_area())
    assert window.canvas.zoom >= 0.85
    assert user.document.dataset is not None
    assert (user.document.analysis.problems, user.document.modified) == ((), False)


def test_delete_undo_and_redo_by_their_keys(user):
    user.hand.click(user.hand.body("relu1"))
    user.press("Del")
    assert "relu1" not in names(user)
    assert user.window.isWindowModified()
    assert user.window.menus.actions["undo"].text() == "&Undo delete"
    user.press("Ctrl+Z")
    assert "relu1" in names(user)
    assert not user.window.isWindowModified()
    user.press("Ctrl+Shift+Z")
    assert "relu1" not in names(user)


def test_the_delete_key_removes_a_wire(user):
    user.hand.click(user.hand.wire_into("relu1"))
    user.press("Del")
    assert user.document.project.graph.wires_into("relu1") == []


def test_keys_in_a_field_edit_its_text_until_it_is_entered(user):
    user.hand.click(user.hand.body("dense1"))
    units = user.window.inspector.layer_page.form.editors["units"]
    user.qtbot.waitUntil(units.isVisible)
    type_into(units, "345", then=None)
    user.press("Backspace")
    user.press("Return")
    assert user.document.project.graph.node("dense1").layer.units == 34
    user.press("Ctrl+Z")
    assert user.document.project.graph.node("dense1").layer.units == 120


def test_a_toolbar_button_sees_a_setting_that_was_typed_but_not_entered(user, tmp_path):
    type_into(user.window.inspector.training.editors["epochs"], "3", then=None)
    user.click(user.window.toolbar.widgetForAction(user.window.menus.actions["save"]), tmp_path / "a")
    assert (user.document.project.training.epochs, user.document.modified) == (3, False)


def test_a_layer_is_added_and_renamed_from_the_keyboard(user):
    user.press("Ctrl+Shift+A")
    type_into(user.window.focusWidget(), "dropout")
    user.qtbot.waitUntil(user.window.inspector.layer_page.isVisible)
    user.press("F2")
    type_into(user.window.focusWidget(), "thinning")
    assert names(user)[-1] == "thinning"


def test_tidying_puts_layers_back(user):
    before = user.document.project.positions
    user.hand.drag(user.hand.body("conv1"), user.hand.body("conv1") + QPoint(40, 40))
    assert user.document.project.positions != before
    user.press("Ctrl+L")
    assert user.document.project.positions == before


def test_no_shortcut_is_bound_twice(user):
    keys = Counter(key.toString() for action in user.window.findChildren(QAction) for key in action.shortcuts())
    assert max(keys.values()) == 1


def test_the_chosen_theme_is_remembered(user):
    user.choose(user.window.menus.actions["theme_dark"])
    themes().choose("light")
    restore_theme()
    restored = current_theme()
    themes().choose("system")
    assert restored is DARK


def test_a_refused_value_does_not_follow_into_the_next_project(user):
    form = user.window.inspector.training
    type_into(form.editors["batch_size"], "0")
    assert form.refusals["batch_size"].isVisible()
    user.window.files.new_from_template("mlp")
    assert form.editors["batch_size"].text() == "64" and not form.refusals["batch_size"].isVisible()


def test_a_run_that_never_began_is_not_said_to_have_ended(user):
    user.press("Ctrl+N")
    user.press("F5", "OK")
    assert user.read[-1].startswith("Training can't start.")


def test_flat_samples_are_described_as_numbers(user):
    user.window.files.new_from_template("spirals")
    user.wait_for_data()
    assert "Each sample is 2 numbers" in user.window.inspector.data.summary.text()
