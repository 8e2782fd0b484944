"""Trains lenet5 in the real window, and photographs it in mid-run as images/window.png.

Run it on any display, or with none: xvfb-run -s "-screen 0 1920x1080x24" .venv/bin/python docs/screenshot.py
"""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication

from layerloom.app.window.garbage import GarbageCollector
from layerloom.app.window.main_window import MainWindow
from layerloom.widgets.theme import themes

PICTURE = Path(__file__).parent / "images" / "window.png"
EPOCHS, EPOCHS_SHOWN = 20, 13


def main() -> None:
    application = QApplication([])
    GarbageCollector(application)
    themes().choose("light")
    window = MainWindow()
    window.files.new_from_template("lenet5")
    window.resize(1366, 768)
    window.show()
    document, training = window.document, window.training
    document.edit(replace(document.project, training=document.project.training.replace(epochs=EPOCHS)), "lengthen")
    document.select([document.project.graph.node("conv1").id])
    while document.dataset is None:
        application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    training.actions.train.trigger()
    while training.is_running and training.history.reached < EPOCHS_SHOWN:
        application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    window.grab().save(str(PICTURE))
    window.shutdown()


if __name__ == "__main__":
    main()
