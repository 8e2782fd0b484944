import time
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt, QTimer

from layerloom.app.window.training.run import LONGEST_STRIDE, Worker
from layerloom.app.window.training.watch import TICK_MS
from layerloom.core.training.steering import with_frozen
from layerloom.core.training.trainer import Trainer
from support.training_window import ENDLESS, STEPS_PER_EPOCH, same_weights, stripes, trained_headless


def test_one_click_trains_to_the_same_weights_as_without_a_window(desk):
    assert desk.enabled() == ["Train", "Step"]
    desk.train.trigger()
    desk.wait_for_end()
    document = desk.document
    assert same_weights(document.weights, trained_headless(document.project, document.dataset))
    assert document.project.schema == document.dataset.schema and document.modified
    assert desk.steps == 3 * STEPS_PER_EPOCH and desk.controls.history.accuracy.validation.count == 3
    assert desk.messages == ["Training afresh. Click a layer to look inside it.", desk.status]
    assert desk.status.startswith("Trained for 3 epochs: validation accuracy")
    assert desk.enabled() == ["Train", "Step"] and not desk.failures


def test_stepping_pausing_and_resuming_change_no_bit(make_desk):
    desk = make_desk(epochs=2000)
    for count in range(1, STEPS_PER_EPOCH + 2):
        desk.step.trigger()
        desk.wait(lambda count=count: f"paused after step {count} of" in desk.status)
        assert desk.steps == count
    assert desk.enabled() == ["Resume", "Step", "Stop"] and desk.controls.history.loss.validation.count == 1
    for _ in range(5):
        desk.pause.trigger()
        desk.controls.sync_weights()
        desk.pause.trigger()
        desk.step.trigger()
    desk.pause.trigger()
    desk.wait_for_end()
    assert desk.steps == 2000 * STEPS_PER_EPOCH
    assert same_weights(desk.document.weights, trained_headless(desk.document.project, desk.document.dataset))


def test_a_paused_run_stores_its_weights_and_leaves_no_timer_ticking(make_desk):
    desk = make_desk(epochs=ENDLESS)
    desk.train.trigger()
    desk.wait_for_steps()
    assert desk.enabled() == ["Pause", "Stop"]
    desk.wait(lambda: "samples/s" in desk.status and "left" in desk.status)
    desk.pause.trigger()
    desk.wait(lambda: not any(timer.isActive() for timer in desk.controls.findChildren(QTimer)))
    document = desk.document
    assert same_weights(document.weights, trained_headless(document.project, document.dataset, steps=desk.steps))


def test_stop_keeps_the_weights_of_the_last_step(make_desk):
    desk = make_desk(epochs=ENDLESS)
    desk.train.trigger()
    desk.wait_for_steps()
    desk.stop.trigger()
    desk.wait_for_end()
    document = desk.document
    assert same_weights(document.weights, trained_headless(document.project, document.dataset, steps=desk.steps))
    assert desk.messages[1:] == [f"Stopped. The weights from step {desk.steps:,} are kept."]


def test_sync_gives_newer_weights_even_when_nobody_watches(make_desk):
    desk = make_desk(epochs=ENDLESS)
    desk.views.hide()
    desk.train.trigger()
    desk.wait_for_steps()
    desk.controls.sync_weights()
    first = desk.document.weights
    desk.wait_for_steps()
    desk.controls.sync_weights()
    assert first and not same_weights(first, desk.document.weights) and desk.controls.is_running


def test_with_trained_weights_train_offers_to_continue_or_start_afresh(desk, qtbot):
    document, menu = desk.document, desk.controls.actions.start_menu
    desk.train.trigger()
    assert not menu.isVisible()
    desk.wait_for_end()
    first = document.weights

    desk.train.trigger()
    assert menu.isVisible() and not desk.controls.is_running
    qtbot.keyClick(menu, Qt.Key.Key_Return)
    desk.wait_for_end()
    assert same_weights(document.weights, trained_headless(document.project, document.dataset, first))
    assert desk.controls.history.reached == 6

    desk.controls.actions.afresh.trigger()
    desk.wait_for_end()
    assert same_weights(document.weights, first) and desk.controls.history.reached == 3


def test_step_from_idle_never_throws_trained_weights_away(desk):
    desk.train.trigger()
    desk.wait_for_end()
    document, trained = desk.document, desk.document.weights
    desk.step.trigger()
    desk.wait(lambda: document.weights is not trained)
    assert same_weights(document.weights, trained_headless(document.project, document.dataset, trained, steps=1))


def test_continuing_keeps_the_class_order_and_refuses_other_classes(desk):
    desk.train.trigger()
    desk.wait_for_end()
    schema = desk.document.project.schema
    desk.document.set_dataset(stripes(schema.classes[::-1]))
    desk.controls.actions.carry_on.trigger()
    desk.wait_for_end()
    assert desk.document.project.schema == schema and not desk.failures
    desk.document.set_dataset(stripes(("a", "b", "c")))
    desk.controls.actions.carry_on.trigger()
    assert "train afresh" in desk.failures[0] and not desk.controls.is_running
    desk.controls.actions.afresh.trigger()
    desk.wait_for_end()
    assert desk.document.project.schema.classes == ("a", "b", "c")


def test_slow_motion_rests_after_each_stride_and_changes_no_bit(desk, monkeypatch):
    rests, start = [], Worker.start

    def note_rests(worker):
        worker._stop.wait = rests.append
        start(worker)

    monkeypatch.setattr(Worker, "start", note_rests)
    desk.controls.toggle_slow_motion()
    desk.train.trigger()
    desk.wait_for_end()
    assert len(rests) >= 3 * STEPS_PER_EPOCH and 0 < max(rests) <= LONGEST_STRIDE
    assert same_weights(desk.document.weights, trained_headless(desk.document.project, desk.document.dataset))


@pytest.mark.parametrize("action", ["train", "step"])
def test_a_broken_graph_or_no_data_says_why(desk, action):
    desk.edit(graph=desk.document.project.graph.remove("relu1"))
    getattr(desk, action).trigger()
    assert desk.status == "Can't train until the problem at “dropout1” is mended."
    desk.document.undo()
    assert "dropout1" not in desk.status
    desk.document.set_dataset(None)
    getattr(desk, action).trigger()
    broken, (no_data,) = desk.messages[-1], desk.failures
    assert "Nothing feeds “dropout1”" in broken and "no data" in no_data and not desk.controls.is_running


@pytest.mark.parametrize("start", ["carry_on", "afresh", "step"])
def test_a_run_that_blows_up_at_once_leaves_the_trained_weights(desk, start):
    desk.train.trigger()
    desk.wait_for_end()
    trained = desk.document.weights
    desk.edit(training=replace(desk.document.project.training, optimizer="sgd", learning_rate=1e30))
    if start == "step":
        desk.step.trigger()
        desk.wait(lambda: desk.document.weights is not trained)
        desk.pause.trigger()
    else:
        getattr(desk.controls.actions, start).trigger()
    notice = desk.controls.curves.notice
    desk.wait(notice.isVisible)
    assert "learning rate" in notice.label.text() and notice.label.text().endswith("The run is back at its start.")
    assert same_weights(desk.document.weights, trained) and desk.enabled() == ["Resume", "Step", "Stop"]
    desk.controls.end_now()
    assert desk.status == "Stopped. The weights are as they were." and same_weights(desk.document.weights, trained)
    desk.document.undo()
    desk.controls.actions.carry_on.trigger()
    desk.wait_for_end()
    history = desk.controls.history
    assert history.reached == (3 if start == "afresh" else 6) and history.loss.training.points()[1].max() < 2


def test_a_run_that_blows_up_later_pauses_with_the_last_weights_that_proved_good(make_desk):
    desk = make_desk(optimizer="sgd")
    project = desk.document.project
    for count in (1, 2, 3):
        desk.step.trigger()
        desk.wait(lambda count=count: f"after step {count} " in desk.status)
    desk.edit(training=project.training.replace(learning_rate=1e30))
    desk.pause.trigger()
    desk.wait(desk.controls.curves.notice.isVisible)
    assert "paused after step 3 " in desk.status and desk.steps == 3
    assert same_weights(desk.document.weights, trained_headless(project, desk.document.dataset, steps=3))
    desk.controls.curves.notice.button.click()
    desk.wait_for_end()
    assert desk.controls.history.marks == [(0.5, "learning rate 0.1")] and desk.status.startswith("Trained for 3")


def test_scrubbing_and_the_film_change_no_bit(make_desk):
    desk = make_desk(epochs=200)
    travel, seen = desk.controls.travel, {}
    desk.train.trigger()
    desk.wait_for_steps()
    for step in (0, 3, 1):
        travel.go_to(step)
        desk.wait(lambda step=step: desk.stage.step == step or travel.step is None)
        seen[desk.stage.step] = desk.stage.subject.weights
    travel.toggle_film()
    desk.wait_for_end()
    project, data = desk.document.project, desk.document.dataset
    assert same_weights(desk.document.weights, trained_headless(project, data))
    assert all(same_weights(seen[step], trained_headless(project, data, steps=step)) for step in (0, 3, 1))


def test_freezing_everything_is_refused_and_the_run_goes_on(make_desk):
    desk = make_desk(epochs=ENDLESS)
    desk.train.trigger()
    desk.wait_for_steps()
    desk.edit(graph=with_frozen(desk.document.project.graph, {desk.id_of("conv1"), desk.id_of("dense1")}))
    desk.wait(lambda: desk.messages[1:])
    assert "nothing to learn" in desk.messages[1]
    desk.wait_for_steps()


def test_any_error_in_the_worker_is_said_and_the_last_good_weights_stay(desk, monkeypatch):
    desk.step.trigger()
    desk.wait(lambda: desk.document.weights)
    good = desk.document.weights
    monkeypatch.setattr(Trainer, "advance", lambda *_: 1 / 0)
    desk.pause.trigger()
    desk.wait_for_end()
    (failure,) = desk.failures
    assert "ZeroDivisionError" in failure and failure.endswith("The weights from step 1 are kept.")
    assert same_weights(desk.document.weights, good)


def test_a_run_that_cannot_be_beside_its_project_is_kept_and_listed_all_the_same(desk, tmp_path):
    (tmp_path / "a.runs").write_text("in the way")
    desk.document.mark_saved(tmp_path / "a.layerloom")
    desk.train.trigger()
    desk.wait_for_end()
    desk.wait(lambda: [entry.state for entry in desk.controls.library.entries] == ["finished"])
    assert desk.controls.curves.notice.label.text().startswith("The run is now kept in") and not desk.failures
    assert same_weights(desk.controls.library.entries[0].run.checkpoint().weights, desk.document.weights)


def test_a_hint_is_shown_over_the_curves_and_the_run_goes_on(make_desk):
    desk = make_desk(epochs=ENDLESS, learning_rate=1e-9)
    desk.train.trigger()
    desk.wait(desk.controls.curves.notice.isVisible)
    assert desk.controls.curves.notice.label.text().startswith("The loss has stalled")
    desk.wait_for_steps()


def test_the_views_get_a_snapshot_when_the_window_asks_and_none_in_vain(make_desk, monkeypatch):
    monkeypatch.setattr("layerloom.app.window.training.run.UNWATCHED_INTERVAL", 1e9)
    desk = make_desk(epochs=ENDLESS)
    desk.train.trigger()
    desk.wait_for_steps()
    worker = desk.controls.run.worker
    for timer in desk.controls.findChildren(QTimer):
        timer.stop()
    for _ in range(2):
        desk.wait(lambda: not worker.wants_snapshot)
        before = worker.fresh_snapshot(60)
        time.sleep(0.2)
        assert worker.latest is before
        worker.wants_snapshot = True
        desk.wait(lambda before=before: worker.latest.step > before.step)
    assert TICK_MS < 90  # ten frames a second, with a margin
