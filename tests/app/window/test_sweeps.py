from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from layerloom.core import Dense, Model, load, load_data
from layerloom.core.cluster.errors import ClusterError
from layerloom.core.project import Mark
from layerloom.core.runs.reading import list_runs
from layerloom.core.sweeps.store import list_sweeps
from layerloom.widgets.sweeps.dialog import SweepDialog
from support.datasets import same_weights
from support.editor import LEFT
from support.sweeping import blobs, small_model
from support.tables import save_table
from support.training_window import ENDLESS, PATIENCE


class Scientist:
    def __init__(self, user, folder):
        self.user, self.window, self.document = user, user.window, user.document
        self.panel, self.controls = user.window.sweeps.panel, user.window.sweeps.controls
        self.library, self.marks = user.window.training.library, user.window.inspector.marks
        rows = [[f"p{row // 6}", *x, "xyz"[y]] for row, (x, y) in enumerate(zip(*blobs(), strict=True))]
        path = save_table(folder / "t.csv", [["patient", *"abcd", "kind"], *rows])
        data = load_data(path, target="kind", group="patient", validation=0.25)
        self.document.replace(Model(replace(small_model().project, data=data.recipe, schema=data.schema)), dataset=data)
        self.units = (self.document.project.graph.node("dense1").id,), "units"
        self.window.reveal("sweeps")

    def wait(self, condition):
        self.user.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def settle(self):
        self.wait(lambda: not (self.controls.is_running or self.library.errands.is_busy))

    def ask(self):
        self.user.click(self.panel.sweep)
        return next(dialog for dialog in self.window.findChildren(SweepDialog) if dialog.isVisible())

    def start(self, setting, text, layers=()):
        self.marks.mark(layers, setting, text)
        self.user.click(self.ask().start)

    def adopt(self, number, *answers):
        self.panel.table.select(number)
        self.user.click(self.panel.adopt, *answers)
        self.settle()

    def start_endless(self):
        self.start("epochs", f"1, {ENDLESS}")
        self.wait(lambda: self.controls.job.sweeper and self.controls.job.sweeper.under_way.get((2, 0)))


@pytest.fixture
def me(user, tmp_path):
    return Scientist(user, tmp_path)


def retype(editor, text):
    editor.selectAll()
    QTest.keyClicks(editor, text)
    QTest.keyClick(editor, Qt.Key.Key_Return)


def test_grouped_cross_validation_is_one_button(me, tmp_path):
    assert me.panel.folds.text() == "5 grouped folds" and me.panel.empty.isVisible()
    before = me.document.project
    me.user.click(me.panel.cross_validate)
    me.settle()
    (trial,) = me.library.sweeps[0].record.trials
    assert f"Accuracy {trial.score:.1%} ± {trial.spread:.1%}" in me.panel.verdict.text()
    assert "by group" in me.panel.notes.text() and len(me.panel.plot.dots) == 5 and not me.panel.adopt.isVisible()
    assert me.document.project == before and not me.document.weights
    assert me.document.modified  # or the window would close on it without a word
    me.window.reveal("runs")
    table = me.window.runs.browser.table
    assert table.tree.topLevelItem(0).text(0) == "▾ Cross-validation 1 (5)"
    assert sorted(item.text(0) for item in table.items.values()) == [f"Fold {number}" for number in range(1, 6)]
    assert table.tree.header().length() <= table.tree.viewport().width() < 450
    me.user.click(me.panel.save, tmp_path / "folds.csv")
    me.wait((tmp_path / "folds.csv").exists)
    assert len((tmp_path / "folds.csv").read_text().splitlines()) == 6
    me.user.click(me.panel.delete, "Delete")
    me.settle()
    assert not (me.library.entries or me.library.sweeps) and me.panel.empty.isVisible()


def test_the_folds_answers_lead_on_to_the_final_model(me, tmp_path):
    me.user.click(me.panel.cross_validate)
    me.settle()
    me.user.click(me.panel.answers)
    dialog = me.window.sweeps.answers
    me.wait(lambda: dialog.held_out)
    assert (
        dialog.overview.headline.text().startswith("All folds:") and "of 120 samples" in dialog.overview.verdict.text()
    )
    me.user.click(dialog.overview.matrix.save, tmp_path / "matrix.csv")
    me.wait((tmp_path / "matrix.csv").exists)
    me.user.click(dialog.cancel_button)
    assert me.window.sweeps.answers is None and not me.window.training.is_running
    me.user.click(me.panel.final)
    me.wait(lambda: not me.window.training.is_running)
    assert me.window.workspace.page == "results" and me.document.model().untrained_layers == ()


def test_a_setting_is_marked_where_it_is_edited(me):
    inspector, project = me.window.inspector, me.document.project
    form = inspector.training
    me.user.click(form.ranges.buttons["learning_rate"])
    editor = form.ranges.editors["learning_rate"]
    assert editor.isVisible() and editor.text() == "0.001..0.1"
    retype(editor, "0..1")
    assert "above 0" in form.refusals["learning_rate"].text()
    retype(editor, "0.01, 0.1")
    first, second = (project.graph.node(name).id for name in ("dense1", "dense2"))
    me.document.select([first])
    rows = inspector.layer_page.form.ranges
    me.user.click(rows.buttons["units"])
    me.document.select([second])
    assert not (rows.buttons["units"].isChecked() or rows.editors["units"].isVisible())
    me.document.select([first, second])
    me.user.click(inspector.several_page.form.ranges.buttons["bias"])
    assert [(each.name, each.text) for each in me.marks.ranges(project)] == [
        ("learning-rate", "0.01, 0.1"),
        ("dense1.units", "4, 8, 16"),
        ("dense1+dense2.bias", "true, false"),
    ]
    assert (
        me.window.sweeps.prompt.text() == "Sweep over 3 settings…" and replace(me.document.project, marks=()) == project
    )
    me.document.edit(replace(me.document.project, graph=project.graph.remove(first)), "delete")
    assert [each.name for each in me.marks.ranges(me.document.project)] == ["learning-rate", "dense2.bias"]


def test_marks_are_saved_and_undone(me, tmp_path):
    me.marks.mark(*me.units, "3, 5")
    me.marks.mark((), "epochs", "1..4")
    me.user.press("Ctrl+S", tmp_path / "p.layerloom")
    me.settle()
    assert load(tmp_path / "p.layerloom").project.marks == (Mark(*me.units, "3, 5"), Mark((), "epochs", "1..4"))
    me.document.undo()
    assert me.document.modified and me.window.sweeps.prompt.text() == "Sweep over 1 setting…"
    assert not me.window.inspector.training.ranges.buttons["epochs"].isChecked()


def test_the_dialog_counts_the_runs_and_refuses_what_makes_no_sense(me):
    dialog = me.ask()
    assert not dialog.start.isEnabled()
    menu = dialog.add.menu().actions()[0].menu()
    menu.aboutToShow.emit()
    offered = {action.text(): action for action in menu.actions()}
    offered["Batch size"].trigger()
    dialog.folds.setCurrentIndex(2)
    assert dialog.summary.text().startswith("15 runs") and dialog.method.currentText().startswith("Grid")
    retype(dialog.editors["batch-size"], "4..64")
    assert dialog.isVisible() and dialog.method.currentText().startswith("Adaptive") and dialog.trials.value() == 20
    offered["Momentum"].trigger()
    assert "no effect" in dialog.refusal.text() and not dialog.start.isEnabled()
    dialog.reject()


def test_a_trial_is_picked_in_the_plot_and_adopted_in_one_undo_step(me):
    me.marks.mark((), "learning_rate", "0.05")
    me.marks.mark((me.document.project.graph.node("dense2").id,), "units", "3, 4")
    me.start("units", "1, 6", me.units[0])
    me.settle()
    before = me.document.project
    assert [item.text(1) for item in me.panel.table.items.values()][2:] == ["failed"] * 2
    small = next(dot for dot in me.panel.plot.dots if dot.number == 1)
    QTest.mouseClick(me.panel.plot, LEFT, pos=me.panel.plot.place_of(small).toPoint())
    assert small.is_marked and me.panel.adopt.text() == "Adopt trial 1"
    me.adopt(1)
    me.adopt(2)  # the weights that it replaces are safe in their run, so nothing is asked
    project, runs = me.document.project, list_runs(me.library.folders[0])
    assert (project.graph.node("dense1").layer, project.training.learning_rate) == (Dense(6), 0.05)
    assert same_weights(me.document.weights, runs[1].checkpoint().weights)
    me.document.undo()
    me.document.undo()
    assert me.document.project == before
    me.panel.table.select(3)
    assert "3 classes" in me.panel.verdict.text() and not me.panel.adopt.isEnabled()


def test_trained_weights_are_not_replaced_unasked(me):
    me.window.training.train(afresh=True)
    me.wait(lambda: not me.window.training.is_running)
    own = me.document.weights
    me.start("seed", "1, 2")
    me.settle()
    me.adopt(1, "Cancel")
    assert me.document.project.training.seed == 0
    me.adopt(1, "Settings only")
    assert me.document.project.training.seed == 1 and me.document.weights is own
    me.adopt(2, "Replace the weights")
    assert same_weights(me.document.weights, list_runs(me.library.folders[0])[2].checkpoint().weights)


def test_a_sweep_is_stopped_resumed_and_follows_the_project_when_it_is_saved(me, tmp_path):
    me.start_endless()
    me.user.click(me.panel.stop)
    me.settle()
    untitled = me.library.folders[0]
    step = list_runs(untitled)[1].record().step
    assert me.panel.table.items[2].text(1) == "stopped" and "Stopped after 1 of 2" in me.panel.notes.text()
    me.user.click(me.panel.resume)
    me.user.press("Ctrl+S", tmp_path / "p.layerloom")
    me.wait(
        lambda: me.controls.job and me.controls.job.sweeper and tmp_path in me.controls.job.sweeper.sweep.folder.parents
    )
    me.wait(lambda: list_runs(tmp_path / "p.runs")[1].record().step > step)
    me.window.shutdown()
    assert [run.record().ending for run in list_runs(tmp_path / "p.runs")] == ["", "stopped"] and not untitled.exists()
    assert list_sweeps([tmp_path / "p.runs"])[0].can_resume


def test_a_project_opens_with_the_sweep_that_it_was_left_in(me, tmp_path):
    me.marks.mark((), "epochs", f"1, {ENDLESS}")
    me.user.press("Ctrl+S", tmp_path / "p.layerloom")
    me.start_endless()
    me.window.files.new_from_template("mlp")
    me.settle()
    assert not (me.library.sweeps or me.marks.ranges(me.document.project))
    me.window.files.open(tmp_path / "p.layerloom")
    me.wait(lambda: me.library.sweeps)
    me.window.reveal("sweeps")
    me.wait(me.panel.resume.isVisible)
    assert [each.text for each in me.marks.ranges(me.document.project)] == [f"1, {ENDLESS}"]


def test_what_cannot_start_says_why(me):
    me.panel.folds.setValue(30)
    me.user.click(me.panel.cross_validate, "OK")
    assert "30 folds need at least 30 groups. It has 20 groups." in me.user.read[-1] and not me.controls.is_running
    me.window.data.keeper.adjust(replace(me.document.project.data, split_seed=1), "split anew")
    me.user.answers.append("OK")
    me.panel.cross_validate.click()
    assert "still being read" in me.user.read[-1] and not me.controls.is_running


def test_a_sweep_that_loses_its_cluster_says_how_to_go_on(me, monkeypatch):
    def lost(*_):
        raise ClusterError("The connection was lost.")

    monkeypatch.setattr("layerloom.core.sweeps.crews.Alone.collect", lost)
    me.user.click(me.panel.cross_validate, "OK")
    me.wait(me.panel.resume.isVisible)
    assert "was lost. What is done is kept. To go on, choose where to train, then press Resume." in me.user.read[-1]


def test_the_sweep_of_a_project_that_was_never_saved_comes_back_with_any_of_its_runs(me):
    me.start_endless()
    me.user.answers.append("Don't save")
    me.window.files.new_from_template("mlp")
    me.wait(lambda: [entry.stray for entry in me.library.entries] == [True, True])
    me.window.runs.past.restore(me.library.entries[-1])
    me.wait(lambda: me.library.sweeps and me.document.dataset)
    me.window.reveal("sweeps")
    me.user.click(me.panel.resume)
    me.wait(lambda: me.controls.job.sweeper and me.controls.job.sweeper.under_way.get((2, 0)))
    assert len(list_runs(me.library.folders[0])) == 2
