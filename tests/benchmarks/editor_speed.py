"""How quick the editor is on a big network, in the whole window: edits, panning, zooming and layout.

Usage: PYTHONPATH=tests python -m benchmarks.editor_speed [--layers 500] [--repeats 11]
Each figure includes the painting that follows.
"""

import argparse
import gc
import os
import statistics
import time
from dataclasses import replace

from PySide6.QtCore import QEventLoop, QPoint, QTimer
from PySide6.QtWidgets import QApplication

import layerloom.core as ll
from layerloom.app.window.main_window import MainWindow
from layerloom.app.window.system_check import lacks_display
from layerloom.core.drawing.placement import placed, rearranged
from layerloom.core.model import Model
from layerloom.core.templates import from_template
from layerloom.widgets.theme import themes


def residual_network(layers):
    """With every layer on show, in no block."""
    project = from_template("lenet5")
    graph = ll.chain(project.graph.nodes[0].layer, ll.Conv2d(8, padding=1))
    while len(graph.nodes) < layers - 3:
        skip = graph.nodes[-1].id
        for layer in (ll.Conv2d(8, padding=1), ll.BatchNorm(), ll.ReLU(), ll.Conv2d(8, padding=1), ll.BatchNorm()):
            graph = graph.add(layer, graph.nodes[-1].id)
        graph = graph.add(ll.Add(), graph.nodes[-1].id, skip)
        graph = graph.add(ll.ReLU(), graph.nodes[-1].id)
    for layer in (ll.GlobalAvgPool(), ll.Dense(10), ll.Output()):
        graph = graph.add(layer, graph.nodes[-1].id)
    return rearranged(replace(placed(replace(project, graph=graph)), blocks=()))


def pause(seconds):
    """As a person would. `QTest.qWait` would keep the GIL, and so put the other threads' work into the next edit."""
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def measure(title, action, repeats, target, then=None, clock=time.perf_counter):
    times = []
    for turn in range(repeats):
        start = clock()
        action(turn)
        QApplication.processEvents()
        times.append(1000 * (clock() - start))
        if then:
            then()
            pause(0.3)
    print(f"{title:<34}{statistics.median(times):>9.1f}{max(times):>9.1f}{target:>9}")


def edits(window):
    """Each changes the middle of the network, but for the input's shape, which changes all of it."""
    canvas, document = window.canvas, window.document
    convolutions = [node for node in document.project.graph.nodes if node.layer.kind == "conv2d"]
    node = convolutions[len(convolutions) // 4 * 2 - 1]

    def select():
        canvas.reveal(node.id)

    def change(turn):
        graph = document.project.graph.replace_layer(node.id, node.layer.replace(channels=9 + turn))
        document.edit(replace(document.project, graph=graph), "change")

    def reshape(turn):
        first = document.project.graph.nodes[0]
        graph = document.project.graph.replace_layer(first.id, first.layer.replace(shape=(1, 30 + turn, 30)))
        document.edit(replace(document.project, graph=graph), "change")

    return select, {
        "change a setting": change,
        "change the input's shape": reshape,
        "insert a layer": lambda _: canvas.add_layer("relu"),
        "delete a layer": lambda _: canvas.delete_selection(),
        "move a layer": lambda _: canvas.operations.nudge(12, 0),
    }


def open_window(layers):
    gc.disable()  # as in the application
    themes().choose("light")
    window = MainWindow()
    window.resize(1366, 768)
    window.show()
    window.document.replace(Model(residual_network(layers)))
    window.reveal("network")
    while not window.training.engine.is_ready or window.training.engine.is_compiling:
        pause(0.2)
    pause(2)
    return window


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--layers", type=int, default=500)
    parser.add_argument("--repeats", type=int, default=11)
    parser.add_argument("--busy", action="store_true", help="count only this thread's time, on a busy machine")
    options = parser.parse_args()
    if lacks_display():
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application = QApplication([])
    window = open_window(options.layers)
    canvas, document, repeats = window.canvas, window.document, options.repeats
    clock = time.thread_time if options.busy else time.perf_counter
    print(f"{f'{len(document.project.graph.nodes)} layers, in ms':<34}{'median':>9}{'worst':>9}{'target':>9}")
    select, changes = edits(window)
    select()
    for title, action in changes.items():
        measure(title, action, repeats, 50, lambda: (document.undo(), select()), clock)
    middle, across = canvas.viewport().rect().center(), canvas.horizontalScrollBar()
    for zoom in (1.0, 0.52, 0.3, 0.12):
        canvas.zoom_by(zoom / canvas.zoom, middle)
        pan = lambda turn: across.setValue(across.value() + (9 if turn % 2 else -9))  # noqa: E731
        measure(f"pan at {zoom:.0%}", pan, repeats, 33, clock=clock)
        turn_wheel = lambda turn: canvas.zoom_by(1.02 ** (-1 if turn % 2 else 1), middle + QPoint(9, 9))  # noqa: E731
        measure(f"zoom at {zoom:.0%}", turn_wheel, repeats, 33, clock=clock)
    canvas.operations.nudge(12, 0)
    measure("lay out", lambda _: canvas.operations.tidy(), min(repeats, 3), 2000, document.undo, clock)
    window.shutdown()
    application.quit()


if __name__ == "__main__":
    main()
