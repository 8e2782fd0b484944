import threading
from dataclasses import replace

import numpy as np
import pytest

from layerloom.app.window.data import attempt, keeper
from layerloom.core import Model
from layerloom.core.data.dataset import DataRecipe
from layerloom.core.data.loading import SAMPLE
from layerloom.core.weights import complete_weights
from support.editor import type_into


@pytest.fixture
def cells(tmp_path):
    path = tmp_path / "cells.npz"
    np.savez(path, x=np.random.default_rng(0).integers(0, 256, (60, 3, 32, 32), np.uint8), y=np.arange(60) % 3)
    return path


def load(user, path, *answers):
    user.press("Ctrl+Shift+O", path, *answers)
    user.wait_for_data()


def test_other_data_loads_and_one_click_fits_a_saved_network(user, cells, tmp_path):
    user.press("Ctrl+S", tmp_path / "a")
    user.press("Ctrl+O", tmp_path / "a.layerloom")
    load(user, cells)
    panel = user.window.inspector.data
    assert panel.source.text() == "cells.npz"
    assert "3×32×32" in panel.summary.text()
    assert len(user.document.analysis.errors) == 2
    user.click(panel.fit_button)
    assert user.document.analysis.errors == ()
    assert user.document.project.graph.node("dense3").layer.units == 3


def test_a_change_of_data_is_undone(user, cells):
    load(user, cells)
    user.press("Ctrl+Z")
    user.wait_for_data()
    assert user.document.dataset.recipe.source == SAMPLE
    assert user.document.analysis.errors == ()


def test_the_validation_share_splits_again(user):
    type_into(user.window.inspector.data.split.editors["validation"], "0.5")
    user.wait_for_data()
    assert len(user.document.dataset.train) == len(user.document.dataset.validation)


def test_unreadable_data_leaves_the_current_data(user, tmp_path):
    dataset = user.document.dataset
    (tmp_path / "notes.npz").write_text("not arrays")
    load(user, tmp_path / "notes.npz", "OK")
    assert "“notes.npz” can't be used as data." in user.read[-1]
    assert user.document.dataset is dataset
    assert not user.document.modified


def test_slow_data_holds_nothing_up_and_never_lands_in_another_project(user, cells, monkeypatch):
    go, done, real = threading.Event(), threading.Event(), attempt.load_recipe

    def slowly(recipe, **hints):
        go.wait()
        try:
            return real(recipe, **hints)
        finally:
            done.set()

    monkeypatch.setattr(attempt, "load_recipe", slowly)
    user.press("Ctrl+Shift+O", cells)
    assert user.window.inspector.data.source.text() == "Loading cells.npz…"
    user.press("Ctrl+N")
    go.set()
    done.wait()
    user.qtbot.wait(100)
    assert user.document.dataset.recipe.source == user.document.project.data.source == SAMPLE


def test_data_that_moved_is_asked_for(user, cells, tmp_path):
    load(user, cells)
    user.press("Ctrl+S", tmp_path / "a")
    moved = cells.rename(tmp_path / "moved.npz")
    user.press("Ctrl+O", tmp_path / "a.layerloom", "Later")
    assert user.document.dataset is None
    assert "no longer at" in user.window.inspector.data.problems.shown[0][0]
    user.press("Ctrl+O", tmp_path / "a.layerloom", "Find the file…", moved)
    user.wait_for_data()
    assert user.document.project.data.source == user.document.dataset.recipe.source == str(moved.resolve())
    assert user.document.modified


def test_a_trained_project_that_came_alone_asks_for_its_data_only_when_told_to(user, cells, tmp_path):
    load(user, cells)
    user.document.set_weights(complete_weights(user.document.analysis, {}, 0), user.document.dataset.schema)
    user.press("Ctrl+S", tmp_path / "a")
    moved = cells.rename(tmp_path / "moved.npz")
    user.press("Ctrl+O", tmp_path / "a.layerloom")
    user.qtbot.waitUntil(lambda: user.window.workspace.page == "results")
    user.window.reveal("data")
    sources = user.window.data.page.sources
    assert "predicts as it is" in sources.absence.label.text() and not (sources.failure.isVisible() or user.read)
    user.click(sources.find_button, "Find the file…", moved)
    user.wait_for_data()
    assert user.document.dataset.recipe.source == str(moved.resolve()) and not sources.absence.isVisible()
    (tmp_path / "a.runs").mkdir()  # where it was trained, the data has simply moved
    user.press("Ctrl+O", tmp_path / "a.layerloom", "Don't save", "Later")
    assert "Where is the data now?" in user.read[-1]


def test_data_on_another_computer_is_read_only_on_request(user, cells, tmp_path, monkeypatch):
    Model(replace(user.document.project, data=DataRecipe(str(cells)))).save(tmp_path / "a.layerloom")
    monkeypatch.setattr(keeper, "is_on_another_computer", lambda source, beside: source.endswith("cells.npz"))
    user.press("Ctrl+O", tmp_path / "a.layerloom")
    user.window.reveal("data")
    sources = user.window.data.page.sources
    assert "on another computer" in sources.absence.label.text() and not user.window.data.keeper.state.loading
    user.click(sources.find_button)
    user.wait_for_data()
    type_into(user.window.inspector.data.split.editors["validation"], "0.5")
    user.wait_for_data()
    assert len(user.document.dataset.train) == 30
