"""Whatever happens while the page is at work."""

import threading
from dataclasses import replace

import numpy as np
import pytest

from layerloom import core as ll
from layerloom.app.window.results import feed
from layerloom.core.data.progress import report_progress
from layerloom.core.model import Model
from layerloom.core.project import Project
from layerloom.widgets.results.page import PROJECTION
from support.results_page import blobs, picture_network, trained


@pytest.fixture
def calls(monkeypatch):
    """The networks that were judged. While `calls.go` is clear, judging goes on until it is abandoned."""

    class Calls(list):
        go = threading.Event()

    def judge(runner, network, **others):
        made.append(network)
        while not made.go.wait(0.002):
            report_progress("Waiting")
        return real(runner, network, **others)

    made, real = Calls(), feed.judge
    made.go.set()
    monkeypatch.setattr(feed, "judge", judge)
    return made


def test_the_page_is_not_even_made_until_it_is_shown(user):
    assert user.window.results._parts is None


def test_a_hidden_page_does_nothing_and_catches_up_when_shown(reader, calls, tmp_path):
    data, _, _ = blobs(tmp_path)
    model = trained(picture_network(), data, 1)
    reader.open(model.reset(), data)
    reader.window.reveal("network")
    reader.document.set_weights(model.weights)
    reader.user.qtbot.wait(30)
    assert len(calls) == 1
    reader.window.reveal("results")
    reader.settle()
    assert len(calls) == 2 and reader.page.judged.results.accuracy == pytest.approx(model.evaluate(data).accuracy)


def test_stale_work_is_abandoned_through_edits_other_projects_and_closing(reader, calls, tmp_path):
    data, _, _ = blobs(tmp_path)
    model, document = trained(picture_network(), data, 1), reader.document
    other, _, _ = blobs(tmp_path, 3)
    reader.open(model, data)
    reader.go_to(PROJECTION)
    for change, classes in (
        (lambda: document.edit(replace(document.project, graph=picture_network(5)), "Break"), None),
        (document.undo, 4),
        (lambda: document.replace(Model(Project(picture_network(3))), dataset=other), 3),
        (lambda: document.replace(Model(Project(ll.chain(ll.Input((2,)), ll.Dense(2), ll.Output())))), None),
        (lambda: document.replace(model, dataset=data), 4),
    ):
        calls.go.clear()
        busy, before = reader.page.judged is not None, len(calls)
        document.set_weights({})
        reader.wait(lambda busy=busy, before=before: not busy or len(calls) > before)
        change()
        reader.window.reveal("results")
        calls.go.set()
        reader.settle()
        assert (reader.page.judged and len(reader.page.judged.results.classes)) == classes
        reader.page.grab()
    calls.go.clear()
    before = len(calls)
    document.set_weights({})
    reader.wait(lambda: len(calls) > before)
    reader.window.shutdown()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("Results")]


def test_a_live_run_is_judged_only_now_and_then_and_at_its_end(reader, calls, tmp_path, monkeypatch):
    monkeypatch.setattr(feed, "LEAST_REST", 1000)
    data, x, y = blobs(tmp_path)
    project = Project(picture_network())
    reader.open(Model(replace(project, training=project.training.replace(epochs=1_000_000, threads=1))), data)
    stage, actions, steps = reader.stage, reader.window.training.actions, set()
    actions.train.trigger()
    reader.wait(lambda: stage.is_live and stage.step and reader.parts.feed.moment.step is not None)
    before = len(calls)
    reader.wait(lambda: steps.add(stage.step) or len(steps) > 4)
    assert len(calls) <= before + 1
    actions.stop.trigger()
    reader.wait(lambda: not reader.window.training.is_running)
    reader.settle()
    answers = reader.document.model().predict(x[data.validation.rows]).argmax(1)
    assert reader.page.judged.results.accuracy == np.mean(answers == y[data.validation.rows])

    actions.afresh.trigger()
    reader.wait(lambda: stage.is_live)
    reader.document.replace(Model(project), dataset=data)
    reader.window.reveal("results")
    reader.settle()
    assert "untrained" in reader.warning
