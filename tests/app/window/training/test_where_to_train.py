import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from layerloom.app.window.training.site_choice import SiteChoice
from layerloom.core.cluster.errors import ClusterError
from layerloom.core.cluster.site import HERE, TRUST_WARNING, Site
from layerloom.core.cluster.status import WorkerStatus
from layerloom.core.engine.devices import CUDA_NOTE, DeviceOffer
from layerloom.core.training.trainer import Trainer
from support.clusters import be_patient, distance, local_workers, unanswered
from support.training_window import ENDLESS, same_weights, stripes, trained_headless

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def choose_for():
    made = []

    def make(desk):
        made.append(SiteChoice(desk.controls, desk.views))
        return made[-1]

    yield make
    for choice in made:
        choice.shutdown()
    for thread in threading.enumerate():
        if thread.name == "layerloom-background":
            thread.join()


def rows(table):
    items = map(table.topLevelItem, range(table.topLevelItemCount()))
    return [[item.text(column) for column in range(4)] for item in items]


def test_the_toolbar_offers_the_card_only_if_it_can_be_used(user, monkeypatch):
    asked_on, offer = [], DeviceOffer("cuda", "A & B", "Untried.", "<b>No driver</b> is installed.")

    def devices():
        asked_on.append(threading.current_thread())
        return DeviceOffer("cpu", "Processor"), offer

    monkeypatch.setattr("layerloom.app.window.training.site_choice.devices", devices)
    button = user.window.training.progress.site_button
    assert (button.isVisible(), button.text(), button.processor.isChecked(), asked_on) == (True, "CPU", True, [])
    for _ in range(2):
        user.choose(user.window.menus.actions["where_to_train"])
        user.qtbot.waitUntil(lambda: button.card_note.text() == "<b>No driver</b> is installed.\nUntried.")
        assert (button.card_note.isVisible(), button.card.isEnabled()) == (True, False)
        button.choices.close()
    assert [thread is threading.main_thread() for thread in asked_on] == [False]
    button.show_card(DeviceOffer("cuda", "A & B", "Untried."))
    project = user.document.project
    user.choose(button.card)
    assert (user.window.training.site, button.text(), button.processor.isChecked()) == (Site("cuda"), "GPU", False)
    assert user.document.project is project
    user.choose(button.processor)
    assert user.window.training.site == HERE


def test_a_cluster_is_chosen_with_a_warning_and_remembered(make_desk, choose_for):
    pytest.importorskip("distributed")
    choice = choose_for(desk := make_desk())
    choice.button.cluster.trigger()
    dialog = choice.dialog
    assert (dialog.warning.isVisible(), dialog.warning.text()) == (True, TRUST_WARNING)
    assert (choice.button.cluster.isChecked(), choice.button.processor.isChecked()) == (False, True)
    for typed, complaint in (("", "Type the address"), ("lab server", "“lab server” is not")):
        dialog.address.setText(typed)
        QTest.mouseClick(dialog.use, LEFT)
        assert (dialog.verdict.text().startswith(complaint), dialog.isVisible()) == (True, True)
    dialog.report("", [WorkerStatus("tcp://a:1", "<i>a</i>", 4, "left out", None, "It has no card.")])
    assert rows(dialog.table) == [["<i>a</i>", "4", "–", "Left out. It has no card."]]
    dialog.address.setText("127.0.0.1")
    dialog.mode.setCurrentIndex(1)
    dialog.cards.setChecked(True)
    assert (dialog.card_note.isVisible(), dialog.card_note.text()) == (bool(CUDA_NOTE), CUDA_NOTE)
    QTest.keyClick(dialog.address, Qt.Key.Key_Return)
    site = Site("cuda", cluster="127.0.0.1:8786", merge_every=10)
    assert (desk.controls.site, choice.button.text(), dialog.isVisible()) == (site, "Cluster", False)
    later = choose_for(other := make_desk())
    assert other.controls.site == site
    later.button.processor.trigger()
    later.button.cluster.trigger()
    assert (other.controls.site, later.dialog.site()) == (HERE, site)


def test_without_dask_the_dialog_says_how_to_get_it(desk, choose_for, monkeypatch):
    monkeypatch.setattr("layerloom.core.extras.find_spec", lambda module: None)
    choice = choose_for(desk)
    choice.button.workers.trigger()
    assert "pip install" in choice.dialog.verdict.text()
    assert not (choice.dialog.use.isEnabled() or choice.dialog.test.isEnabled())


def test_an_address_that_does_not_answer_fails_the_test_and_the_run_and_can_be_stopped(desk, choose_for, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("layerloom.core.cluster.contact.CONNECT_SECONDS", 0.2)
    choice = choose_for(desk)
    with unanswered(listening=True) as address:
        choice.button.cluster.trigger()
        choice.dialog.address.setText(address)
        QTest.mouseClick(choice.dialog.test, LEFT)
        desk.wait(lambda: choice.dialog.verdict.text().startswith(f"No Dask scheduler answers at {address}."))
        QTest.mouseClick(choice.dialog.use, LEFT)
        desk.train.trigger()
        desk.wait(lambda: desk.failures)
        assert desk.failures.pop().startswith("No Dask scheduler answers")
        monkeypatch.setattr("layerloom.core.cluster.contact.CONNECT_SECONDS", 10_000)
        desk.train.trigger()
        desk.wait(lambda: desk.status == f"Connecting to the cluster at {address}…")
        desk.controls.end_now()
    assert (desk.status, desk.failures) == ("Stopped. The weights are as they were.", [])


def test_a_run_on_workers_is_watched_paused_and_stopped_even_if_they_hang(make_desk, choose_for, monkeypatch):
    pytest.importorskip("distributed")
    be_patient(monkeypatch)
    monkeypatch.setattr("layerloom.app.window.training.run.HELD_UP_SECONDS", 0.2)
    choice = choose_for(desk := make_desk(epochs=ENDLESS))
    choice.button.workers.trigger()
    dialog = choice.dialog
    dialog.count.setValue(1)
    QTest.mouseClick(dialog.test, LEFT)
    desk.wait(lambda: dialog.verdict.text() == "The connection works: 1 worker can train.")
    assert [row[2:] for row in rows(dialog.table)] == [["–", "Ready"]]
    QTest.mouseClick(dialog.use, LEFT)
    desk.step.trigger()
    desk.wait(lambda: desk.steps or desk.failures)
    assert desk.failures == []
    desk.step.trigger()
    desk.wait(lambda: desk.steps == 2 and desk.controls.run.worker.is_resting)
    desk.controls.sync_weights()
    assert (
        distance(desk.document.weights, trained_headless(desk.document.project, desk.document.dataset, steps=2)) < 1e-4
    )
    desk.pause.trigger()
    choice.button.workers.trigger()
    desk.wait(lambda: [row[3] for row in rows(dialog.table)] == ["Training"] and desk.steps > 10)
    assert rows(dialog.table)[0][2] != "–"
    (worker,) = local_workers()
    worker.suspend()
    desk.wait(lambda: desk.status.endswith("waiting for workers…"))
    desk.controls.shutdown()
    assert (desk.status, local_workers()) == (f"Stopped. The weights from step {desk.steps:,} are kept.", [])


def test_losing_the_cluster_keeps_the_last_step_and_says_how_to_go_on(desk, monkeypatch):
    advance = Trainer.advance

    def lost_at_7(trainer, most):
        if trainer.step == 7:
            raise ClusterError("The connection was lost.")
        return advance(trainer, 1)

    monkeypatch.setattr(Trainer, "advance", lost_at_7)
    desk.train.trigger()
    desk.wait(lambda: desk.failures)
    monkeypatch.setattr(Trainer, "advance", advance)
    assert desk.failures[0].startswith("The connection was lost. The weights from step 7 are kept. To go on, choose")
    run, expected = desk.controls.library.recorder.run, trained_headless(desk.document.project, stripes(), steps=7)
    assert same_weights(desk.document.weights, expected)
    assert same_weights(run.checkpoint().weights, expected)
    assert run.record().ending == "stopped"
