import numpy as np
import pytest

from layerloom.core.model import Model, load
from layerloom.core.templates import from_template
from layerloom.core.weights import complete_weights
from support.editor import type_into


def give_weights(user, seed=5):
    weights = complete_weights(user.document.analysis, {}, seed)
    user.document.set_weights(weights)
    return weights[user.hand.id("conv1")]["weight"]


def conv_weight(user):
    return user.document.weights[user.hand.id("conv1")]["weight"]


def test_a_saved_project_opens_as_it_was(user, tmp_path):
    weight, project = give_weights(user), user.document.project
    user.press("Ctrl+S", tmp_path / "shoes v1.2")
    assert user.window.windowTitle() == "shoes v1.2[*] – Layerloom"
    assert not user.window.isWindowModified()
    user.press("Ctrl+N")
    assert user.document.project.graph.nodes == ()
    assert user.document.dataset is not None
    user.press("Ctrl+O", tmp_path / "shoes v1.2.layerloom")
    assert user.document.project == project
    np.testing.assert_array_equal(conv_weight(user), weight)
    assert set(user.hand.scene.layers) == set(project.positions)


def test_saving_takes_what_is_still_being_typed(user, tmp_path):
    user.press("Ctrl+S", tmp_path / "a")
    type_into(user.window.inspector.training.editors["epochs"], "3", then=None)
    user.press("Ctrl+S")
    assert load(tmp_path / "a.layerloom").project.training.epochs == 3


def test_a_name_without_its_suffix_overwrites_nothing_unasked(user, tmp_path):
    (tmp_path / "a.layerloom").write_text("precious")
    user.press("Ctrl+S", tmp_path / "a", "Cancel")
    assert (tmp_path / "a.layerloom").read_text() == "precious"


@pytest.mark.parametrize("keys", ["Ctrl+N", "Ctrl+Q"])
@pytest.mark.parametrize("answers", [["Cancel"], ["Save", "Cancel"]])
def test_unsaved_weights_stay_unless_given_up(user, keys, answers):
    weight = give_weights(user)
    user.press(keys, *answers)
    assert user.window.isVisible()
    assert conv_weight(user) is weight


def test_closing_can_save_first(user, tmp_path):
    give_weights(user)
    user.press("Ctrl+Q", "Save", tmp_path / "last")
    assert not user.window.isVisible()
    assert load(tmp_path / "last.layerloom").untrained_layers == ()


def test_closing_in_mid_run_saves_the_weights_so_far(user, tmp_path):
    training = user.window.training
    type_into(user.window.inspector.training.editors["epochs"], "100000", then=None)
    user.press("F5")
    user.qtbot.waitUntil(lambda: training.history.reached > 0, timeout=240_000)
    user.press("Ctrl+Q", "Cancel")
    assert training.is_running
    user.press("Ctrl+Q", "Save", tmp_path / "last")
    assert not training.is_running
    assert load(tmp_path / "last.layerloom").untrained_layers == ()


def test_a_save_that_fails_keeps_the_window_open(user, tmp_path):
    (tmp_path / "stick").mkdir()
    user.press("Ctrl+S", tmp_path / "stick" / "a")
    (tmp_path / "stick").rename(tmp_path / "unplugged")
    give_weights(user)
    user.press("Ctrl+Q", "Save", "Cancel")
    assert user.read[-1].startswith("The project was not saved.")
    assert user.window.isVisible()
    assert user.document.modified


def test_a_template_replaces_work_that_is_given_up(user):
    give_weights(user)
    user.choose(user.window.menus.actions["template_mlp"], "Don't save")
    assert (user.document.name, user.document.weights, user.document.undo_label) == ("mlp", {}, None)


def test_a_damaged_file_leaves_the_open_work_alone(user, tmp_path):
    weight = give_weights(user)
    (tmp_path / "bad.layerloom").write_bytes(b"PK half a file")
    user.press("Ctrl+O", tmp_path / "bad.layerloom", "OK")
    assert user.read[-1].startswith("“bad.layerloom” can't be opened.")
    assert conv_weight(user) is weight
    assert (tmp_path / "bad.layerloom").read_bytes() == b"PK half a file"


def test_opening_the_file_that_was_just_saved_over_shows_what_was_saved(user, tmp_path):
    user.press("Ctrl+S", tmp_path / "a")
    weight = give_weights(user)
    user.press("Ctrl+O", tmp_path / "a.layerloom", "Save")
    np.testing.assert_array_equal(conv_weight(user), weight)


def test_a_project_made_in_python_opens_laid_out_and_unmodified(user, tmp_path):
    Model(from_template("convnet")).save(tmp_path / "a.layerloom")
    user.press("Ctrl+O", tmp_path / "a.layerloom")
    assert len(set(user.document.project.positions.values())) == len(user.document.project.graph.nodes)
    assert not user.document.modified
