"""The table of runs, the timeline and steering, in the whole window."""

import csv
import gc
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from layerloom.app.window.main_window import MainWindow
from layerloom.app.window.training.rate_dialog import RateDialog
from layerloom.core import Dense, Model, load, load_data
from layerloom.core.runs.reading import list_runs
from layerloom.core.runs.untitled import UntitledFolder
from layerloom.widgets.runs.differences_dialog import DifferencesDialog
from support.commands import run as command
from support.datasets import same_weights, save_npz, stripes
from support.editor import dispose, show
from support.sessions import go, lively, open_session, plainly
from support.training_window import ENDLESS, PATIENCE


class Trainee:
    def __init__(self, user, folder):
        x, y = stripes()
        self.user, self.window, self.document = user, user.window, user.document
        self.controls, self.table = user.window.training, user.window.runs.browser.table
        self.actions, self.stage = user.window.menus.actions, user.window.stage
        self.data = load_data(save_npz(folder / "stripes.npz", x=x, y=y), validation=0.25)
        self.project = replace(lively(epochs=3), data=self.data.recipe, schema=self.data.schema)

    def wait(self, condition):
        self.user.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def set(self, **settings):
        project = self.document.project
        self.document.edit(replace(project, training=project.training.replace(**settings)), "edit")

    def start(self, **settings):
        self.set(**settings)
        self.controls.actions.afresh.trigger()
        self.wait(lambda: (self.controls.run and self.controls.run.pace.step) or not self.controls.is_running)

    def train(self, **settings):
        self.start(**settings)
        self.settle()
        return self.document.weights

    def settle(self):
        self.wait(lambda: not (self.controls.is_running or self.controls.library.errands.is_busy))

    def rows(self):
        return [(item.text(0), item.text(4)) for item in self.table.items.values()]

    def pick(self, *names):
        self.window.reveal("runs")
        self.table.select([key for key, item in self.table.items.items() if item.text(0) in names])

    def expected(self, until=None, steering=(), **settings):
        project = replace(self.project, training=self.project.training.replace(**settings))
        return plainly(project, until, self.data, steering)


@pytest.fixture
def me(user, tmp_path):
    me = Trainee(user, tmp_path)
    user.document.replace(Model(me.project), dataset=me.data)
    return me


def test_an_untitled_projects_runs_follow_it_through_save_and_save_as(me, tmp_path):
    me.train()
    untitled = me.controls.library.folders[0]
    me.start(epochs=ENDLESS)
    me.user.press("Ctrl+S", tmp_path / "a")
    me.wait(lambda: len(list_runs(tmp_path / "a.runs")) == 2 and not untitled.exists())
    me.window.dialogs.folder = tmp_path / "a.runs"  # where the dialog finds no file to select
    me.user.press("Ctrl+Shift+S", tmp_path / "b")
    me.wait(lambda: len(list_runs(tmp_path / "b.runs")) == 2)
    me.controls.end_now()
    me.settle()
    assert me.rows() == [("Run 2", "stopped"), ("Run 1", "finished")] and len(list_runs(tmp_path / "a.runs")) == 2
    run = list_runs(tmp_path / "b.runs")[1]
    assert same_weights(run.checkpoint().weights, me.document.weights) and np.isfinite(run.steps()["loss"]).all()
    assert run.project().data == me.data.recipe and len(run.steps()) == me.controls.history.loss.training.count


def test_a_command_lines_run_opens_with_its_timeline_and_becomes_a_film(me, tmp_path):
    Model(me.project).save(tmp_path / "p.layerloom")
    command("train", tmp_path / "p.layerloom")
    me.window.files.open(tmp_path / "p.layerloom")
    me.wait(lambda: me.controls.travel.steps and me.document.dataset)
    assert me.controls.history.reached == 3 and list(me.stage.moments.steps) == list(range(13))
    slider = me.window.runs.timeline.strip.slider
    for step in (5, 0):
        slider.setValue(step)
        me.wait(lambda step=step: me.stage.step == step)
        assert same_weights(me.stage.subject.weights, me.expected(step)) and not me.stage.is_live
        assert me.controls.curves.panel.loss.place.getData()[0].tolist() == [step / 4] * 2
    me.user.press("Ctrl+]")
    me.wait(lambda: me.stage.step == 1)
    assert same_weights(me.stage.subject.earlier.weights, me.expected(0)) and me.stage.subject.data is not None
    slider.setValue(10)
    me.user.choose(me.actions["play_film"])
    me.wait(lambda: me.stage.step == 12)
    me.wait(lambda: me.stage.shows_document and not me.controls.travel.is_playing)
    me.wait(lambda: me.controls.engine.is_ready)
    me.user.choose(me.actions["save_film"], tmp_path / "film")
    me.wait((tmp_path / "film.gif").exists)
    with Image.open(tmp_path / "film.gif") as film:
        assert film.n_frames == 13
    assert not me.document.modified


def test_training_on_from_a_moment_is_a_new_run(me):
    me.train()
    me.controls.travel.go_to(4)
    me.user.choose(me.actions["train_from_here"])
    me.wait(lambda: me.rows() == [("Run 2", "finished"), ("Run 1", "finished")])
    first, second = list_runs(me.controls.library.folders[0])
    assert second.record().origin == "Run 1, step 4" and same_weights(second.timeline().weights(0), me.expected(4))
    assert same_weights(first.checkpoint().weights, me.expected())


def test_runs_are_overlaid_compared_renamed_restored_and_deleted(me, tmp_path):
    first = me.train()
    graph = me.document.project.graph
    me.document.edit(replace(me.document.project, graph=graph.replace_layer("dense1", Dense(2, bias=False))), "edit")
    second = me.train(learning_rate=0.02)
    me.pick("Run 1")
    me.table.rename_selected()
    editor = me.table.tree.focusWidget()
    editor.setText("=<b>slow</b>")
    QTest.keyClick(editor, Qt.Key.Key_Return)
    me.wait(lambda: me.controls.library.entries[1].name == "=<b>slow</b>")
    me.wait(lambda: me.window.runs.browser.shown == me.controls.library.entries[1])
    next(iter(me.table.items.values())).setCheckState(0, Qt.CheckState.Checked)
    me.window.reveal("curves")
    plot, runs = me.controls.curves.panel.loss, list_runs(me.controls.library.folders[0])
    me.wait(lambda: plot.overlays and len(plot.overlays[0][0].getData()[1]))
    assert np.array_equal(plot.overlays[0][0].getData()[1], runs[1].steps()["loss"])
    assert np.array_equal(plot.training.getData()[1], runs[0].steps()["loss"])

    me.user.choose(me.actions["save_figures"], tmp_path / "figures")
    me.user.choose(me.actions["save_curves"], tmp_path / "curves")
    me.wait(lambda: (tmp_path / "figures.csv").exists() and (tmp_path / "curves.png").exists())
    rows = list(csv.DictReader((tmp_path / "figures.csv").read_text("utf-8-sig").splitlines()))
    assert [row["run"] for row in rows] == ["'=<b>slow</b>"] * 12 + ["Run 2"] * 12
    assert np.array_equal(np.float32([row["loss"] for row in rows[:12]]), runs[0].steps()["loss"])
    assert float(rows[3]["validation_loss"]) == runs[0].epochs()[0].validation_loss

    me.user.click(me.table.compare)
    me.wait(lambda: me.window.findChild(DifferencesDialog))
    table = me.window.findChild(DifferencesDialog).table
    found = table.findItems("", Qt.MatchFlag.MatchContains | Qt.MatchFlag.MatchRecursive)
    cells = [[item.text(column) for column in range(3)] for item in found]
    assert ["learning rate", "0.001", "0.02"] in cells and ["dense1: bias", "on", "off"] in cells
    me.window.findChild(DifferencesDialog).close()

    me.user.click(me.table.restore, "Cancel")
    assert me.document.weights is second
    me.user.click(me.table.restore, "Replace")
    me.wait(lambda: me.document.project.graph == graph)
    assert same_weights(me.document.weights, first) and me.document.project.training == me.project.training

    me.user.click(me.table.delete, "Cancel")
    me.user.click(me.table.delete, "Delete")
    me.wait(lambda: me.rows() == [("Run 2", "finished")])
    assert not runs[0].folder.exists() and same_weights(me.document.weights, first)


def test_a_steered_and_stopped_run_resumes_to_the_same_bits_whatever_was_edited_since(me):
    conv = me.project.graph.node("conv1").id
    me.controls.actions.step.trigger()
    me.wait(lambda: me.document.weights)
    me.document.select([conv])
    me.user.choose(me.actions["freeze"])
    me.user.choose(me.actions["double_rate"])
    me.controls.actions.step.trigger()
    me.wait(lambda: "after step 2 " in me.controls.progress.label.text())
    assert me.controls.history.marks == [(0.25, "learning rate 0.002, froze conv1")] and not me.stage.is_live
    me.wait(lambda: me.controls.run.recorder.run.record().step == 2)  # a pause keeps a checkpoint
    me.controls.end_now()
    me.settle()
    me.set(seed=9, learning_rate=0.5)
    me.user.choose(me.actions["resume_run"])
    me.wait(lambda: me.rows() == [("Run 1", "finished")])
    steering = me.controls.library.entries[0].record.steering
    assert same_weights(me.document.weights, me.expected(steering=steering)) and len(steering) == 1
    np.testing.assert_equal(me.document.weights[conv], me.expected(1)[conv])
    assert me.controls.history.loss.training.count == 12 and len(me.controls.history.marks) == 1


def test_an_untitled_projects_run_is_recovered_after_a_crash(me):
    with pytest.raises(ZeroDivisionError), open_session(me.project, UntitledFolder().path, data=me.data) as session:
        go(session, 5)
        session.save()
        go(session, 7 // (session.trainer.step - 5))
    me.window.files.new_from_template("mlp")
    me.wait(me.window.runs.strays.recover.isVisible)
    me.user.click(me.window.runs.strays.recover, "Recover")
    me.wait(lambda: me.rows() == [("Run 1", "finished")])
    assert same_weights(me.document.weights, me.expected()) and not me.window.runs.strays.recover.isVisible()
    assert me.document.project.graph == me.project.graph and me.document.modified


def test_old_runs_of_unsaved_projects_go_only_when_the_user_says_so(me):
    old, recent = folders = UntitledFolder(), UntitledFolder()
    for folder in folders:
        folder.claim()
        with open_session(me.project, folder.path, data=me.data) as session:
            go(session, 1)
        folder.release()
    clear = me.window.runs.strays.clear
    for answer, left in (("Later", 1), ("Keep for 30 more days", 1), ("Delete", 0)):
        os.utime(old.path / "closed", (0, 0))
        me.controls.library.refresh()
        me.wait(clear.isVisible)
        me.user.click(clear, answer)
        me.settle()
        assert "Delete 1 old run?" in me.user.read[-1] and clear.isVisible() == (answer == "Later")
        assert (len(list_runs(old.path)), len(list_runs(recent.path))) == (left, 1)
    assert not old.path.exists()


def test_the_table_has_the_score_that_the_run_ended_on(me):
    me.train()
    (item,), last = me.table.items.values(), me.controls.history.accuracy.last_validation
    assert me.table.tree.headerItem().text(1) == "Last" and item.text(1) == f"{last:.1%}"
    assert me.window.runs.timeline.strip.label.text().startswith("The project's weights. Run 1 has")


def test_a_run_in_progress_is_listed_as_it_is_and_saving_keeps_a_checkpoint(me, monkeypatch):
    for name in ("CHECKPOINT_SECONDS", "_FIRST_CHECKPOINT_SECONDS"):
        monkeypatch.setattr(f"layerloom.core.training.session.{name}", 1e9)
    me.start(epochs=ENDLESS)
    run = me.controls.run
    me.wait(lambda: run.worker.epochs and me.rows())
    me.controls.library.changed.emit()
    (item,) = me.table.items.values()
    assert item.text(1).endswith("%") and item.text(3) != "0" and run.recorder.run.record().step == 0
    step = run.pace.step
    me.controls.sync_weights()
    me.wait(lambda: run.recorder.run.record().step >= step)
    me.controls.end_now()


def test_a_click_on_the_timeline_goes_straight_there(me):
    me.train()
    slider = me.window.runs.timeline.strip.slider
    assert slider.maximum() > 2 * slider.pageStep()
    me.user.qtbot.mouseClick(slider, Qt.MouseButton.LeftButton, pos=QPoint(2, slider.height() // 2))
    me.wait(lambda: me.stage.step == 0)


def test_a_run_of_the_first_format_offers_to_resume(me, tmp_path):
    shutil.copytree(Path(__file__).parents[3] / "fixtures/format-1", tmp_path / "old")
    (tmp_path / "old/stripes-runs").rename(tmp_path / "old/stripes.runs")
    shutil.copytree(tmp_path / "old", tmp_path / "twin")
    command("train", tmp_path / "twin/stripes.layerloom", "--resume")
    me.window.files.open(tmp_path / "old/stripes.layerloom")
    notice = me.controls.curves.notice
    me.wait(lambda: notice.isVisible() and me.document.dataset)
    me.user.click(notice.button)
    me.wait(lambda: me.rows() == [("Run 1", "finished")])
    assert same_weights(me.document.weights, load(tmp_path / "twin/stripes.layerloom").weights)
    assert me.controls.history.loss.by_epoch.count == 6


def test_divergence_offers_a_remedy_in_one_click(me):
    me.user.answers.append("Lower the rate to 0.1 and go on")
    weights = me.train(optimizer="sgd", learning_rate=1e30)
    assert "is too high. The run is back at" in me.user.read[-1] and me.rows() == [("Run 1", "finished")]
    steering = me.controls.library.entries[0].record.steering
    assert same_weights(weights, me.expected(None, steering, optimizer="sgd", learning_rate=1e30))
    assert me.document.project.training.learning_rate == 0.1 and me.controls.history.loss.training.count == 12


def test_the_finder_sets_the_rate_and_touches_no_weights(me):
    weights = me.train()
    me.user.press("F9")
    dialog = me.window.findChild(RateDialog)
    me.wait(dialog.take.isEnabled)
    rate = dialog.sweep.suggestion
    assert len(dialog.curve.getData()[0]) == len(dialog.sweep.rates) > 50
    me.user.click(dialog.take)
    assert me.document.project.training.learning_rate == rate and me.document.weights is weights


def test_closing_docks_and_the_window_in_mid_run_keeps_the_run(me, qtbot):
    for turn in range(4):
        window = show(qtbot, MainWindow(), 1366, 740)
        project = replace(me.project, training=me.project.training.replace(epochs=ENDLESS))
        window.document.replace(Model(project), dataset=me.data)
        controls = window.training
        controls.actions.afresh.trigger()
        me.wait(lambda controls=controls: controls.history.reached)
        recorder = controls.run.recorder
        for name in ("curves", "runs", "curves")[:turn]:
            window.workspace.docks[name].toggleViewAction().trigger()
            controls.travel.toggle_film()
            qtbot.wait(7 * turn)
        if turn % 2:
            window.menus.actions["find_rate"].trigger()
        window.files.may_discard = lambda: True
        assert window.close()
        assert same_weights(recorder.run.checkpoint().weights, window.document.weights)
        dispose(window)
        gc.collect()
