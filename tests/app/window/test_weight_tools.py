from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt

from layerloom.core.layers.dense import Dense
from layerloom.core.model import Model
from layerloom.core.training.gradient_check import WeightCheck
from layerloom.core.weights import complete_weights
from support.editor import type_into
from support.training_window import PATIENCE, stripes, stripes_project


@pytest.fixture
def user(user):
    """With a small network that has weights."""
    document = user.document
    document.replace(Model(stripes_project()), dataset=stripes())
    document.set_weights(complete_weights(document.analysis, {}, seed=5))
    return user


def rows(table):
    items = [table.topLevelItem(row) for row in range(table.topLevelItemCount())]
    return [[item.text(column) for column in range(table.columnCount())] for item in items]


def finished(user):
    dialog = user.window.tools.dialog
    user.qtbot.waitUntil(lambda: not dialog.is_working, timeout=2 * PATIENCE)
    return dialog


def test_gradients_are_checked_for_every_trainable_weight(user):
    assert not user.window.training.float64_engine.is_ready
    user.hand.click(user.hand.body("conv1"))
    user.choose(user.window.menus.actions["freeze"])
    user.choose(user.window.menus.actions["gradients"])
    dialog = finished(user)
    assert dialog.status.text() == "Every gradient is right (2 weights)."
    assert [(row[0], row[1], row[4]) for row in rows(dialog.table)] == [
        ("dense1", "weight", "right"),
        ("dense1", "bias", "right"),
    ]
    user.click(dialog.button)
    assert user.window.tools.dialog is None


def test_a_wrong_gradient_is_named(user, monkeypatch):
    results = [WeightCheck("conv1", "weight", 0.5, 2.0, 36), WeightCheck("conv1", "bias", 0.0, 0.0, 4)]
    monkeypatch.setattr("layerloom.app.window.checks.gradient_run.check_gradients", lambda *_: iter(results))
    user.choose(user.window.menus.actions["gradients"])
    dialog = finished(user)
    assert dialog.status.text() == "The gradient is wrong for 1 of 4 weights."
    assert rows(dialog.table)[0] == ["conv1", "weight", "5.0e-01", "2", "wrong"]


def test_a_check_can_be_cancelled(user):
    user.choose(user.window.menus.actions["gradients"])
    dialog = user.window.tools.dialog
    user.click(dialog.button)
    assert (dialog.status.text(), dialog.button.text()) == ("Cancelled after 0 of 4 weights.", "Close")
    assert not user.window.training.float64_engine.is_compiling


def test_a_reset_asks_first_and_takes_one_layer(user):
    before, conv = user.document.weights, user.hand.id("conv1")
    user.hand.click(user.hand.body("conv1"))
    page = user.window.inspector.layer_page
    assert page.weights_note.isVisibleTo(page)
    user.click(page.reset_button, "Cancel")
    assert user.document.weights is before
    user.click(page.reset_button, "Reset")
    assert set(before) - set(user.document.weights) == {conv}
    assert not page.reset_button.isEnabled() and not page.weights_note.isVisibleTo(page)
    user.qtbot.keyClick(page.form.editors["weight_init"], Qt.Key.Key_C)
    caption = user.window.views.views.weights.caption
    user.qtbot.waitUntil(lambda: caption.text().startswith("All are equal (0)."), timeout=PATIENCE)


@pytest.mark.parametrize("name", ["other.layerloom", "other.safetensors"])
def test_weights_are_compared_within_a_tolerance(user, tmp_path, name):
    model, conv, path = user.document.model(), user.hand.id("conv1"), tmp_path / name
    nudged = {**model.weights[conv], "bias": np.full(4, 0.25, np.float32)}
    other = replace(model, weights={**model.weights, conv: nudged})
    (other.save if name.endswith("layerloom") else other.export)(path)
    user.choose(user.window.menus.actions["compare"], path)
    dialog = finished(user)
    assert [row[:2] for row in rows(dialog.table)] == [["conv1.bias", "0.25"]]
    type_into(dialog.form.editors["tolerance"], "0.3")
    assert "are the same" in finished(user).status.text() and rows(dialog.table) == []


def test_a_damaged_file_is_not_compared(user, tmp_path):
    (tmp_path / "bad.layerloom").write_text("nonsense")
    user.choose(user.window.menus.actions["compare"], tmp_path / "bad.layerloom")
    assert "can't be compared" in finished(user).status.text()


def test_nothing_allocates_a_network_that_cannot_fit(user, monkeypatch):
    window, project = user.window, user.document.project
    assert "kB of memory" in window.verdict.message.text()
    user.qtbot.waitUntil(lambda: window.views.feed.is_up_to_date)
    drawn = []
    monkeypatch.setattr("layerloom.core.program.initialisers.Initialiser.draw", lambda *call: drawn.append(call))
    graph = project.graph.replace_layer("conv1", Dense(1_000_000)).replace_layer("relu1", Dense(1_000_000))
    user.document.edit(replace(project, graph=graph), "enlarge")
    assert "GB of memory" in window.verdict.message.text()
    actions = window.menus.actions
    for action in (window.training.actions.train, actions["gradients"], actions["compare"]):
        user.choose(action, "OK")
        assert "GB of memory" in user.read[-1]
    dialog = user.open_export(".safetensors", False)
    assert "GB of memory" in dialog.obstacles.text() and not dialog.export_button.isEnabled()
    user.click(dialog.close_button)
    user.qtbot.waitUntil(lambda: "too large to preview" in window.views.views.weights.picture.caption)
    assert drawn == []


def test_enter_does_not_agree_to_lose_weights(user):
    before = user.document.weights
    user.hand.click(user.hand.body("conv1"))
    user.choose(user.window.menus.actions["reset"], Qt.Key.Key_Return)
    assert user.document.weights is before


def test_escape_undoes_typing_first_and_then_closes_the_comparison(user, tmp_path):
    user.document.model().save(tmp_path / "same.layerloom")
    user.choose(user.window.menus.actions["compare"], tmp_path / "same.layerloom")
    editor = finished(user).form.editors["tolerance"]
    type_into(editor, "0.3", then=Qt.Key.Key_Escape)
    assert user.window.tools.dialog is not None and editor.text() != "0.3"
    user.qtbot.keyClick(editor, Qt.Key.Key_Escape)
    assert user.window.tools.dialog is None
