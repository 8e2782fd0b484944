"""Another window or a command changes the project that is open, or the runs are damaged."""

from dataclasses import replace

import pytest

from layerloom.core import Model, load, load_data
from support.commands import run
from support.datasets import same_weights, save_npz, stripes
from support.sessions import lively
from support.training_window import PATIENCE


@pytest.fixture
def path(user, tmp_path):
    x, y = stripes()
    data = load_data(save_npz(tmp_path / "stripes.npz", x=x, y=y), validation=0.25)
    Model(replace(lively(epochs=2), data=data.recipe, schema=data.schema)).save(tmp_path / "a.layerloom")
    user.window.files.open(tmp_path / "a.layerloom")
    return tmp_path / "a.layerloom"


def with_seed(project, seed):
    return replace(project, training=project.training.replace(seed=seed))


def diverge(user, path, mine, theirs):
    user.document.edit(with_seed(user.document.project, mine), "edit")
    Model(with_seed(user.document.project, theirs)).save(path)


def seeds(path):
    return {each.stem: load(each).project.training.seed for each in path.parent.glob("*.layerloom")}


def test_saving_over_a_change_asks_and_every_answer_keeps_both(user, path):
    diverge(user, path, 1, 2)
    user.press("Ctrl+S", "Cancel")
    assert seeds(path) == {"a": 2} and user.document.modified
    user.press("Ctrl+S", "Keep mine")
    assert seeds(path) == {"a": 1, "a (other version)": 2} and not user.document.modified
    diverge(user, path, 3, 4)
    user.press("Ctrl+S", "Reload", "OK")
    assert user.document.project.training.seed == 4 and "is in “a (my version).layerloom”" in user.read[-1]
    diverge(user, path, 5, 6)
    user.press("Ctrl+S", "Save a copy…", path.with_name("b"))
    assert seeds(path) == {"a": 6, "a (other version)": 2, "a (my version)": 3, "b": 5}
    assert not user.window.safety.banner.isVisible()


def test_the_window_notices_what_a_command_stores(user, path):
    safety = user.window.safety
    for seed, answer in ((1, "Reload"), (2, "Keep mine")):
        run("train", path, "--seed", seed)
        theirs = load(path).weights
        user.qtbot.waitUntil(lambda: bool(safety.banner and safety.banner.isVisible()), timeout=PATIENCE)
        user.click(safety.banner.buttons[answer])
        assert not safety.banner.isVisible()
        assert same_weights(user.document.weights, theirs) == (answer == "Reload") != user.document.modified
    user.press("Ctrl+S")
    assert same_weights(load(path).weights, user.document.weights)
    assert same_weights(load(path.with_name("a (other version).layerloom")).weights, theirs)


def test_a_failed_save_offers_another_place(user, tmp_path):
    (tmp_path / "a.layerloom").mkdir()
    user.document.mark_saved(tmp_path / "a.layerloom")
    user.press("Ctrl+S", "Save as…", tmp_path / "b")
    assert "a.layerloom: it can't be written" in user.read[-1]
    assert load(tmp_path / "b.layerloom").project == user.document.project


def test_a_finished_run_whose_checkpoint_is_damaged_is_trained_to_the_same_end(user, path):
    run("train", path)
    (path.with_name("a.runs") / "0001/checkpoint.npz").write_bytes(b"PK")
    library = user.window.training.library
    library.refresh()
    user.qtbot.waitUntil(lambda: bool(library.entries and user.document.dataset), timeout=PATIENCE)
    user.answers.append("Resume from there")
    user.window.runs.past.restore(library.entries[0])
    user.qtbot.waitUntil(lambda: same_weights(user.document.weights, load(path).weights), timeout=PATIENCE)
    assert "The checkpoint before it, from step" in user.read[-1]
