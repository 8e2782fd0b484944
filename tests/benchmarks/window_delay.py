"""What watching costs, and how quickly the real window answers while it trains.

    PYTHONPATH=tests python -m benchmarks.window_delay [--seconds 2] [--rounds 4] [--layer NAME] [TEMPLATE ...]

Each round trains with no window, with the default views live, and with the views hidden, in turn, so that a machine
whose speed drifts favours none. It uses the display if there is one, and draws off screen if not.
"""

import argparse
import gc
import os
import sys
import tempfile
import threading
import time
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from layerloom.app.window.garbage import GarbageCollector
from layerloom.app.window.heap import use_one_heap
from layerloom.app.window.main_window import MainWindow
from layerloom.app.window.system_check import lacks_display
from layerloom.core.training.trainer import Trainer
from layerloom.widgets.theme import themes

KNOCK_MS = 10
COLUMNS = (
    "template",
    "views",
    "samples/s",
    "share",
    "lowest",
    "highest",
    "frames/s",
    "99% ms",
    "worst ms",
    "window",
    "drawing",
)


def run_until(condition):
    """Runs the real event loop, which sleeps between events as it does for a user."""
    loop, timer = QEventLoop(), QTimer(interval=50)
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


def clocks():
    """The wall's, and the processor time of the window's thread and of the one that draws."""
    drawing = [thread.ident for thread in threading.enumerate() if thread.name.startswith("Views")]
    drawn = sum(time.clock_gettime(time.pthread_getcpuclockid(ident)) for ident in drawing)
    return np.array([time.perf_counter(), time.thread_time(), drawn])


def open_template(window, template, **settings):
    document, engine = window.document, window.training.engine
    document.mark_saved(document.path)
    window.files.new_from_template(template)
    run_until(lambda: document.dataset is not None and (engine.is_ready or engine.failure) and not engine.is_compiling)
    training = replace(document.project.training, epochs=1_000_000, **settings)
    document.edit(replace(document.project, training=training), "train for ever")
    window.reveal("network")
    show_views(window, True)


def show_views(window, shown):
    for name, dock in window.workspace.docks.items():
        if window.workspace.panels[name].place.startswith("bottom"):
            dock.setVisible(shown)
    if shown:
        window.reveal("curves")
        window.reveal("layer")
    if window.views.on_canvas.shows_pictures != shown:
        window.views.on_canvas.toggle_pictures()
    run_until(lambda: window.views.feed.is_up_to_date or not shown)


def steps_of(window):
    return window.training.run.pace.step


def rest(window):
    window.training.actions.pause.trigger()
    run_until(lambda: window.training.run.worker.is_resting)
    delays_over(0.2)


def headless_turn(trainer, seconds):
    began, first = time.perf_counter(), trainer.step
    while time.perf_counter() - began < seconds:
        trainer.advance()
    return (trainer.step - first) / (time.perf_counter() - began)


def window_turn(window, seconds):
    """Steps and frames a second, each thread's share of a core, and the delays. It includes validation, as above."""
    first, frames, began = steps_of(window), window.views.feed.frames, clocks()
    window.training.actions.pause.trigger()
    delays = delays_over(seconds)
    spent, frames = clocks() - began, window.views.feed.frames - frames
    rest(window)
    return np.array([steps_of(window) - first, frames, *spent[1:]]) / spent[0], delays


def measure(window, template, options):
    document, training = window.document, window.training
    open_template(window, template, threads=options.threads)
    if options.layer:
        document.select([document.project.graph.node(options.layer).id])
    training.actions.train.trigger()
    run_until(lambda: training.run and steps_of(window))
    rest(window)
    headless, turns = [], {"live": [], "hidden": []}
    with Trainer(document.project, document.dataset) as trainer:
        trainer.advance()
        for _ in range(options.rounds):
            for name, results in turns.items():
                show_views(window, name == "live")
                results.append(window_turn(window, options.seconds))
                if name == "live":
                    headless.append(headless_turn(trainer, options.seconds))
    training.end_now()
    batch = document.project.training.batch_size
    yield template, "headless", f"{np.median(headless) * batch:,.0f}"
    for name, results in turns.items():
        figures, delays = np.array([each for each, _ in results]), np.concatenate([each for _, each in results])
        speed, frames, *cores = np.median(figures, 0)
        shares = (f"{share:.0%}" for share in np.percentile(figures[:, 0] / headless, (50, 0, 100)))
        times = (f"{figure:.1f}" for figure in (frames, *np.percentile(delays, (99, 100))))
        yield template, name, f"{speed * batch:,.0f}", *shares, *times, *(f"{share:.1%}" for share in cores)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("templates", nargs="*", default=["lenet5", "convnet"], metavar="TEMPLATE")
    parser.add_argument("--seconds", type=float, default=2, help="the length of a turn")
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--layer", help="the layer to watch, if not the first with weights")
    options = parser.parse_args()
    if lacks_display():
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    home = tempfile.TemporaryDirectory()  # the user's own panels and runs stay out of it
    os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = home.name
    use_one_heap()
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
    print(f"Window of 1366×768 on {application.platformName()}, {os.cpu_count()} cores, {options.threads} threads")
    print("The shares are of the headless speed, round by round; “window” and “drawing” are shares of one core.")
    print("".join(f"{cell:>10}" for cell in COLUMNS))
    for template in options.templates:
        for row in measure(window, template, options):
            print("".join(f"{cell:>10}" for cell in row), flush=True)
    window.shutdown()
    window.deleteLater()
    application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    collector.stop()
    home.cleanup()


if __name__ == "__main__":
    main()
