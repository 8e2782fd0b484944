"""How soon training starts, with an empty kernel cache and a full one, and what an app at rest uses."""

import gc
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from layerloom.app.__main__ import IMPORTING_THRESHOLD, run

REST_SECONDS = 3


def command_line(project):
    """Runs `layerloom train`, and leaves at its first step."""
    gc.set_threshold(IMPORTING_THRESHOLD)  # as `run` does, but before the import below
    from layerloom.core.training.trainer import Trainer

    advance = Trainer.advance

    def leave_after(trainer, *arguments):
        advance(trainer, *arguments)
        os._exit(0)

    Trainer.advance = leave_after
    sys.argv = ["layerloom", "train", project]
    run()


def window(and_more):
    """Opens the window, presses Train at once, and leaves at the first step unless there is more to measure."""
    from PySide6.QtCore import QEventLoop, QTimer
    from PySide6.QtWidgets import QApplication

    from benchmarks.window_delay import run_until
    from layerloom.app.window.garbage import GarbageCollector
    from layerloom.app.window.main_window import MainWindow

    application = QApplication(["layerloom"])
    GarbageCollector(application)
    shown = MainWindow()
    shown.files.new_from_template("lenet5")
    shown.show()
    document, training = shown.document, shown.training

    def train():
        began, before = time.perf_counter(), training.history
        training.actions.afresh.trigger()
        run_until(lambda: training.history is not before and training.history.loss.training.count)
        return time.perf_counter() - began

    def rest(what):
        for seconds in (1, REST_SECONDS):
            used, loop = time.process_time(), QEventLoop()
            QTimer.singleShot(1000 * seconds, loop.quit)
            loop.exec()
        print(f"| {what}, share of one core | {(time.process_time() - used) / REST_SECONDS:.1%} |", flush=True)

    run_until(lambda: document.dataset is not None)
    train()
    if and_more:
        training.actions.pause.trigger()
        rest("paused")
        training.end_now()
        rest("idle")
        graph = document.project.graph
        edited = graph.replace_layer("conv2", graph.node("conv2").layer.replace(channels=20))
        document.edit(replace(document.project, graph=edited), "widen")
        print(f"| the window, from Train after an edit to the first step shown | {train():.2f} s |", flush=True)
    training.engine.shutdown()
    os._exit(0)


def launch():
    """Runs `layerloom`, and leaves once the start page is painted and the window takes events."""
    gc.disable()  # as `run_window` does, but before the imports below
    from PySide6.QtCore import QEvent, QObject, QTimer

    from layerloom.app.window import application

    class LeaveWhenPainted(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Paint:
                QTimer.singleShot(0, lambda: os._exit(0))
            return False

    class Window(application.MainWindow):
        def __init__(self):
            super().__init__()
            self.start.page.gallery.viewport().installEventFilter(LeaveWhenPainted(self))

    application.MainWindow, sys.argv = Window, ["layerloom"]
    run()


def seconds_of(cache, *arguments):
    environment = {**os.environ, "LAYERLOOM_CACHE": str(cache), "QT_QPA_PLATFORM": "offscreen"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed program has its bytecode
    environment |= dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(cache.with_name("home")))
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", "benchmarks.start_up", *map(str, arguments)], env=environment, check=True)
    return time.perf_counter() - began


def main():
    from layerloom.core import Model, from_template

    print("\n| `lenet5` | measured |\n| --- | --: |", flush=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        Model(from_template("lenet5")).save(folder / "p.layerloom")
        for cache, tries in (("empty", 1), ("full", 5)):
            seconds = statistics.median(
                seconds_of(folder / "one", "command", folder / "p.layerloom") for _ in range(tries)
            )
            print(f"| `layerloom train`, from launch to the first step, {cache} cache | {seconds:.1f} s |", flush=True)
        seconds = seconds_of(folder / "two", "window")
        print(f"| the window, from launch to the first step, empty cache | {seconds:.1f} s |", flush=True)
        fill = "from layerloom.core.engine import KernelBuild; KernelBuild().wait()"
        subprocess.run(
            [sys.executable, "-c", fill], env={**os.environ, "LAYERLOOM_CACHE": str(folder / "two")}, check=True
        )
        seconds = statistics.median(seconds_of(folder / "two", "launch") for _ in range(5))
        print(f"| the window, from launch to a usable start page, full cache | {seconds:.1f} s |", flush=True)
        seconds_of(folder / "two", "window", "more")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["command", project]:
            command_line(project)
        case ["launch"]:
            launch()
        case ["window", *more]:
            window(bool(more))
        case _:
            main()
