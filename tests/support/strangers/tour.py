"""A first visit, in the current folder: the main commands, and then the window, started as its launcher starts it.

Usage: python -m support.strangers.tour PART...

The parts are `commands`, `more_commands`, `workers`, and last `window` or `whole_window`.

It leaves tour.json, with what it saw. One process does it all, so an empty kernel cache is filled only once.
"""

import json
import math
import os
import signal
import sys
import time
import traceback
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from click.testing import CliRunner

from layerloom.app import launcher
from layerloom.app.cli import main
from layerloom.core.training.trainer import Trainer

DATA, PROJECT, SAVED = Path("données d'été.csv"), Path("modèle 模型.layerloom"), Path("fenêtre 窓.layerloom").absolute()
CLASSES = ("blé", "麦")
PATIENCE = 1200  # seconds; a wait may include compiling the engine

seen = {"python": sys.executable, "news": []}


def run(*arguments, status=0):
    result = CliRunner().invoke(main, [*map(str, arguments), "--json"], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout) if status == 0 else result.stderr


def start_project():
    rows = [f"{math.sin(row):.3f},{math.cos(3 * row):.3f},{CLASSES[math.sin(row) > 0]}" for row in range(200)]
    DATA.write_text("\n".join(["größe,länge,espèce", *rows]), encoding="utf-8")
    run("new", "table-classes", PROJECT, "--data", DATA, "--target", "espèce")


def commands():
    advance = Trainer.advance

    def press_ctrl_c(trainer, *_):
        Trainer.advance = advance
        signal.raise_signal(signal.SIGINT)
        return advance(trainer, 1)

    start_project()
    Trainer.advance = press_ctrl_c
    run("train", PROJECT, "--epochs", 10, "--learning-rate", 0.02, status=130)
    run("train", PROJECT, "--resume")
    seen["accuracy"] = run("evaluate", PROJECT)["accuracy"]
    seen["onnx"] = run("export", PROJECT, PROJECT.with_suffix(".onnx"))


def more_commands():
    seen["classes"] = run("predict", PROJECT, DATA)["classes"]
    seen["trials"] = len(run("sweep", PROJECT, "learning-rate=0.001..0.1", "--trials", 2, "--epochs", 1)["trials"])
    run("import", PROJECT.with_suffix(".onnx"), "importé.layerloom")
    seen["c"] = run("export", PROJECT, PROJECT.with_suffix(".c"))
    if not find_spec("distributed"):
        seen["without dask"] = run("train", PROJECT, "--workers", 2, status=1)


def workers():
    seen["epochs on workers"] = len(run("train", PROJECT, "--workers", 2, "--epochs", 2)["epochs"])


def window(*, whole=False):
    from PySide6.QtCore import QTimer

    from layerloom.app.window import alerts, application

    class VisitedWindow(application.MainWindow):
        def __init__(self):
            super().__init__()
            script = visit(self, whole)
            for step in (lambda: next(script, None), answer):
                timer = QTimer(self, interval=10)
                timer.timeout.connect(lambda step=step: attempt(step))
                timer.start()

    application.MainWindow, alerts.tell_failure = VisitedWindow, fail
    sys.argv, sys.stdout, sys.stderr = sys.argv[:1], None, None
    try:
        launcher.run()
    except SystemExit as end:
        assert not end.code


def visit(window, whole):
    from PySide6.QtWidgets import QApplication

    def until(condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, "The window never got there."
            if window.status.news.text() not in seen["news"]:
                seen["news"].append(window.status.news.text())
            yield

    actions, training = window.menus.actions, window.training
    yield from until(lambda: window.windowHandle() and window.windowHandle().isExposed())
    seen["platform"] = QApplication.platformName()
    actions["template_spirals"].trigger()
    yield from until(lambda: window.document.name == "spirals" and window.document.dataset is not None)
    training.toolbar_actions[0].trigger()
    yield from until(lambda: training.is_running)
    yield from until(lambda: not training.is_running)
    seen["template accuracy"] = window.document.model().evaluate(window.document.dataset).accuracy
    if not whole:
        actions["quit"].trigger()
        return
    for panel in window.workspace.panels.values():
        if panel.place != "status":
            window.reveal(panel.name)
            yield
    window.reveal("results")
    yield from until(lambda: window.results.parts.feed.is_up_to_date)
    window.reveal("network")
    actions["theme_dark"].trigger()
    window.document.model().save(SAVED)
    window.files.open(SAVED)
    yield from until(lambda: window.document.path == SAVED and window.document.dataset is not None)
    if sys.platform == "win32":
        actions["desktop_entry"].trigger()
    window.grab().save("window.png")
    actions["quit"].trigger()


def answer():
    from PySide6.QtWidgets import QApplication, QMessageBox

    if isinstance(box := QApplication.activeModalWidget(), QMessageBox):
        buttons = [button for button in box.buttons() if button.text().replace("&", "") == "Don't save"]
        assert buttons, f"An unexpected box: {box.text()} {box.informativeText()} {box.detailedText()}"
        buttons[0].click()


def attempt(step):
    """The window would report a fault and go on."""
    try:
        step()
    except Exception:
        fail("")


def fail(message):
    seen["fault"] = f"{message}\n{traceback.format_exc()}"
    report()
    os._exit(1)


def report():
    Path("tour.json").write_text(json.dumps(seen, indent=1), encoding="utf-8")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (commands, more_commands, workers, window)}
    for name in sys.argv[1:]:
        attempt(partial(window, whole=True) if name == "whole_window" else parts[name])
    report()
