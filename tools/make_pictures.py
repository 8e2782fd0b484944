"""Remakes the pictures in docs/images from the real window, drawn off screen. With names, it remakes only those.

The tutorials' pictures are posed for by their tests, in tests/app/window/journeys.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageQt
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication, QDockWidget, QSpinBox

from layerloom import core as ll
from layerloom.app.window.garbage import GarbageCollector
from layerloom.app.window.main_window import MainWindow
from layerloom.core.drawing.placement import placed
from layerloom.widgets.results.page import FIGURES
from layerloom.widgets.theme import themes

ROOT = Path(__file__).resolve().parents[1]
IMAGES = ROOT / "docs" / "images"
SCREEN, FILM_SCREEN = (1366, 768), (1240, 730)
FILM_EPOCHS, DIGIT = 24, 3
FRAMES, FRAME_MS, FIRST_FRAME_MS, LAST_FRAME_MS = 44, 140, 700, 1600
PATIENCE = 600
# Its quick journey has made-up weights, so a longer one poses.
POSING = {"scientist": ("-m", "acceptance", "-k", "tutorial")}


def pause(milliseconds):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("The window never got there.")
        pause(10)


def photograph(widget):
    return ImageQt.fromqpixmap(widget.grab()).convert("RGB")


def palette_of(*pictures):
    """Median cut alone would spend the colours on the greys, and shift the few pixels of a colour bar."""
    sheet = Image.new("RGB", (pictures[0].width, sum(each.height for each in pictures)))
    for place, each in enumerate(pictures):
        sheet.paste(each, (0, place * each.height))
    counted = sorted(sheet.getcolors(sheet.width * sheet.height), reverse=True)
    flat = [colour for _, colour in counted[:16]]
    shades = [colour for count, colour in counted[16:] for _ in range(round(count**0.5))]
    strip = Image.frombytes("RGB", (len(shades), 1), bytes(part for colour in shades for part in colour))
    chosen = strip.quantize(255 - len(flat), Image.Quantize.MAXCOVERAGE, kmeans=3).getpalette()
    return np.uint8([*flat, *np.reshape(chosen, (-1, 3))])


def in_palette(picture, palette):
    """Each pixel takes its nearest colour exactly, where Pillow's own mapping would tint the white."""
    packed = np.asarray(picture).astype(np.int32) @ np.int32([1 << 16, 1 << 8, 1])
    used, places = np.unique(packed, return_inverse=True)
    colours = np.float32(used[:, None] >> [16, 8, 0] & 255)
    nearest = (np.square(np.float32(palette)).sum(1) - 2 * colours @ np.float32(palette).T).argmin(1)
    indexed = Image.fromarray(np.uint8(nearest)[places].reshape(packed.shape))
    indexed.putpalette(palette.tobytes())
    return indexed


def save(picture, name):
    in_palette(picture, palette_of(picture)).save(IMAGES / f"{name}.png", optimize=True)


def open_window(project, size, layer=None):
    window = MainWindow()
    window.resize(*size)
    window.show()
    window.document.replace(ll.Model(placed(project)))
    window.reveal("network")
    engine = window.training.engine
    wait_until(lambda: window.document.dataset is not None and engine.is_ready and not engine.is_compiling)
    if layer:
        window.document.select([project.graph.node(layer).id])
    return window


def close(window):
    window.shutdown()
    window.hide()


def trained_for(project, **settings):
    return replace(project, training=project.training.replace(**settings))


def window_picture():
    window = open_window(trained_for(ll.from_template("lenet5"), epochs=20), SCREEN, "conv1")
    window.training.actions.train.trigger()
    wait_until(lambda: window.training.history.reached >= 13)
    save(photograph(window), "window")
    close(window)


def detector_picture():
    """Five epochs leave it some mistakes to show."""
    window = open_window(trained_for(ll.from_template("yolo-tiny"), epochs=5), (1366, 830))
    window.training.actions.train.trigger()
    wait_until(lambda: window.training.history.reached >= 5 and not window.training.is_running)
    window.reveal("results")
    results = window.results.parts
    results.page.tabs.setCurrentIndex(FIGURES)
    pause(500)
    wait_until(lambda: results.feed.is_up_to_date)
    pause(1000)
    save(photograph(results.page), "detector-results")
    close(window)


def training_film():
    """Large filters that start small, so that their forming can be seen."""
    graph = ll.chain(
        ll.Input((1, 28, 28)),
        ll.Conv2d(8, kernel=9, weight_scale=0.3),
        ll.ReLU(),
        ll.MaxPool2d(2),
        ll.Conv2d(24, kernel=3),
        ll.ReLU(),
        ll.Dense(10),
        ll.Output(),
    )
    project = replace(ll.from_template("lenet5", "sample:digits"), graph=graph)
    project = trained_for(project, epochs=FILM_EPOCHS, batch_size=128, schedule="one-cycle", threads=1)
    window = open_window(project, FILM_SCREEN, "conv1")
    docks = {dock.objectName(): dock for dock in window.findChildren(QDockWidget)}
    docks["inspector"].hide()
    pause(500)
    window.resizeDocks([docks["curves"], docks["layer"]], [420, 820], Qt.Orientation.Horizontal)
    window.resizeDocks([docks["curves"]], [320], Qt.Orientation.Vertical)
    pause(500)
    window.canvas.zoom_to_fit()
    shown = window.document.dataset.validation
    docks["layer"].findChild(QSpinBox).setValue(1 + shown.targets["y"][shown.rows].tolist().index(DIGIT))
    pause(1500)
    wait_until(lambda: window.views.feed.is_up_to_date)
    frames, training = [photograph(window)], window.training
    training.actions.train.trigger()
    # Frames wait for progress, so that a slow computer makes no longer a film. They crowd early, where most changes.
    for frame in range(1, FRAMES):
        wait_until(lambda frame=frame: training.history.reached >= FILM_EPOCHS * (frame / FRAMES) ** 1.7)
        pause(90)
        frames.append(photograph(window))
    wait_until(lambda: not training.is_running)
    pause(1500)
    frames.append(photograph(window))
    close(window)
    palette = palette_of(*frames[:: FRAMES // 4])
    first, *rest = (in_palette(frame, palette) for frame in frames)
    durations = [FIRST_FRAME_MS, *[FRAME_MS] * (FRAMES - 1), LAST_FRAME_MS]
    first.save(IMAGES / "training.gif", save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)


def tutorial_pictures(name):
    with tempfile.TemporaryDirectory() as folder:
        test = f"tests/app/window/journeys/test_{name}.py"
        variables = {**os.environ, "LAYERLOOM_PICTURES": folder}
        subprocess.run(
            [sys.executable, "-m", "pytest", "-q", test, *POSING.get(name, ())], cwd=ROOT, env=variables, check=True
        )
        for file in Path(folder).glob("*.png"):
            with Image.open(file) as picture:
                save(picture.convert("RGB"), file.stem)


def main():
    makers = {"training": training_film, "window": window_picture, "detector-results": detector_picture}
    makers |= {page.stem: partial(tutorial_pictures, page.stem) for page in (ROOT / "docs" / "tutorials").glob("*.md")}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="|".join(makers))
    names = parser.parse_args().names or makers
    if unknown := set(names) - set(makers):
        parser.error(f"there is no picture named {', '.join(unknown)}")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        # The pictures must not show the user's own settings, nor leave runs among theirs.
        os.environ |= {f"XDG_{kind}_HOME": str(Path(home, kind)) for kind in ("CONFIG", "DATA", "STATE")}
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
        application = QApplication([])
        GarbageCollector(application)
        themes().choose("light")
        for name in names:
            makers[name]()


if __name__ == "__main__":
    main()
