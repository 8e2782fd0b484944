"""Memory over a million steps of mlp in the window, with the default views live.

python -m benchmarks.long_run [--steps N] [--batch N]
"""

import argparse
import math
import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import psutil

REPORTS = 10


def measure(steps, batch):
    from PySide6.QtCore import QEventLoop, QTimer
    from PySide6.QtWidgets import QApplication

    from layerloom.app.window.garbage import GarbageCollector
    from layerloom.app.window.heap import use_one_heap
    from layerloom.app.window.main_window import MainWindow
    from layerloom.widgets.theme import themes

    def run_until(condition):
        loop, timer = QEventLoop(), QTimer(interval=100)
        timer.timeout.connect(lambda: loop.quit() if condition() else None)
        timer.start()
        loop.exec()

    use_one_heap()
    application = QApplication([])
    collector = GarbageCollector(application)
    themes().choose("light")
    window = MainWindow()
    window.resize(1366, 740)
    window.show()
    window.files.new_from_template("mlp")
    document, training = window.document, window.training
    run_until(lambda: document.dataset is not None and training.engine.is_ready and not training.engine.is_compiling)
    epochs = math.ceil(steps / math.ceil(len(document.dataset.train) / batch)) + 1
    settings = document.project.training.replace(epochs=epochs, batch_size=batch, learning_rate=1e-4)
    document.edit(replace(document.project, training=settings), "benchmark")
    training.actions.afresh.trigger()
    began, process, sizes = time.perf_counter(), psutil.Process(), []
    print(f"{'steps':>10} {'seconds':>8} {'memory, MB':>11} {'on disk, MB':>12}")
    for report in range(1, REPORTS + 1):
        due = steps * report / REPORTS
        run_until(lambda due=due: training.history.loss.training.count >= due or not training.is_running)
        sizes.append(process.memory_info().rss / 1e6)
        on_disk = sum(path.stat().st_size for path in training.library.folders[0].rglob("[!.]*")) / 1e6
        done, seconds = training.history.loss.training.count, time.perf_counter() - began
        print(f"{done:10,} {seconds:8.0f} {sizes[-1]:11.1f} {on_disk:12.1f}")
    print(f"Memory changed by {sizes[-1] - sizes[1]:+.1f} MB over the last four fifths.")
    window.shutdown()
    collector.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_000_000)
    parser.add_argument("--batch", type=int, default=4)
    options = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as home:
        for kind in ("DATA", "CONFIG"):
            os.environ[f"XDG_{kind}_HOME"] = str(Path(home, kind))
        measure(options.steps, options.batch)


if __name__ == "__main__":
    main()
