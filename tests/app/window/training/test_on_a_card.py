"""What a graphics card adds to a run: a first compile, and failure. The processor's engine plays the card."""

import threading
import time
from collections.abc import Mapping

import pytest

from layerloom.app.window.training import run as run_module
from layerloom.core.cluster.site import Site
from layerloom.core.engine.cpu.engine import Engine
from layerloom.core.engine.devices import DeviceError
from layerloom.core.training import guard, session
from support.training_window import ENDLESS, same_weights, trained_headless


class Lost(Mapping):
    def __len__(self, *key):
        raise DeviceError("The card failed.")

    __iter__ = __getitem__ = __len__


def test_the_first_compile_shows_its_progress_and_can_be_stopped(make_desk, monkeypatch):
    def compile_for(device, precision, go_on):
        while go_on(0.25):
            time.sleep(0.01)
        return False

    monkeypatch.setattr(run_module, "compile_for", compile_for)
    desk = make_desk()
    desk.controls.choose_site(Site("cuda"))
    desk.train.trigger()
    desk.wait(lambda: desk.status.startswith("Compiling for the graphics card"))
    assert desk.controls.progress.bar.value() == 250
    desk.stop.trigger()
    desk.wait_for_end()
    assert (desk.status, desk.failures) == ("Stopped. The weights are as they were.", [])


@pytest.mark.parametrize("stops", [False, True], ids=["in a step", "while stopping"])
def test_a_failure_keeps_the_last_copy_that_left_the_card(make_desk, monkeypatch, stops):
    failed, weights, are_finite = threading.Event(), Engine.weights, Engine.weights_are_finite

    def check(engine):
        if failed.is_set() and not stops:
            raise DeviceError("The card failed.")
        return are_finite(engine)

    monkeypatch.setattr(guard, "_ANCHOR_SECONDS", 0)
    monkeypatch.setattr(guard, "_ANCHOR_SHARE", 1e9)
    monkeypatch.setattr(Engine, "weights", lambda *parts: Lost() if failed.is_set() else weights(*parts))
    monkeypatch.setattr(Engine, "weights_are_finite", check)
    monkeypatch.setattr(session, "next_moment", lambda *steps: 10**9)
    monkeypatch.setattr(session, "_FIRST_CHECKPOINT_SECONDS", 1e9)
    monkeypatch.setattr(session, "CHECKPOINT_SECONDS", 1e9)
    desk = make_desk(epochs=ENDLESS)
    desk.train.trigger()
    desk.wait(lambda: desk.steps > 20)
    run, seen = desk.controls.run, desk.steps
    failed.set()
    if stops:
        desk.stop.trigger()
    run.worker.join()
    failed.clear()
    desk.wait_for_end()
    kept = run.recorder.run.checkpoint()
    assert kept.step >= seen
    assert desk.failures == [desk.status]
    assert f"The card failed. The weights from step {kept.step:,} are kept. To go on" in desk.status
    assert same_weights(desk.document.weights, kept.weights)
    assert same_weights(kept.weights, trained_headless(run.start.project, run.start.data, steps=kept.step))
