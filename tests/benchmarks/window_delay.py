"""How quickly the window answers while it trains with the views live, and what watching costs.

    python tests/benchmarks/window_delay.py [--seconds 10] [--layer NAME] [TEMPLATE ...]

It uses the display if there is one, and draws off screen if not.
"""

import argparse
import gc
import os
import sys
import time
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from layerloom.app.window.garbage import GarbageCollector
from layerloom.app.window.main_window import MainWindow
from layerloom.app.window.system_check import lacks_display
from layerloom.core.training.trainer import Trainer
from layerloom.widgets.theme import themes

KNOCK_MS = 5
COLUMNS = ("template", "median ms", "99% ms", "worst ms", "frames/s", "samples/s", "headless", "share", "steps")


def run_until(condition):
    """Runs the real event loop, which sleeps between events as it does for a user."""
    loop, timer = QEventLoop(), QTimer(interval=20)
    timer.timeout.connect(lambda: condition() and loop.quit())
    timer.start()
    loop.exec()
    timer.stop()


def delays_over(seconds):
    """How long an event would have waited, for an arrival in each millisecond. A long stall thus counts in full."""
    knocks, timer = [time.perf_counter()], QTimer(interval=KNOCK_MS, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: knocks.append(time.perf_counter()))
    timer.start()
    run_until(lambda: knocks[-1] - knocks[0] >= seconds)
    timer.stop()
    arrivals = np.arange(knocks[0], knocks[-1], 0.001)
    waits = (np.array(knocks)[np.searchsorted(knocks, arrivals)] - arrivals) * 1000
    return np.maximum(waits - KNOCK_MS, 0)


def headless_speed(project, data, seconds):
    trainer = Trainer(project, data)
    try:
        trainer.advance()
        began, first = time.perf_counter(), trainer.step
        while time.perf_counter() - began < seconds:
            trainer.advance()
        return (trainer.step - first) / (time.perf_counter() - began)
    finally:
        trainer.close()


def measure(window, template, layer, seconds):
    """Speeds are by the clock on the wall, so both include validation."""
    document, training = window.document, window.training
    window.files.new_from_template(template)
    run_until(lambda: document.dataset is not None and (training.engine.is_ready or training.engine.failure))
    run_until(lambda: not training.engine.is_compiling)
    endless = replace(document.project.training, epochs=1_000_000)
    document.edit(replace(document.project, training=endless), "train for ever")
    if layer:
        document.select([document.project.graph.node(layer).id])
    headless = headless_speed(document.project, document.dataset, seconds / 2)

    run_until(lambda: window.views.feed.is_up_to_date)
    QTimer.singleShot(0, training.actions.train.trigger)  # so that the start of the run is measured too
    began, first_frame = time.perf_counter(), window.views.feed.frames
    delays = delays_over(seconds)
    elapsed, steps = time.perf_counter() - began, training.history.loss.training
    watched, frames = steps.count / elapsed, (window.views.feed.frames - first_frame) / elapsed
    training.actions.stop.trigger()
    run_until(lambda: not training.is_running)

    # Half before and half after, so that a machine that warms up favours neither.
    headless = (headless + headless_speed(document.project, document.dataset, seconds / 2)) / 2
    document.mark_saved(document.path)
    figures = (f"{figure:.1f}" for figure in (*np.percentile(delays, (50, 99, 100)), frames))
    speeds = (f"{speed * endless.batch_size:,.0f}" for speed in (watched, headless))
    return template, *figures, *speeds, f"{watched / headless:.0%}", f"{steps.count:,}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("templates", nargs="*", default=["mlp", "lenet5", "convnet"], metavar="TEMPLATE")
    parser.add_argument("--seconds", type=float, default=10, help="how long to watch each template")
    parser.add_argument("--layer", help="the layer to watch, if not the first with weights")
    options = parser.parse_args()
    if lacks_display():
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application = QApplication(["layerloom"])
    collector = GarbageCollector(application)
    themes().choose("light")
    window = MainWindow()
    for trouble in (window.training.refused, window.training.failed):
        trouble.disconnect()
        trouble.connect(sys.exit)
    window.resize(1366, 768)
    window.show()
    gc.freeze()
    print(f"Window of 1366×768 on {application.platformName()}, {os.cpu_count()} cores, {options.seconds:g} s each")
    print("".join(f"{cell:>11}" for cell in COLUMNS))
    for template in options.templates:
        print("".join(f"{cell:>11}" for cell in measure(window, template, options.layer, options.seconds)), flush=True)
    window.close()
    window.deleteLater()
    application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    collector.stop()


if __name__ == "__main__":
    main()
