import importlib
import subprocess
import sys
import threading

import pytest

from layerloom.app.window.training import engine_start
from layerloom.core.engine import KernelBuild
from layerloom.core.errors import LayerloomError
from layerloom.widgets.views.pictures.kinds import Mosaic


@pytest.fixture
def build(monkeypatch):
    """A first start whose compiling lasts until the test lets it end."""

    class HeldBuild:
        done, total = 1, 4
        may_end = threading.Event()
        error = None

        def __init__(self, precision):
            self.precision = precision

        def wait(self, on_usable):
            type(self).allow = staticmethod(on_usable)
            self.may_end.wait()
            if self.error:
                raise self.error
            KernelBuild(self.precision).wait()

        def cancel(self):
            self.error = LayerloomError("Cancelled.")
            self.may_end.set()

    importlib.import_module("numba")  # so that the engine starts at once, whichever test comes first
    monkeypatch.setattr(engine_start, "KernelBuild", HeldBuild)
    monkeypatch.setattr(engine_start, "kernels_ready", lambda precision: False)
    return HeldBuild


def test_the_window_is_built_before_the_heavy_libraries_are_imported():
    script = """if True:
        import os, sys, threading
        from PySide6.QtWidgets import QApplication
        from layerloom.app.window.main_window import MainWindow
        application = QApplication(["layerloom", "-platform", "offscreen"])
        window = MainWindow()
        window.show()
        print({"numba", "pyqtgraph"} & {*sys.modules}, "Engine start" in {each.name for each in threading.enumerate()})
        while not (window.training.engine.is_ready or window.training.engine.is_compiling):
            application.processEvents()
        window.shutdown()
        sys.stdout.flush()
        os._exit(0)
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120, check=True)
    assert done.stdout.split() == ["set()", "False"]


def test_the_window_says_that_it_compiles_and_trains_when_ready(build, make_desk):
    desk = make_desk()
    assert "Compiling" in desk.status and desk.controls.progress.bar.value() == 250
    desk.wait(lambda: isinstance(desk.views.weights.picture, Mosaic))
    assert "engine" in desk.views.outputs.picture.caption
    desk.train.trigger()
    assert "Training starts in a moment" in desk.status and desk.enabled() == ["Stop"]
    build.may_end.set()
    desk.wait_for_end()
    desk.wait_for_views()
    assert desk.document.weights and isinstance(desk.views.outputs.picture, Mosaic)


def test_training_need_not_wait_for_kernels_that_it_does_not_use(build, make_desk):
    desk = make_desk()
    desk.train.trigger()
    desk.wait(lambda: hasattr(build, "allow"))
    build.allow()
    desk.wait_for_end()
    assert desk.document.weights and desk.controls.engine.is_compiling


def test_stop_withdraws_a_run_that_waits(build, make_desk):
    desk = make_desk()
    desk.train.trigger()
    desk.stop.trigger()
    build.may_end.set()
    desk.wait_for_views()
    assert not desk.controls.is_running and desk.steps == 0 and desk.status == ""


def test_a_failed_build_is_said_and_train_tries_again(build, make_desk):
    desk = make_desk()
    desk.train.trigger()
    build.error = LayerloomError("The disk is full.")
    build.may_end.set()
    desk.wait_for_end()
    assert desk.failures == ["The disk is full."]
    build.error = None
    desk.train.trigger()
    desk.wait_for_end()
    assert desk.document.weights


def test_closing_cancels_the_build(build, make_desk):
    desk = make_desk()
    desk.train.trigger()
    desk.controls.shutdown()
    assert build.may_end.is_set() and not desk.controls.is_running and not desk.failures


def test_the_engines_thread_and_the_windows_import_no_library_in_common():
    """Python can take two threads that enter one package by different modules for a deadlock, and fail both."""

    def imported_by(name):
        script = "import sys, layerloom.app.window.application; before = set(sys.modules)"
        script += f"; import {name}; print(*sys.modules.keys() - before)"
        return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())

    assert not imported_by("layerloom.core.engine.cpu.engine") & imported_by("pyqtgraph")
