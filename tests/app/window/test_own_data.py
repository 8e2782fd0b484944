"""From a drop to a trained model, in the real window."""

import shutil
import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication, QWidget

from layerloom.app.window.data import attempt
from layerloom.core import Dense, analyse
from layerloom.core.data.loading import SAMPLE
from layerloom.core.data.progress import CancelledError, report_progress
from support.editor import type_into
from support.own_data import PATIENCE, cell_folder, cell_sheet, drop, pick, seed_table, settle, write_table


class Clicks(QObject):
    count = 0

    def eventFilter(self, target, event):
        self.count += event.type() == QEvent.Type.MouseButtonPress and isinstance(target, QWidget)
        return False


def edit_the_network(user):
    project = user.document.project
    user.document.edit(replace(project, graph=project.graph.replace_layer("dense1", Dense(77))), "change units")


@pytest.mark.parametrize(
    ("make", "name", "template"), [(cell_folder, "cells", "pictures"), (seed_table, "seeds.csv", "table-classes")]
)
def test_a_drop_reaches_a_trained_model_in_one_click(user, tmp_path, make, name, template):
    user.window.reveal("start")
    clicks = Clicks()
    QApplication.instance().installEventFilter(clicks)
    page = drop(user, make(tmp_path / name, 80))
    assert user.window.workspace.page == "data"
    assert page.audit.isVisible()
    assert f"“{template}” was drawn for this data" in page.next_step.label.text()
    user.click(page.next_step.train_button)
    QApplication.instance().removeEventFilter(clicks)
    user.qtbot.waitUntil(lambda: bool(user.document.weights) and not user.window.training.is_running, timeout=PATIENCE)
    assert clicks.count == 1
    assert user.document.model().evaluate(user.document.dataset).accuracy >= 0.85


def test_one_undo_takes_back_the_data_and_the_proposed_network(user, tmp_path):
    before = user.document.project
    drop(user, seed_table(tmp_path / "seeds.csv"))
    assert user.document.project.graph != before.graph
    assert user.document.name == "seeds"
    user.press("Ctrl+Z")
    settle(user)
    assert (user.document.project, user.document.name) == (before, "lenet5")
    assert user.document.dataset.recipe.source == SAMPLE


def test_an_edited_network_is_kept_and_fitted_on_request(user, tmp_path):
    edit_the_network(user)
    graph = user.document.project.graph
    page = drop(user, cell_folder(tmp_path / "cells"))
    assert user.document.project.graph == graph
    assert "can't train on this data yet" in page.next_step.label.text()
    assert not page.next_step.train_button.isVisible()
    user.click(page.next_step.fit_button)
    assert user.document.project.graph.node("dense1").layer.units == 77
    assert page.next_step.train_button.isVisible()


def test_a_trained_network_is_kept(user, tmp_path):
    user.choose(user.window.training.actions.step)
    user.qtbot.waitUntil(lambda: bool(user.document.weights), timeout=PATIENCE)
    user.window.training.end_now()
    graph = user.document.project.graph
    drop(user, seed_table(tmp_path / "seeds.csv"))
    assert user.document.project.graph == graph


def test_fitting_offers_a_template_where_the_network_cannot_suit(user, tmp_path):
    edit_the_network(user)
    page = drop(user, seed_table(tmp_path / "seeds.csv"))
    user.click(page.next_step.fit_button, "Keep my network")
    assert user.document.project.graph.node("dense1").layer.units == 77
    user.click(page.next_step.fit_button, "Use table-classes")
    assert user.document.analysis.errors == ()
    user.press("Ctrl+Z")
    assert user.document.project.graph.node("dense1").layer.units == 77


def test_a_picked_template_and_changed_settings_follow_the_working_size(user, tmp_path):
    page, document = drop(user, cell_folder(tmp_path / "cells")), user.document
    assert "24×24" in page.choices.originals.text()
    page.next_step.menu.aboutToShow.emit()
    user.choose(next(action for action in page.next_step.menu.actions() if action.text() == "separable"))
    document.edit(replace(document.project, training=document.project.training.replace(flip="both")), "flip")
    type_into(page.choices.editors["image_size"], "16x12")
    settle(user)
    assert document.project.graph.node("input").layer.shape == document.dataset.schema.inputs[0].shape == (1, 16, 12)
    assert (user.window.data.network.template, document.project.training.flip) == ("separable", "both")
    drop(user, seed_table(tmp_path / "seeds.csv"))
    assert (user.window.data.network.template, document.project.training.flip) == ("table-classes", "off")


@pytest.mark.parametrize("order", ["folder first", "sheet first", "together"])
def test_a_folder_and_a_sheet_are_joined(user, tmp_path, order):
    (tmp_path / "notes").mkdir()
    folder, sheet = cell_folder(tmp_path / "cells", flat=True), cell_sheet(tmp_path / "notes" / "labels.csv")
    drops = {"folder first": [[folder], [sheet]], "sheet first": [[sheet], [folder]], "together": [[sheet, folder]]}
    for paths in drops[order]:
        page = drop(user, *paths)
    schema = user.document.dataset.schema
    assert (schema.inputs[0].shape, schema.classes) == ((1, 24, 24), ("long", "round"))
    assert page.sources.joined.isVisible()
    assert "by file name" in page.sources.joined.label.text()
    assert user.window.data.network.template == "pictures"
    user.click(page.sources.undo_button)
    settle(user)
    assert user.document.project.data.joined is None
    assert not page.sources.joined.isVisible()


def test_a_sheet_can_be_used_without_the_folder_that_it_joined(user, tmp_path):
    (tmp_path / "notes").mkdir()
    drop(user, cell_folder(tmp_path / "cells", flat=True))
    page = drop(user, cell_sheet(tmp_path / "notes" / "labels.csv"))
    user.click(page.sources.alone_button)
    settle(user)
    recipe = user.window.data.keeper.state.draft or user.document.project.data
    assert (recipe.source, recipe.joined) == (str(tmp_path / "notes" / "labels.csv"), None)


def test_unrelated_data_replaces_the_last(user, tmp_path):
    folder, sheet = cell_folder(tmp_path / "cells"), seed_table(tmp_path / "seeds.csv")
    for path, template in ((folder, "pictures"), (sheet, "table-classes"), (folder, "pictures")):
        drop(user, path)
        recipe = user.document.project.data
        assert (recipe.source, recipe.joined, user.window.data.network.template) == (str(path), None, template)


def test_the_other_columns_become_a_second_input(user, tmp_path):
    page = drop(user, cell_folder(tmp_path / "cells", flat=True), cell_sheet(tmp_path / "labels.csv"))
    pick(user, page.choices.editors["second_input"], "a second input")
    analysis = analyse(user.document.project.graph, user.document.dataset.schema)
    assert (len(analysis.inputs), analysis.errors) == (2, ())


def test_a_folder_that_moved_away_from_its_sheet_is_asked_for(user, tmp_path):
    drop(user, cell_folder(tmp_path / "cells", flat=True), cell_sheet(tmp_path / "labels.csv"))
    user.press("Ctrl+S", tmp_path / "a")
    moved = shutil.move(tmp_path / "cells", tmp_path / "elsewhere")
    user.press("Ctrl+O", tmp_path / "a.layerloom", "Find the folder…", moved)
    settle(user)
    assert user.document.dataset.train.origins.files[0].startswith(str(moved))


def test_loading_shows_progress_and_can_be_cancelled(user, tmp_path, monkeypatch):
    stopped = threading.Event()

    def endless(recipe, **hints):
        try:
            while not stopped.wait(0.005):
                report_progress("Reading rows", 1, 4)
        except CancelledError:
            stopped.set()
            raise

    monkeypatch.setattr(attempt, "load_recipe", endless)
    dataset = user.document.dataset
    sources = drop(user, seed_table(tmp_path / "seeds.csv"), wait=False).sources
    user.qtbot.waitUntil(lambda: "Reading rows" in sources.loading.label.text(), timeout=PATIENCE)
    assert (sources.title.text(), user.window.data.page.body.isVisible()) == ("seeds.csv", False)
    assert 4 * sources.bar.value() == sources.bar.maximum()
    user.click(sources.cancel_button)
    assert stopped.wait(60)
    assert not sources.loading.isVisible()
    assert user.document.dataset is dataset
    assert not user.document.modified


def test_a_table_that_needs_a_choice_waits_for_it(user, tmp_path):
    page = drop(user, seed_table(tmp_path / "seeds.csv"))
    dataset = user.document.dataset
    pick(user, page.choices.editors["separator"], "semicolon")
    assert page.sources.failure.isVisible()
    assert not page.next_step.isVisible()
    assert user.document.dataset is dataset
    pick(user, page.choices.editors["separator"], "comma")
    assert not page.sources.failure.isVisible()
    assert user.document.project.data.separator == ","


def test_a_dropped_table_that_cannot_be_used_is_shown_and_can_be_given_up(user, tmp_path):
    dataset = user.document.dataset
    page = drop(user, write_table(tmp_path / "one.csv", [("kind",), *[("oat",), ("barley",)] * 5]))
    assert "one.csv" in page.sources.failure.label.text()
    assert page.choices.editors["separator"].isVisible()
    user.click(page.sources.dismiss_button)
    assert page.sources.title.text() == "Sample: Clothes"
    assert user.document.dataset is dataset
    assert not user.document.modified
