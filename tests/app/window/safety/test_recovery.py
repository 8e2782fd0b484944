"""Autosave, and getting unsaved work back."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from PySide6.QtCore import Qt

from layerloom.app.window.safety import autosave
from layerloom.app.window.safety.copies import RecoveryCopy, Work, left_copies, recovery_folder
from layerloom.core import Model, load, load_data
from layerloom.core.formats.versions import version_of
from layerloom.core.weights import complete_weights
from support.datasets import same_weights, save_npz, stripes
from support.sessions import lively
from support.systems import posix_only
from support.training_window import PATIENCE

# The real application, which trains without end on the project that it is given, as if that were untitled.
TRAINING_WINDOW = """
import sys
from PySide6.QtCore import QTimer
from layerloom.app.cli import main
from layerloom.app.window import application
from layerloom.core import load

def begin(window, _):
    window.document.replace(load(source), name="stripes")
    window.document.dataset_changed.connect(lambda: QTimer.singleShot(0, lambda: window.training.train(afresh=True)))

source, application._open_first = sys.argv.pop(), begin
sys.stdout = sys.stderr = None
main()
"""


@pytest.fixture(autouse=True)
def no_delay(monkeypatch):
    monkeypatch.setattr(autosave, "DELAY_MS", 10)
    monkeypatch.setattr(autosave, "_LONGEST_REST", 0)
    monkeypatch.setattr(autosave, "_RETRY_SECONDS", 0)


@pytest.fixture
def saved(tmp_path):
    x, y = stripes()
    data = load_data(save_npz(tmp_path / "stripes.npz", x=x, y=y), validation=0.25)
    Model(replace(lively(epochs=1_000_000, threads=1), data=data.recipe, schema=data.schema)).save(
        tmp_path / "a.layerloom"
    )
    return tmp_path / "a.layerloom"


def records():
    while True:
        with suppress(PermissionError, FileNotFoundError):  # Windows refuses to open one that is being replaced.
            return [json.loads(path.read_bytes()) for path in recovery_folder().glob("*/work.json")]


def wait(user, condition):
    user.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)


def set_seed(user, seed):
    project = user.document.project
    user.document.edit(replace(project, training=project.training.replace(seed=seed)), "edit")


def leave(path):
    """A copy, as a window that crashed would have left it."""
    model = load(path)
    weights = complete_weights(model.analysis, {}, 3)
    work = Work(Model(model.project, weights, dict([*weights.items()][:1])), path.stem, path, version_of(path), "")
    copy = RecoveryCopy()
    copy.write(work)
    copy.release()
    return work.model


def test_a_copy_follows_the_work_without_rewriting_weights_until_it_is_saved_or_given_up(user, tmp_path):
    weights = complete_weights(user.document.analysis, {}, 5)
    user.document.set_weights(weights, given=weights)
    wait(user, records)
    (arrays,) = recovery_folder().glob("*/*.npz")
    written = arrays.stat().st_mtime_ns
    assert records()[0]["given"] == records()[0]["weights"] and left_copies() == []  # its window is alive
    set_seed(user, 77)
    wait(user, lambda: '"seed": 77' in records()[0]["project"])
    assert [path.stat().st_mtime_ns for path in recovery_folder().glob("*/*.npz")] == [written]
    user.press("Ctrl+S", tmp_path / "a")
    wait(user, lambda: not list(recovery_folder().iterdir()))
    before = (tmp_path / "a.layerloom").read_bytes()
    for keys in ("Ctrl+N", "Ctrl+Q"):
        set_seed(user, 78)
        wait(user, records)
        user.press(keys, "Don't save")
        wait(user, lambda: not list(recovery_folder().iterdir()))
    assert (tmp_path / "a.layerloom").read_bytes() == before


def test_opening_a_project_offers_its_copy_and_only_discard_loses_it(user, saved):
    lost, before = leave(saved), saved.read_bytes()
    user.press("Ctrl+O", saved, Qt.Key.Key_Escape)
    assert user.read[-1].startswith("Restore the unsaved work on “a”?") and len(left_copies()) == 1
    user.choose(user.window.menus.actions["recover"], "Restore")
    document = user.document
    assert (document.path, document.modified, document.project.data) == (saved, True, lost.project.data)
    assert same_weights(document.weights, lost.weights) and same_weights(document.given, lost.given)
    assert left_copies() == [] and len(records()) == 1 and saved.read_bytes() == before
    user.press("Ctrl+S")
    assert same_weights(load(saved).weights, lost.weights)
    wait(user, lambda: not records())
    leave(saved)
    user.press("Ctrl+O", saved, "Discard")
    assert not records() and not document.modified


def test_restored_work_knows_that_its_file_has_changed_since_and_a_damaged_copy_says_so(user, saved):
    leave(saved)
    (arrays,) = recovery_folder().glob("*/*.npz")
    whole = arrays.read_bytes()
    arrays.write_bytes(whole[:-40])
    user.choose(user.window.menus.actions["recover"], "Restore", "Decide later")
    assert "damaged" in user.read[-1] and user.document.name == "lenet5"
    arrays.write_bytes(whole)
    Model(lively()).save(saved)
    user.choose(user.window.menus.actions["recover"], "Restore")
    assert user.window.safety.banner.isVisible()


def test_a_copy_that_cannot_be_written_is_mentioned_once_and_tried_again(user):
    recovery_folder().parent.mkdir(parents=True, exist_ok=True)
    recovery_folder().write_text("in the way")
    said = []
    user.window.safety.message.connect(said.append)
    for seed in (1, 2, 3):
        set_seed(user, seed)
        user.window.safety.flush()
        user.qtbot.wait(30)
    recovery_folder().unlink()
    wait(user, records)
    assert len(said) == 1 and said[0].startswith("Autosave isn't working, so save often.")


@posix_only("signals")
@pytest.mark.parametrize("ending", ["SIGKILL", pytest.param("SIGTERM", marks=pytest.mark.acceptance)])
def test_a_window_that_is_killed_in_mid_run_leaves_its_weights_data_and_run(user, saved, ending):
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    with subprocess.Popen([sys.executable, "-c", TRAINING_WINDOW, saved], env=environment) as process:
        try:
            wait(user, lambda: process.poll() is not None or any(record["weights"] for record in records()))
            assert process.poll() is None and left_copies() == []
            process.send_signal(getattr(signal, ending))
            process.wait(120)
        finally:
            process.kill()
    user.answers.append("Restore")
    user.window.safety.recovery.offer_at_start()
    document, library = user.document, user.window.training.library
    wait(user, lambda: document.dataset and [entry for entry in library.entries if not entry.stray])
    assert (document.name, document.modified, document.model().untrained_layers) == ("stripes", True, ())
    assert Path(document.dataset.recipe.source) == saved.with_name("stripes.npz")
    (entry,) = library.entries
    assert entry.can_resume
    if ending == "SIGTERM":
        assert process.returncode == 143 and same_weights(document.weights, entry.run.checkpoint().weights)
