"""Runs the real `layerloom` command, and works its window round after round: train, edit, save, close, open.

Usage: python -m support.soak REPORT_FILE MINUTES [TEMPLATE...]

The script is a generator that a timer steps. Waiting in a nested event loop would hold back Qt's deletions, and
look like a leak. After each round the report gains a census of all that could leak.
"""

import faulthandler
import gc
import json
import os
import sys
import threading
import time
import traceback
from collections import Counter
from dataclasses import replace
from pathlib import Path

import psutil
from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMenu, QMessageBox

from layerloom.app.cli import main
from layerloom.app.window import application
from layerloom.app.window.garbage import FULL_SECONDS
from layerloom.core.templates import template_names
from support.editor import Hand
from support.random_edits import Walk

PATIENCE = 240  # seconds; the first wait may include compiling the engine
EDITS = 12
CYCLE = 2  # rounds, after which the edits and themes repeat: the caches are then full, and any growth is a leak
EXPORTS = (".onnx", ".safetensors", ".svg")


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "The window never got there."
        yield


def moment(seconds=0.15):
    end = time.monotonic() + seconds
    yield from until(lambda: time.monotonic() > end)


class Soak:
    def __init__(self, window, report, minutes, templates):
        self.window, self.document, self.training = window, window.document, window.training
        self.report, self.minutes, self.templates = report, minutes, templates
        self.began, self.rounds, self.done, self.path = time.monotonic(), [], Counter(), None
        self.edits_in_a_cycle = CYCLE * len(templates) * 2 * EDITS
        self._script = self.script()
        self._stepper, self._answerer = QTimer(window, interval=20), QTimer(window, interval=50)
        for timer, slot in ((self._stepper, lambda: next(self._script, None)), (self._answerer, self._answer)):
            timer.timeout.connect(lambda slot=slot: self._attempt(slot))
            timer.start()

    def script(self):
        while time.monotonic() - self.began < 60 * self.minutes:
            for name in self.templates:
                yield from self.visit(name)
            self.do("theme_dark" if len(self.rounds) % 2 else "theme_light")
            yield from moment(FULL_SECONDS + 3)  # until the window has given back what it freed
            self.rounds.append(self.census())
            self.report.write_text(json.dumps({"rounds": self.rounds, "done": self.done}))
        self.do("quit")

    def visit(self, name):
        document, project = self.document, self.report.with_name(f"{name} {len(self.rounds)}.layerloom")
        self.do(f"template_{name}")
        yield from until(lambda: document.name == name and document.dataset is not None)
        self.window.reveal("network")
        document.edit(replace(document.project, training=document.project.training.replace(epochs=10_000)), "epochs")
        yield from self.train(self.watch())
        yield from self.look_back()
        yield from self.edit()
        self.do("save_as", project)
        assert document.path == project and not document.modified
        yield from self.export(project.with_suffix(EXPORTS[self.done["export"] % len(EXPORTS)]))
        self.do("new")
        yield from moment()
        self.do("open", project)
        yield from until(lambda: document.path == project and document.dataset is not None)
        yield from self.train(self.edit())
        self.do("new")
        yield from moment()

    def train(self, meanwhile):
        training = self.training
        train, _, _, stop = training.toolbar_actions
        train.trigger()
        yield from until(lambda: training.run and training.history.loss.training.count > 2)
        yield from meanwhile
        self.done.update(run=1, step=training.history.loss.training.count)
        stop.trigger()
        yield from until(lambda: not training.is_running)

    def watch(self):
        for node in self.document.project.graph.nodes[:8]:
            self.document.select([node.id])
            yield from moment()
        for panel in ("data", "results", "network", "runs", "summary", "problems", "curves", "layer"):
            self.window.reveal(panel)
            yield from moment(0.4 if panel in ("data", "results") else 0.1)
        _, pause, step, _ = self.training.toolbar_actions
        for action in (pause, step, pause):
            action.trigger()
            yield from moment()

    def look_back(self):
        for command in ("earlier_moment", "earlier_moment", "later_moment", "now"):
            self.do(command)
            yield from moment()
        self.window.reveal("results")
        parts = self.window.results.parts
        for tab in reversed(range(parts.page.tabs.count())):
            parts.page.tabs.setCurrentIndex(tab)
            yield from moment()
            yield from until(lambda: parts.feed.is_up_to_date)
        self.window.reveal("network")

    def edit(self):
        """Breaks the network at random, and undoes it all."""
        self.window.activateWindow()
        yield from until(self.window.isActiveWindow)
        self.window.canvas.setFocus()
        walk = Walk(Hand(self.window.canvas), self.done["edit"] % self.edits_in_a_cycle, self.report.parent)
        before = self.document.project.graph, self.document.project.positions, self.document.undo_label
        for _ in range(EDITS):
            walk.make_an_edit()
            self.done["edit"] += 1
            yield
        while (self.document.project.graph, self.document.project.positions, self.document.undo_label) != before:
            self.do("undo")
            yield

    def export(self, path):
        self.do("export")
        dialog = self.window.exporting.session.dialog
        dialog.choose(path.suffix)
        yield from until(dialog.export_button.isEnabled)
        self.path = path
        dialog.export_button.click()
        yield from until(lambda: not dialog.is_working)
        assert path.exists(), dialog.outcome.text()
        dialog.close_button.click()

    def do(self, command, path=None):
        self.path = path
        self.done[command.split("_")[0]] += 1
        self.window.menus.actions[command].trigger()

    def census(self):
        gc.collect()
        process = psutil.Process()
        return {
            "minutes": round((time.monotonic() - self.began) / 60, 1),
            "megabytes": round(process.memory_info().rss / 1e6),
            "python objects": len(gc.get_objects()),
            "qt objects": len(self.window.findChildren(QObject)),
            "widgets": len(QApplication.allWidgets()),
            "threads": threading.active_count(),
            "open files": len(process.open_files()),
        }

    def _answer(self):
        dialog = QApplication.activeModalWidget()
        if isinstance(dialog, QFileDialog):
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(self.path))
            dialog.accept()
        elif isinstance(dialog, QMessageBox):
            buttons = [button for button in dialog.buttons() if button.text() == "Don't save"]
            assert buttons, f"{dialog.text()}\n{[button.text() for button in dialog.buttons()]}"
            buttons[0].click()
        elif isinstance(menu := QApplication.activePopupWidget(), QMenu):  # to continue, or start afresh
            QTest.keyClick(menu, Qt.Key.Key_Return)

    def _attempt(self, step):
        """The window would report a fault and go on, where a soak must end."""
        try:
            step()
        except Exception:
            traceback.print_exc()
            print(f"In {self.document.name}: {self.window.status.news.text()}", file=sys.stderr, flush=True)
            self.window.screen().grabWindow(0).save(str(self.report.with_suffix(".png")))
            os._exit(1)


if __name__ == "__main__":
    faulthandler.enable()
    report, minutes, *chosen = sys.argv[1:]

    class SoakedWindow(application.MainWindow):
        def __init__(self):
            super().__init__()
            self.soak = Soak(self, Path(report), float(minutes), chosen or template_names())

    application.MainWindow = SoakedWindow
    main([])
